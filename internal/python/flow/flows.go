package flow

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

// Flow is a path from a source to a sink.
type Flow struct {
	Rule, Kind string // the kind is that as which rules judge the data
	Data       string // what the data is, as in "Request data"
	Doubt      string // why the model has low confidence in its source or its sink, if it has
	File       string
	Facts      audit.Facts
	Path       []audit.Hop // without their lines of code
	Source     string      // the expression at the start of the path
	Start      Position    // where that is
	Item       Position    // where the value was last taken out of larger data, or else Start
	Minor      bool
}

// Position is where a parameter or an expression starts.
type Position struct {
	File   string
	Offset int
}

func (p place) position() Position { return Position{p.module.Path, p.node.Span().Start} }

func (h hit) flow(m *Model) Flow {
	kind := m.Kinds[h.taint.kind]
	flow := Flow{Rule: m.rules[h.rule].ID, Kind: kind.Base(), Data: kind.Data, Doubt: cmp.Or(m.Doubt(h.taint.kind, h.rule), h.doubt), File: h.module.Path, Facts: h.facts(), Minor: h.minor}
	steps := h.taint.trail.list()
	flow.Item = h.item(steps).position()
	for i, s := range steps {
		if i == 0 || i == 1 && s.note == readAs && s.node.Contains(steps[0].node) {
			flow.Source, flow.Start = s.name, s.position()
		}
		if hop := s.hop(); i == 0 || !sameLine(hop, flow.Path[len(flow.Path)-1]) {
			flow.Path = append(flow.Path, hop)
		}
	}
	sink := step{place: h.place, note: "reaches", name: cmp.Or(flow.Facts.Callee, "this statement")}
	flow.Path = append(flow.Path, sink.hop())
	return flow
}

// item finds where the value was last taken out of larger data. What a helper reads is a new item for each use of the helper.
func (h hit) item(steps []*step) place {
	item := h.place
	for i, s := range steps {
		switch {
		case i == 0 || s.note == readAs:
			item = s.place
		case s.note != returnedBy || s.module != item.module || !s.node.Enclosing(syntax.Function).Contains(item.node):
		case i+1 < len(steps):
			item = steps[i+1].place
		default:
			item = h.place
		}
	}
	return item
}

func sameLine(a, b audit.Hop) bool { return a.File == b.File && a.Line == b.Line }

func (h hit) facts() audit.Facts {
	facts := audit.Facts{Site: h.node.Span(), Operand: h.operand.Span(), Callee: h.callee, Library: h.library}
	if strings.ContainsAny(h.callee[:1], "*<") {
		facts.Callee = ""
		if h.node.Kind() == syntax.Call {
			facts.Callee = cmp.Or(h.node.First().Dotted(), h.node.Name())
		}
	}
	for _, n := range h.built {
		if !slices.Contains(facts.Tainted, n.Span()) {
			facts.Tainted = append(facts.Tainted, n.Span())
		}
	}
	return facts
}

func (s *step) hop() audit.Hop {
	return audit.Hop{
		File: s.module.Path, Line: s.node.Line(),
		Note: cmp.Or(s.note, "comes from") + " " + cmp.Or(strings.Join(strings.Fields(s.name), " "), "a lambda"),
	}
}
