package flow

import (
	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/index"
)

// isContext knows a library's object, such as flask.g, in which one module leaves data for another.
func (v *Value) isContext() bool {
	return v != nil && len(v.refs) > 0 && v.refs[0].lib != nil && v.refs[0].lib.Does == model.Context
}

// contextSummary gathers what the functions of all modules store in the context that they import under a name.
func (r *run) contextSummary(q query) *summary {
	r.reads.own.Add(searchFor(q.name))
	var v *Value
	for _, m := range r.index.Modules() {
		if !r.index.IsTest(m.Path) && r.importsContext(m, q.name) {
			v = join(v, r.storedIn(place{m, m.Root()}, q.name))
		}
	}
	return &summary{returns: v}
}

func (e *Engine) importsContext(m *index.Module, name string) bool {
	own := m.Scope().Own(name)
	return len(own) > 0 && own[0].Kind == index.Imported && e.link(own[0].Import).library.isContext()
}
