package flow

import (
	"sentinel/internal/python/flow/model"
)

// The kinds of taint that the engine itself makes. Libraries declare the others.
const (
	Untrusted = model.Untrusted
	Unseen    = model.Unseen
)

// Rule is what the engine needs to know of a rule that has sinks.
type Rule struct {
	ID    string
	Kinds []string // the kinds of taint that it minds, the most telling first; Untrusted if empty
	Forms []string // those that its sinks may have
	// Narrow, if set, returns the part of a tainted operand that is dangerous, or nil.
	Narrow func(Use) *Value
	// Suspect, for a rule that minds Unseen, says from a function's source whether to follow its parameters.
	Suspect func(source string) bool
	// AtBuilder moves a finding out of a function that only passes text on to the
	// sink, to the call in the function that built the text, or else read it.
	AtBuilder bool
}

// Model is libraries and rules, compiled. It is safe for concurrent use.
type Model struct {
	*model.Model
	rules []Rule
}

// Compile joins libraries for a set of rules.
func Compile(rules []Rule, libraries ...model.Library) (*Model, error) {
	declared := make([]model.Rule, len(rules))
	for i, r := range rules {
		declared[i] = model.Rule{ID: r.ID, Kinds: r.Kinds, Forms: r.Forms}
	}
	compiled, err := model.Compile(declared, libraries...)
	if err != nil {
		return nil, err
	}
	return &Model{compiled, rules}, nil
}

// named gathers the sources and sinks whose patterns match a name, or returns nil.
func (e *Engine) named(name string) *model.Member {
	if len(name) > maxName {
		return nil
	}
	return remember(&e.matches, name, func() *model.Member { return e.model.Named(name) })
}

const maxName = 64
