package chat

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// partial is one choice of a stream so far.
type partial struct {
	id          string
	text, aside blocks
	slots       map[int64]*slot
	repeated    []Call // those that came whole, which ought to be among the slots'
}

// blocks is a text of several parts, a line each.
type blocks struct {
	strings.Builder
	ended bool // the latest part
}

// slot holds the fragments of one index. Some servers give every call the same
// index, and some repeat the name in each fragment. Clients differ on those:
// OpenAI's for Python joins all the names, and others keep the last.
type slot struct {
	calls  []*partialCall
	joined strings.Builder
	last   string
	whole  string
}

type partialCall struct {
	id              string
	name, arguments strings.Builder
}

func (p *partial) addCalls(delta gjson.Result) {
	if legacy := delta.Get("function_call"); legacy.IsObject() {
		p.slot(-1).add("", readCall(legacy))
	}
	for _, call := range delta.Get("tool_calls").Array() {
		p.slot(call.Get("index").Int()).add(call.Get("id").Str, readToolCall(call))
	}
}

func (p *partial) slot(index int64) *slot {
	if p.slots == nil {
		p.slots = map[int64]*slot{}
	}
	if p.slots[index] == nil {
		p.slots[index] = &slot{}
	}
	return p.slots[index]
}

func (s *slot) add(id string, part Call) {
	if len(s.calls) == 0 || s.calls[len(s.calls)-1].endsAt(id, part.Name) {
		s.calls = append(s.calls, &partialCall{})
	}
	call := s.calls[len(s.calls)-1]
	if call.id = cmp.Or(call.id, id); part.Name != call.name.String() {
		call.name.WriteString(part.Name)
	}
	call.arguments.WriteString(part.Arguments)
	s.joined.WriteString(part.Name)
	s.last = cmp.Or(part.Name, s.last)
}

// set takes a call as an event gives it whole. The fragments' arguments stand, if any came.
func (s *slot) set(call Call) {
	if len(s.calls) == 0 {
		s.add("", Call{Name: call.Name})
	}
	if first := s.calls[0]; first.name.Len() == 0 {
		first.name.WriteString(call.Name)
	}
	s.whole = call.Arguments
}

// endsAt reports whether a fragment starts another call: it has a name, and a new ID or else comes after whole arguments.
func (c *partialCall) endsAt(id, name string) bool {
	switch {
	case name == "" || c.name.Len() == 0:
		return false
	case id != "" && c.id != "":
		return id != c.id || name != c.name.String() && c.whole()
	}
	return name != c.name.String() && c.whole()
}

func (c *partialCall) whole() bool { return strings.HasSuffix(c.arguments.String(), "}") }

// message orders the calls by index, as clients do.
func (p *partial) message() Message {
	m := Message{Role: "assistant", Text: p.text.String(), Aside: p.aside.String(), ID: p.id}
	for _, index := range slices.Sorted(maps.Keys(p.slots)) {
		s := p.slots[index]
		aliases := slices.Compact([]string{s.joined.String(), s.last})
		for _, call := range s.calls {
			m.Calls = append(m.Calls, Call{call.name.String(), cmp.Or(call.arguments.String(), s.whole)})
			aliases = slices.DeleteFunc(aliases, func(name string) bool { return name == "" || name == call.name.String() })
		}
		m.Aliases = append(m.Aliases, aliases...)
	}
	assembled := map[string]bool{}
	for _, call := range m.Calls {
		assembled[call.Name] = true
	}
	for _, call := range p.repeated {
		if assembled[call.Name] {
			m.Aside += Message{Calls: []Call{call}}.Unspoken()
		} else {
			m.Calls = append(m.Calls, call)
		}
	}
	return m
}
