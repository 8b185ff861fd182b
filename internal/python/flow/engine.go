package flow

import (
	"slices"
	"sync"
	"sync/atomic"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// Engine analyses the modules of one index. It is safe for concurrent use.
type Engine struct {
	index    *index.Index
	model    *Model
	builtins *model.Member
	answers  *answers
	// stopped is set once an analysis is cancelled. Summaries are shared, so none is whole after that.
	stopped atomic.Bool
	// operations go by their functions' names.
	operations map[string][]Operation
	// public is the kind of a library's parameters, if isLibrary.
	public    kind
	isLibrary bool

	// The rules for which the engine's own barriers vouch, by their Context.
	paths, redirects, urls, headers, markup, sql, quotable, fieldNames, programs, options ruleSet
	// injections are the rules that mind untrusted data.
	injections ruleSet
	// standIns gives, by kind, the one that a shape has for it. Rules judge like kinds alike, so one summary serves them all.
	standIns []kind

	modules                                                         []known // by their places in the index
	links, frameworks, matches, methods, neighbourhoods, validators sync.Map

	users       census[place]         // see usersOf
	definitions census[*index.Module] // see modulesDefining
	columns     census[syntax.Node]   // see isColumn
}

// Project is what the engine needs to know of a repository besides its code.
type Project struct {
	Operations []Operation
	// IsLibrary says that others install it and call its public functions.
	IsLibrary bool
}

// New makes an engine.
func New(x *index.Index, m *Model, p Project) *Engine {
	e := &Engine{
		index: x, model: m, answers: newAnswers(), modules: make([]known, len(x.Modules())), operations: map[string][]Operation{}, builtins: m.Find("builtins"),
		paths: m.reading(Path), redirects: m.reading(Redirect), urls: m.reading(Redirect, Address), headers: m.reading(Header),
		markup: m.reading(Markup), sql: m.reading(SQL), quotable: m.reading(SQL, Expression), fieldNames: m.reading(FieldName),
		programs: m.reading(Program), options: m.reading(Option),
	}
	for _, o := range p.Operations {
		e.operations[o.Function] = append(e.operations[o.Function], o)
	}
	for i, kinds := range m.Minds {
		if slices.Contains(kinds, untrusted) {
			e.injections |= 1 << i
		}
	}
	for id := range m.Kinds {
		e.standIns = append(e.standIns, m.standIn(kind(id)))
	}
	if public, isDeclared := m.kindNamed(Public); isDeclared {
		e.public, e.isLibrary = public, p.IsLibrary
	}
	return e
}
