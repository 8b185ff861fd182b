package flow

import (
	"cmp"
	"context"

	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Result is what a module's own code does, with the functions that it calls.
type Result struct {
	Flows []Flow
	// Passed has the parameters of suspect functions that the module calls: true
	// if some call passes a value that nothing is known of.
	Passed map[Position]bool
	// Stores lists the fields of records in which the module keeps outside data.
	Stores       []StoredField
	Dependencies Dependencies
	// Unfinished is the line of a function that is past the limits on size and nesting, or 0.
	Unfinished int
}

// Analyse interprets a module's top level and each of its functions, until ctx ends.
// From then on, every result of the engine is unfinished.
func (e *Engine) Analyse(ctx context.Context, m *index.Module) Result {
	defer context.AfterFunc(ctx, func() { e.stopped.Store(true) })()
	s := e.newSolver()
	defer s.pop(0) // so that after a panic no other solver waits for this one
	result, reads := Result{Passed: map[Position]bool{}}, &footprint{}
	root := func(code syntax.Node, how mode, interpret func(*frame)) {
		r := s.newRun(&task{query: query{mode: how}, reads: reads})
		f := r.newFrame(m, m.ScopeOf(code))
		interpret(f)
		result.add(e.model, r.sealed(f.out), place{m, code})
	}
	root(m.Root(), mode{}, func(f *frame) { f.block(m.Root()) })
	for _, symbol := range m.Symbols() {
		if symbol.IsClass() {
			continue
		}
		if ctx.Err() != nil {
			break
		}
		fn := e.function(place{m, symbol.Node})
		var isExposed bool
		root(fn.node, mode{}, func(f *frame) {
			isExposed = e.isLibrary && isShipped(fn) && f.isExposed(fn.place)
			result.add(e.model, f.demand(query{about: aFunction, place: fn.place}), fn.place)
			f.throughDecorators(fn)
		})
		if isExposed {
			root(fn.node, mode{outsider: true}, func(f *frame) { f.callAsOutsider(fn) })
		}
	}
	for lambda := range m.Root().Find(syntax.Lambda) {
		if at := (place{m, lambda}); e.namesSink(at) && ctx.Err() == nil { // a library may call it with anything
			root(lambda, mode{}, func(f *frame) { result.add(e.model, f.demand(query{about: aFunction, place: at}), at) })
		}
	}
	if ctx.Err() != nil || e.stopped.Load() || s.overflowed {
		result.Unfinished = cmp.Or(result.Unfinished, 1)
	}
	result.Dependencies = reads.all(len(e.index.Modules()))
	result.dependOnPositions(e.index)
	return result
}

// namesSink reports whether code calls a library's function that has a sink.
func (e *Engine) namesSink(code place) bool {
	for call := range code.node.Find(syntax.Call) {
		if at := e.model.Find(semantic.Callee(code.module, call)); at != nil && at.Sinks != nil {
			return true
		}
	}
	return false
}

func (r *Result) add(m *Model, s *summary, code place) {
	for _, h := range s.hits {
		h.entry = cmp.Or(h.entry, code)
		r.Flows = append(r.Flows, h.flow(m))
	}
	r.Stores = union(r.Stores, s.stores)
	for key, open := range s.passed {
		r.Passed[key] = r.Passed[key] || open
	}
	if s.exhausted && r.Unfinished == 0 {
		r.Unfinished = code.node.Line()
	}
}

// dependOnPositions makes the result depend on the whole of each file that it points into.
func (r *Result) dependOnPositions(x *index.Index) {
	for _, found := range r.Flows {
		r.Dependencies.addAll(x.Module(found.Entry.File))
		r.Dependencies.addAll(x.Module(found.Item.File))
		for _, hop := range found.Path {
			r.Dependencies.addAll(x.Module(hop.File))
		}
	}
	for parameter := range r.Passed {
		r.Dependencies.addAll(x.Module(parameter.File))
	}
}
