package flow

import (
	"cmp"
	"strings"
)

// maxChoices bounds what one name with braces stands for.
const maxChoices = 1000

// expand lists the names in a text, with each choice of every {a,b}.
func expand(text string) []string {
	var names []string
	for name := range strings.FieldsSeq(strings.ReplaceAll(text, ", ", ",")) {
		before, rest, found := strings.Cut(name, "{")
		choices, after, _ := strings.Cut(rest, "}")
		if !found {
			names = append(names, name)
			continue
		}
		endings := expand("." + after)
		for choice := range strings.SplitSeq(choices, ",") {
			for _, ending := range endings[:min(len(endings), maxChoices)] {
				names = append(names, before+choice+ending[1:])
			}
		}
	}
	return names
}

func (m *Model) define(dotted string) *member {
	at := m.root
	for part := range strings.FieldsFuncSeq(dotted, func(r rune) bool { return r == '.' }) {
		if at.members[part] == nil {
			at.put(part, &member{name: strings.TrimPrefix(at.name+"."+part, ".")})
		}
		at = at.members[part]
	}
	return at
}

func (at *member) put(name string, child *member) {
	if at.members == nil {
		at.members = map[string]*member{}
	}
	at.members[name] = child
}

// get returns a member, or nil if the model says nothing of it.
func (at *member) get(name string) *member {
	if at == nil {
		return nil
	}
	if child := at.members[name]; child != nil || at.name == "" {
		return child
	}
	return at.members["*"]
}

func (m *Model) find(dotted string) *member {
	at := m.root
	for part := range strings.SplitSeq(dotted, ".") {
		at = at.get(part)
	}
	return at
}

// duck returns what the model says of a member of an object of unknown type.
func (m *Model) duck(name string) *member { return m.root.get("*").get(name) }

// named gathers the sources and sinks whose patterns match a name, or returns nil.
func (e *Engine) named(name string) *member {
	if len(e.model.patterns) == 0 || len(name) > maxName {
		return nil
	}
	return remember(&e.matches, name, func() *member {
		found := &member{name: name}
		for _, p := range e.model.patterns {
			if p.MatchString(name) {
				found.sinks, found.source = append(found.sinks, p.sinks...), cmp.Or(p.source, found.source)
			}
		}
		if !found.acts() {
			return nil
		}
		return found
	})
}

const maxName = 64

// acts reports whether the model says what calling the member does.
func (at *member) acts() bool {
	return at.source != nil || at.sinks != nil || at.cleans != 0 || at.validator != nil ||
		at.propagator != nil || at.does != "" || at.router != nil || at.returns != nil
}

// library names the package that a member belongs to, if it is a real one.
func (at *member) library() string {
	top, _, _ := strings.Cut(at.name, ".")
	if top == "*" || strings.HasPrefix(top, "<") {
		return ""
	}
	return top
}
