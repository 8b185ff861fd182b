package flow

import (
	"slices"

	"sentinel/internal/python/flow/model"
)

// The kinds of taint that the engine itself makes. Libraries declare the others.
const (
	Untrusted = model.Untrusted
	Unseen    = model.Unseen
	// Public is the kind, if a library declares it, of what a library's callers pass to its public functions.
	Public = "public"
)

// Context says how a rule's sinks read their data, and so which checks in the code are barriers for it.
type Context uint8

// The contexts that the engine knows barriers for.
const (
	Path       Context = iota + 1 // of a file
	Redirect                      // a URL that a browser is sent to
	Address                       // a URL that the server fetches
	Header                        // of a response
	Markup                        // HTML
	SQL                           // a statement
	Expression                    // a query in another language with quoted strings, such as XPath
	FieldName                     // the keys of a mapping, which name a record's fields
	Option                        // an argument of a program, which a leading "-" makes an option
	Program                       // code, or data whose loading runs code
)

// Rule is what the engine needs to know of a rule that has sinks.
type Rule struct {
	ID      string
	Kinds   []string // the kinds of taint that it minds, the most telling first; Untrusted if empty
	Forms   []string // those that its sinks may have
	Context Context
	// IfFilled names kinds of stored data that the rule minds as it does Untrusted, in a field that outside data fills.
	IfFilled []string
	// Narrow, if set, returns the part of a tainted operand that is dangerous, or nil.
	Narrow func(Use) *Value
	// Suspect, for a rule that minds Unseen, says from a function's strings, `callee(` names and `flag=True` keywords whether to follow its parameters.
	Suspect func(source string) bool
	// AtBuilder moves a finding out of a function that only passes text on to the
	// sink, to the call in the function that built the text, or else read it.
	AtBuilder bool
}

// Model is libraries and rules, compiled. It is safe for concurrent use.
type Model struct {
	*model.Model
	rules  []Rule
	judged [][]kind // by rule: the kinds that it minds, and then those of IfFilled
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
	m := &Model{Model: compiled, rules: rules}
	for i, r := range rules {
		judged := compiled.Minds[i]
		for id, k := range compiled.Kinds {
			if slices.Contains(r.IfFilled, k.Name) {
				judged = union(judged, []kind{kind(id)})
			}
		}
		m.judged = append(m.judged, judged)
	}
	return m, nil
}

// reading is the set of the rules whose sinks have one of some contexts.
func (m *Model) reading(contexts ...Context) (set ruleSet) {
	for i, r := range m.rules {
		if slices.Contains(contexts, r.Context) {
			set |= 1 << i
		}
	}
	return set
}

// named gathers the sources and sinks whose patterns match a name, or returns nil.
func (s *solver) named(name string) *model.Member {
	at, known := s.names[name]
	if !known && len(name) <= maxName {
		at = remember(&s.matches, name, func() *model.Member { return s.model.Named(name) })
		s.names[name] = at
	}
	return at
}

const maxName = 64

// standIn is the kind that another is like, unless some rule minds only the latter.
func (m *Model) standIn(k kind) kind {
	base, _ := m.kindNamed(m.Kinds[k].Base())
	if slices.ContainsFunc(m.judged, func(kinds []kind) bool { return slices.Contains(kinds, k) && !slices.Contains(kinds, base) }) {
		return k
	}
	return base
}

func (m *Model) kindNamed(name string) (k kind, isDeclared bool) {
	id := slices.IndexFunc(m.Kinds, func(k model.Kind) bool { return k.Name == name })
	return kind(max(id, 0)), id >= 0
}
