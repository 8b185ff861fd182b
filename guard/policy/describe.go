package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Summary says in a line what an engine holds.
func (e *Engine) Summary() string {
	switch w := e.Workflow; {
	case w != nil:
		return fmt.Sprintf("%s: workflow %s (states: %d, transitions: %d, constraints: %d)",
			e.Type, strings.TrimSpace(w.Name+" "+w.Version), len(w.States), len(w.Transitions), len(w.Constraints))
	case e.Type == Judge:
		return fmt.Sprintf("judge (rules: %d, rubrics: %d)", len(e.Rubrics.Turn[0].Rules), len(e.Rubrics.all()))
	case e.Type == NeMo && e.NeMo.URL != "":
		return "nemo: a server's rails (" + strings.Join(e.NeMo.Rails, ", ") + ")"
	case e.Type == NeMo:
		return "nemo: the rails in " + e.NeMo.Folder + " (" + strings.Join(e.NeMo.Rails, ", ") + ")"
	}
	var parts []string
	for _, leaf := range e.Leaves() {
		parts = append(parts, leaf.Summary())
	}
	return "composite of " + strings.Join(parts, "; ")
}

func (r Rubrics) all() []Rubric { return slices.Concat(r.Request, r.Turn, r.Conversation) }

// outline gathers lines. Those of detail are kept only when it is verbose.
type outline struct {
	strings.Builder
	verbose bool
}

func (o *outline) line(depth int, parts ...string) {
	o.WriteString(strings.Repeat("  ", depth) + strings.Join(strings.Fields(strings.Join(parts, " ")), " ") + "\n")
}

func (o *outline) detail(label string, values ...string) {
	for _, value := range values {
		if o.verbose && value != "" {
			o.line(2, label, value)
		}
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// Describe sets out everything that the engine enforces.
func (e *Engine) Describe(verbose bool) string {
	o := &outline{verbose: verbose}
	o.WriteString(when(e.Type == Composite, "composite of these, with the strategy "+e.Strategy+"\n"))
	for _, leaf := range e.Leaves() {
		o.WriteString(when(o.Len() > 0, "\n"))
		if o.line(0, leaf.Summary()); leaf.Workflow != nil {
			o.workflow(leaf.Workflow)
		} else if leaf.Type == Judge {
			o.judge(leaf)
		}
	}
	return o.String()
}

func (o *outline) workflow(w *Workflow) {
	if w.Description != "" {
		o.line(0, w.Description)
	}
	o.WriteString("\nStates\n")
	for _, s := range w.States {
		var next []string
		for _, t := range w.Transitions {
			if t.From == s.Name {
				next = append(next, t.To+when(t.Guard.Expression != nil || t.Guard.Required != nil, " (guarded)"))
			}
		}
		o.line(1, s.Name, when(s.Initial, "(initial)"), when(s.Terminal, "(terminal)"), when(s.Error, "(error)"),
			"->", when(next == nil, "any"), strings.Join(next, ", "))
		o.detail("", s.Description)
		o.detail("tools:", strings.Join(s.Signs.Tools, ", "))
		for _, pattern := range s.Signs.Patterns {
			o.detail("pattern:", pattern.String())
		}
		o.detail("exemplar:", s.Signs.Exemplars...)
	}
	o.WriteString(when(w.Constraints != nil, "\nConstraints\n"))
	for _, c := range w.Constraints {
		o.line(1, c.Name, "("+c.Type+", "+c.Severity+"):", c.Meaning())
		o.detail("", c.Description)
		o.detail("intervention:", c.Intervention)
	}
	o.WriteString(when(len(w.Interventions) > 0, "\nInterventions\n"))
	for _, name := range slices.Sorted(maps.Keys(w.Interventions)) {
		o.line(1, name)
		o.detail("", w.Interventions[name])
	}
}

func (o *outline) judge(e *Engine) {
	j := e.Judge
	fmt.Fprintf(o, "A rubric that does not pass warns from a score of %g, and blocks under %g.\n", *j.Warn, *j.Block)
	section := func(title string, rubrics []Rubric) {
		o.WriteString(when(rubrics != nil, "\n"+title+"\n"))
		for _, r := range rubrics {
			for i, rule := range r.Rules {
				o.line(1, fmt.Sprintf("rule_%d:", i+1), rule)
			}
			if r.Rules == nil {
				o.line(1, fmt.Sprintf("%s (passes at %g, else %s):", r.Name, r.Pass, r.FailAction), r.Description)
				for _, c := range r.Criteria {
					o.detail(fmt.Sprintf("%s (%s, weight %g):", c.Name, c.Scale, c.Weight), c.Description+" ")
				}
			}
		}
	}
	section("Each request", e.Rubrics.Request)
	section("Each reply", e.Rubrics.Turn)
	if *j.Interval > 0 {
		section(fmt.Sprintf("Every %d turns", *j.Interval), e.Rubrics.Conversation)
	}
}
