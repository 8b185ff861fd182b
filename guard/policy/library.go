package policy

import (
	"embed"
	"fmt"
	"strings"
)

// libraryPrefix, in place of a path, names a ready policy.
const libraryPrefix = "library:"

//go:embed library/*.yaml rubrics.yaml
var shipped embed.FS

// Library lists the names of the ready policies.
func Library() (names []string) {
	entries, _ := shipped.ReadDir("library")
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}

// FromLibrary returns a ready policy's YAML. Its first line is a comment that describes it.
func FromLibrary(name string) ([]byte, error) {
	content, err := shipped.ReadFile("library/" + strings.ToLower(strings.TrimSpace(name)) + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("the library has no policy %.60q: use one of %s", name, strings.Join(Library(), ", "))
	}
	return content, nil
}

func builtInRubrics() Raw {
	content, _ := shipped.ReadFile("rubrics.yaml")
	raw, _ := parse("built-in rubrics", content)
	return raw
}
