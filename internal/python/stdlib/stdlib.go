// Package stdlib knows the top-level names of Python's standard library, past and present.
package stdlib

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed names.txt
var sorted string

var names = sync.OnceValue(func() []string { return strings.Fields(sorted) })

// Has reports whether a dotted name, such as "os.path.join", is in the standard library.
func Has(dotted string) bool {
	top, _, _ := strings.Cut(dotted, ".")
	_, found := slices.BinarySearch(names(), top)
	return found
}
