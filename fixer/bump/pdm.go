package bump

import (
	"errors"
	"slices"
	"strings"
)

// pdmTable writes a package, or one of the further tables that PDM keeps for a package with extras.
func (e entry) pdmTable() ([]string, error) {
	if strings.Contains(e.kept("files"), "url = ") {
		return nil, errors.New("it has static URLs: run `pdm update` for the package")
	}
	var extras, dependencies []string
	if !e.added {
		extras = texts(e.old.List("extras"))
	}
	if len(extras) > 0 {
		dependencies = []string{quote(e.pin.Name + "==" + e.version)}
	}
	for _, n := range e.needs {
		of := extrasIn(n.Marker)
		if len(of)+len(extras) == 0 || slices.ContainsFunc(of, func(extra string) bool { return slices.Contains(extras, extra) }) {
			r := n.Requirement
			r.Name = n.Spelling
			r.Marker, _ = withoutExtra(strings.ReplaceAll(r.Marker, "'", `"`))
			dependencies = append(dependencies, quote(strings.Replace(r.String(), " ; ", "; ", 1)))
		}
	}
	slices.Sort(dependencies)
	return []string{
		"[[package]]", e.name(), pair("version", e.version), listPair("extras", extras), pair("requires_python", e.metadata.RequiresPython),
		"summary = " + quote(e.metadata.Summary), listPair("groups", e.groups), e.marker("marker"), array("dependencies", dependencies), e.fileList(),
	}, nil
}
