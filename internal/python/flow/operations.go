package flow

import (
	"path"
	"strings"
)

// Operation is a function that a document outside the code makes into a route.
type Operation struct {
	Module, Function string   // as they are imported
	Path             string   // the URL pattern
	Harmless         []string // the parameters that are no free text
	Bodies           []string // those that hold parsed data
}

// operationEntry finds a function among the engine's operations. Any folder may be where imports start.
func (e *Engine) operationEntry(fn *function) *entry {
	for _, o := range e.operations[fn.node.Name()] {
		file := strings.TrimSuffix(strings.TrimSuffix(fn.module.Path, path.Ext(fn.module.Path)), "/__init__")
		if fn.scope.Parent.Parent == nil && strings.HasSuffix("/"+file, "/"+strings.ReplaceAll(o.Module, ".", "/")) {
			return &entry{path: o.Path, harmless: o.Harmless, bodies: o.Bodies}
		}
	}
	return nil
}
