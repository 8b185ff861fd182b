package policy

import "strings"

func (r *reader) checkWorkflow(w *Workflow, engine string) {
	states := r.checkStates(w)
	need := func(at Place, key, name string) {
		if name == "" {
			r.fail(at, "%s is missing: name a state", key)
		} else if !states[name] {
			r.fail(at, "%s is %.60q, which is not a state: add that state, or correct the name", key, name)
		}
	}
	for _, t := range w.Transitions {
		need(t.At, "from_state", t.From)
		need(t.At, "to_state", t.To)
	}
	names := map[string]bool{}
	for _, c := range w.Constraints {
		r.checkName(c.At, "constraint", c.Name, names)
		if _, ok := w.Interventions[c.Intervention]; !ok && c.Intervention != "" {
			r.fail(c.At, "the intervention %.60q is not under `interventions`: add it, or correct the name", c.Intervention)
		}
		switch {
		case c.Type == "":
			r.fail(c.At, "the constraint needs a type: precedence, never, always, until, next, eventually, response or alone")
		case c.Type == Always && (c.Condition == "*" || engine == LLM && c.Condition != ""):
		case c.Type == Always:
			need(c.At, "condition", strings.TrimPrefix(c.Condition, "!"))
		case c.Type == Never && c.Target != "" && !states[c.Target]:
			if engine == FSM {
				r.warn(c.At, "%s can never be broken, since %.60q is not a state: add that state with its classification", c.Name, c.Target)
			}
		case c.Type == Precedence || c.Type == Until || c.Type == Response:
			need(c.At, "trigger", c.Trigger)
			fallthrough
		default:
			need(c.At, "target", c.Target)
		}
	}
}

func (r *reader) checkStates(w *Workflow) map[string]bool {
	names, owners := map[string]bool{}, map[string]string{}
	for _, s := range w.States {
		r.checkName(s.At, "state", s.Name, names)
		if s.Initial && w.Initial == "" {
			w.Initial = s.Name
		}
		for _, tool := range s.Signs.Tools {
			if owner, taken := owners[tool]; !taken {
				owners[tool] = s.Name
			} else if owner != s.Name {
				r.warn(s.At, "the tool %.60q already belongs to %s, which wins", tool, owner)
			}
		}
	}
	if w.Initial == "" {
		r.fail(w.At, "no state is the first: list `states`, and give one `is_initial: true`")
	}
	return names
}

func (r *reader) checkName(at Place, kind, name string, taken map[string]bool) {
	if name == "" {
		r.fail(at, "the %s needs a name", kind)
	} else if taken[name] {
		r.fail(at, "there is already a %s named %.60q: rename one", kind, name)
	}
	taken[name] = true
}
