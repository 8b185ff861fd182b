package flow

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/syntax"
)

// Flow is a path from a source to a sink.
type Flow struct {
	Rule, Kind string  // the kind is that as which rules judge the data
	Data       string  // what the data is, as in "Request data"
	Doubt      string  // why the model has low confidence in its source or its sink, if it has
	SinkDoubt  string  // the same for its sink alone
	Doubts     []Doubt // what the engine has assumed on the way
	File       string
	Facts      audit.Facts
	Path       []audit.Hop  // without their lines of code
	Source     string       // the expression at the start of the path
	Start      Position     // where that is
	Item       Position     // where the value was last taken out of larger data, or else Start
	Entry      audit.Source // the outermost function on the path, and how the data gets in
	// Relayed says that the entry point only calls the function that reads the data, which has a flow of its own.
	Relayed bool
	// Field, if set, is the stored field that the data is read from. The flow holds only if some Result has it among its Stores.
	Field *StoredField
	Minor bool
	// Text is what is known of the operand, with a hole for each unknown part.
	Text string
	// Whole says that the source itself reaches the sink, and not an entry or an attribute of it.
	Whole bool
	// Keyed says that the data was read out of a mapping on the way.
	Keyed bool
	// Members are the keys and attributes that the data was read under, the outermost first.
	Members []string
	// Rendered is set if the sink is a template's context.
	Rendered Rendered
	// Calls are those that the data is passed into and does not return from, the outermost first.
	Calls []Call
}

// Member is the last of the Members, or "".
func (f Flow) Member() string {
	if len(f.Members) == 0 {
		return ""
	}
	return f.Members[len(f.Members)-1]
}

// Call is a call and one function that it may run.
type Call struct {
	End    Position // since chained calls start at the same place
	Callee string
}

// Position is a place in a file: unless it is said otherwise, where a parameter or an expression starts.
type Position struct {
	File   string
	Offset int
}

func (p place) position() Position { return Position{p.module.Path, p.node.Span().Start} }

func (h hit) flow(m *Model) Flow {
	kind, all := m.Kinds[h.taint.kind], h.taint.trail.list()
	flow := Flow{
		Rule: m.rules[h.rule].ID, Kind: kind.Base(), Data: kind.Data, Doubt: cmp.Or(m.Doubt(h.taint.kind, h.rule), h.doubt), Doubts: h.taint.listDoubts(all),
		File: h.module.Path, Facts: h.facts(), Entry: h.source(kind, all), Relayed: h.relayed, Minor: h.minor,
		Text: h.text, SinkDoubt: h.doubt, Rendered: h.rendered,
	}
	flow.Keyed = slices.ContainsFunc(all, func(s *step) bool { return s.note == readAs })
	for _, s := range all {
		if s.note == readAs || s.note == readAsAttribute {
			flow.Members = append(flow.Members, s.key)
		}
	}
	flow.Whole = flow.Members == nil
	if h.ifFilled {
		field := storedField(all)
		flow.Field = &field
	}
	steps := slices.DeleteFunc(all, func(s *step) bool { return s.note > reaches && !s.isOpenCheck(h.taint) })
	flow.Item = h.item(steps).position()
	for i, s := range steps {
		if i == 0 || i == 1 && s.note == readAs && s.node.Contains(steps[0].node) {
			flow.Source, flow.Start = s.name, s.position()
		}
		switch s.note {
		case passedTo:
			flow.Calls = append(flow.Calls, Call{Position{s.module.Path, s.node.Span().End}, s.name})
		case returnedBy:
			flow.Calls = flow.Calls[:max(len(flow.Calls)-1, 0)]
		}
		if hop := s.shown(); i == 0 || !sameLine(hop, flow.Path[len(flow.Path)-1]) {
			flow.Path = append(flow.Path, hop)
		}
	}
	if h.entry.module == h.module && h.entry.node.Contains(h.node) {
		flow.Calls = nil
	}
	sink := step{place: h.place, note: reaches, name: cmp.Or(flow.Facts.Callee, "this statement")}
	flow.Path = append(flow.Path, sink.shown())
	return flow
}

// source describes the entry point. If the data is read outside it, as by a helper, the place is that of its definition.
func (h hit) source(kind model.Kind, steps []*step) audit.Source {
	source := audit.Source{Kind: kind.Name, File: h.entry.module.Path, Line: h.entry.node.Line(), Name: steps[0].key, In: steps[0].in}
	if kind.Name == Untrusted {
		source.Kind = "request"
	}
	if symbol := h.entry.module.Inside(h.entry.node).Symbol; symbol != nil {
		source.Symbol = symbol.Name
	}
	read := steps[0].place
	if i := slices.IndexFunc(steps, func(s *step) bool { return s.key != "" }); i > 0 {
		if source.Name = steps[i].key; steps[i].module == read.module && steps[i].node.Contains(read.node) {
			read = steps[i].place
		}
	}
	if read.module == h.entry.module && h.entry.node.Contains(read.node) {
		source.Line, source.Span = read.node.Line(), read.node.Span()
	}
	return source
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

// isOpenCheck reports whether a step is a function of the repository's that may have checked a taint, and was not shown to make it safe.
func (s *step) isOpenCheck(t taint) bool {
	return s.note == assumed && checked&t.doubts&(1<<s.reason) != 0 && s.node.Kind() == syntax.Function
}

func sameLine(a, b audit.Hop) bool { return a.File == b.File && a.Line == b.Line }

func (h hit) facts() audit.Facts {
	facts := audit.Facts{Site: h.node.Span(), Operand: h.operand.Span(), Callee: h.callee, Library: h.library}
	if strings.ContainsAny(h.callee[:1], "*<") {
		facts.Callee = ""
		if h.node.Kind() == syntax.Call {
			facts.Callee = calleeName(h.node)
		}
	}
	for _, n := range h.built {
		if !slices.Contains(facts.Tainted, n.Span()) {
			facts.Tainted = append(facts.Tainted, n.Span())
		}
	}
	return facts
}

func (s *step) shown() audit.Hop {
	return audit.Hop{
		File: s.module.Path, Line: s.node.Line(),
		Note: s.note.String() + " " + cmp.Or(strings.Join(strings.Fields(s.name), " "), "a lambda"),
	}
}
