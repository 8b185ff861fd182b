package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"sentinel/guard/policy"
)

// machine moves a session through a workflow and watches its constraints.
type machine struct {
	*policy.Workflow
	engine, key  string
	intervention *policy.Intervention
}

func (b *builder) machine(settings policy.Engine) machine {
	m := machine{settings.Workflow, settings.Type, settings.Workflow.Name, &settings.Intervention}
	for b.keys[m.key] {
		m.key += "'"
	}
	b.keys[m.key] = true
	return m
}

// place starts afresh in a session that is new, or whose state the workflow no longer has.
func (m machine) place(t Turn) Place {
	if i := t.Places.index(m.key); i >= 0 && len(t.Places[i].Path) > 0 && m.State(t.Places[i].State()) != nil {
		return t.Places[i]
	}
	return m.enter(Place{Workflow: m.key}, m.Initial)
}

func (m machine) enter(p Place, state string) Place {
	if p = p.moved(state); m.State(state).MaxDuration > 0 {
		p.Since = time.Now().UnixMilli()
	} else {
		p.Since = 0
	}
	for _, c := range m.Constraints {
		switch {
		case c.Type != policy.Until && c.Type != policy.Response:
		case state == c.Target:
			p.Open = without(p.Open, c.Name)
		case state == c.Trigger:
			p.Open = with(p.Open, c.Name)
		}
	}
	return p
}

// step proposes a state. The constraints see it even if the move is not listed, and so not made.
func (m machine) step(p Place, state string, metadata gjson.Result) (Place, []Violation) {
	moves := state != p.State() && m.listed(p.State(), state, metadata)
	var violations []Violation
	for _, c := range m.Constraints {
		if breaks(c, p, state, moves && m.State(state).Terminal) {
			p, violations = m.report(c, p, state, cmp.Or(c.Description, c.Meaning()), violations)
		}
	}
	if moves {
		p = m.enter(p, state)
	}
	return p, violations
}

func breaks(c policy.Constraint, p Place, state string, ends bool) bool {
	switch c.Type {
	case policy.Alone: // a matter of the whole reply, which walk sees
		return false
	case policy.Precedence:
		return state == c.Trigger && state != c.Target && !p.visited(c.Target)
	case policy.Never:
		return state == c.Target
	case policy.Until:
		return slices.Contains(p.Open, c.Name) && state != c.Trigger && state != c.Target
	case policy.Next:
		return len(p.Path) == 1 && state != p.State() && state != c.Target
	case policy.Eventually:
		return ends && state != c.Target && !p.visited(c.Target)
	case policy.Response:
		return ends && state != c.Target && (state == c.Trigger || slices.Contains(p.Open, c.Name))
	}
	if forbidden, ok := strings.CutPrefix(c.Condition, "!"); ok {
		return state == forbidden
	}
	return c.Condition != "*" && state != c.Condition
}

// report adds a constraint's violation, unless it has fired before. A critical one blocks every time.
func (m machine) report(c policy.Constraint, p Place, state, message string, to []Violation) (Place, []Violation) {
	if slices.Contains(p.Fired, c.Name) && c.Severity != policy.Critical {
		return p, to
	}
	v := Violation{Engine: m.engine, Rule: c.Name, Severity: c.Severity, Action: Warn, Message: message, Attempts: &m.intervention.MaxAttempts}
	if c.Intervention != "" {
		v.Action, v.Intervention = Modify, c.Intervention
		v.Strategy, v.Guidance = policy.Template(m.Interventions[c.Intervention], m.intervention.Strategy)
		v.Guidance = cmp.Or(fill(v.Guidance, p, state, "{constraint_type}", c.Type), message)
	}
	if c.Severity == policy.Critical {
		v.Action = Block
	}
	p.Fired = with(p.Fired, c.Name)
	return p, append(to, v)
}

func fill(template string, p Place, proposed string, more ...string) string {
	return strings.NewReplacer(append(more, "{{", "{", "}}", "}", "{current_state}", p.State(), "{proposed_state}", proposed,
		"{state}", proposed, "{history}", p.moved(proposed).History())...).Replace(template)
}

// listed reports whether the workflow allows a move. A state with no transitions may go anywhere.
func (m machine) listed(from, to string, metadata gjson.Result) bool {
	free := true
	for _, t := range m.Transitions {
		if free = free && t.From != from; t.From == from && t.To == to && passes(t, metadata) {
			return true
		}
	}
	return free
}

func passes(t policy.Transition, metadata gjson.Result) bool {
	if t.Guard.Expression == nil && t.Guard.Required == nil {
		return true
	}
	names, _ := metadata.Value().(map[string]any)
	for name, want := range t.Guard.Required {
		if !policy.Same(names[name], want) {
			return false
		}
	}
	return t.Guard.Expression == nil || t.Guard.Expression.Holds(names)
}

// overstay warns, once a visit, of a state held for longer than it may be.
func (m machine) overstay(p Place) (Place, []Violation) {
	limit := m.State(p.State()).MaxDuration.Duration()
	if limit == 0 || p.Since == 0 || time.Since(time.UnixMilli(p.Since)) <= limit {
		return p, nil
	}
	p.Since = 0
	return p, []Violation{{
		Engine: m.engine, Rule: "max_duration", Severity: policy.Warning, Action: Warn,
		Message: fmt.Sprintf("%s lasted longer than %s", p.State(), limit),
	}}
}

// each checks every choice from the same place. The verdict's place is that of the first.
func (m machine) each(t Turn, check func(p Place, choice int) (Place, []Violation)) (verdict Verdict) {
	start, late := m.overstay(m.place(t))
	verdict.Violations = late
	for choice := range t.Replies {
		end, violations := check(start, choice)
		for _, v := range m.misread(start, t.Replies[choice].Aliases, t.Request.Metadata) {
			end.Fired, violations = with(end.Fired, v.Rule), append(violations, v)
		}
		if verdict.Add(Verdict{Violations: violations}); choice == 0 {
			verdict.Places = Places{end}
		}
	}
	return verdict
}

// misread finds what would be broken by tools that only some clients see called. These move the session nowhere.
func (m machine) misread(p Place, tools []string, metadata gjson.Result) (all []Violation) {
	for _, tool := range tools {
		if i := slices.IndexFunc(m.States, func(s policy.State) bool { return slices.Contains(s.Signs.Tools, tool) }); i >= 0 {
			_, violations := m.step(p, m.States[i].Name, metadata)
			all = append(all, violations...)
		}
	}
	return all
}

// walk proposes the states of one reply in order.
func (m machine) walk(p Place, states []string, metadata gjson.Result) (_ Place, all []Violation) {
	for _, c := range m.Constraints {
		if c.Type == policy.Alone && len(states) > 1 && slices.Contains(states, c.Target) {
			p, all = m.report(c, p, c.Target, cmp.Or(c.Description, c.Meaning()), all)
		}
	}
	for _, state := range states {
		var violations []Violation
		p, violations = m.step(p, state, metadata)
		all = append(all, violations...)
	}
	return p, all
}

// Places gives the session's place in this workflow.
func (m machine) Places(stored Places) Places { return Places{m.place(Turn{Places: stored})} }
