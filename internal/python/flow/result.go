package flow

import (
	"cmp"
	"context"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// Result is what a module's own code does, with the functions that it calls.
type Result struct {
	Flows  []Flow
	Routes []Route
	// Passed has the parameters of suspect functions that the module calls: true
	// if some call passes a value that nothing is known of.
	Passed map[Position]bool
	Rests  Rests // what the result depends on
	// Unfinished is the line of a function that took too long to follow, or 0.
	Unfinished int
}

// Analyse interprets a module's top level and each of its functions, until ctx ends.
func (e *Engine) Analyse(ctx context.Context, m *index.Module) Result {
	top := e.newRun(maxDepth)
	f := top.newFrame(m, m.Scope())
	f.block(m.Root())
	result := Result{Passed: map[Position]bool{}}
	result.add(e.model, top.sealed(f.out), m.Root())
	steps := 0
	for _, symbol := range m.Symbols() {
		if symbol.IsClass() {
			continue
		}
		if steps > 2*maxSteps || ctx.Err() != nil {
			result.Unfinished = cmp.Or(result.Unfinished, symbol.Node.Line())
			break
		}
		r := e.newRun(maxDepth)
		result.add(e.model, r.compute(query{about: aFunction, place: place{m, symbol.Node}}), symbol.Node)
		steps += r.steps
	}
	result.restOnPositions(e.index)
	return result
}

func (r *Result) add(m *Model, s *summary, code syntax.Node) {
	for _, h := range s.hits {
		r.Flows = append(r.Flows, h.flow(m))
	}
	r.Routes = append(r.Routes, s.routes...)
	r.Rests.Add(s.rests...)
	for key, open := range s.passed {
		r.Passed[key] = r.Passed[key] || open
	}
	if s.exhausted && r.Unfinished == 0 {
		r.Unfinished = code.Line()
	}
}

// restOnPositions makes the result depend on the whole of each file that it points into.
func (r *Result) restOnPositions(x *index.Index) {
	for _, found := range r.Flows {
		for _, hop := range found.Path {
			r.Rests.addAll(x.Module(hop.File))
		}
	}
	for _, route := range r.Routes {
		r.Rests.addAll(x.Module(route.File))
	}
	for parameter := range r.Passed {
		r.Rests.addAll(x.Module(parameter.File))
	}
}
