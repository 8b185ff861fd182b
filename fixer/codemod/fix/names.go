package fix

import (
	"strconv"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

const keywords = "and as assert async await break class continue def del elif else except finally for from global if " +
	"import in is lambda nonlocal not or pass raise return try while with yield none true false self"

// Names hands out the names of parameters or template variables.
type Names struct {
	taken map[string]bool
	given map[string]string // by expression
}

// Of names a value, and reports whether it is the first time.
func (ns *Names) Of(n syntax.Node, expression string) (name string, isNew bool) {
	if name, ok := ns.given[expression]; ok {
		return name, false
	}
	base := strings.Join(naming.Words(naming.Label(n)), "_")
	if base == "" || base[0] <= '9' || naming.Among(base, keywords) {
		base = "value"
	}
	name = base
	for i := 2; ns.taken[name]; i++ {
		name = base + strconv.Itoa(i)
	}
	ns.taken[name], ns.given[expression] = true, name
	return name, true
}

// NewNames hands out no name that is taken.
func NewNames(taken ...string) *Names {
	ns := &Names{map[string]bool{}, map[string]string{}}
	for _, name := range taken {
		ns.taken[name] = true
	}
	return ns
}
