package guard

import (
	"cmp"
	"context"
	"slices"

	"sentinel/guard/engine"
	"sentinel/guard/policy"
	"sentinel/guard/session"
)

// maxPending bounds the guidance that one session holds. The oldest goes first.
const maxPending = 32

// guidance lists what violations ask of the next request. When they were found
// late, after the reply was delivered, a block falls on that request instead.
func guidance(violations []engine.Violation, after string, late bool) (all []session.Guidance) {
	for _, v := range violations {
		g := session.Guidance{Rule: v.Rule, Strategy: v.Strategy, Text: v.Guidance, Intervention: v.Intervention, After: after}
		if late && v.Action == engine.Block {
			g.Strategy, g.Text = policy.Refuse, "an earlier reply broke the policy: "+v.Message
		}
		if g.Text != "" {
			all = append(all, g)
		}
	}
	return all
}

// merge adds the guidance of rules that have none yet.
func merge(pending, more []session.Guidance) []session.Guidance {
	for _, g := range more {
		same := func(p session.Guidance) bool {
			return p.Rule == g.Rule && p.Strategy == g.Strategy && (p.After == g.After || g.After == "")
		}
		if !slices.ContainsFunc(pending, same) {
			pending = append(slices.Clip(pending), g)
		}
	}
	return pending[max(0, len(pending)-maxPending):]
}

// note counts violations and queues their guidance, up to the limit of attempts for each rule.
func (c *Call) note(s session.Session, violations []engine.Violation, after string, late bool) session.Session {
	s.Violations += len(violations)
	if c.anonymous && after == "" {
		return s // nothing would tell this conversation's next request from another's
	}
	for _, v := range violations {
		owed := guidance([]engine.Violation{v}, after, late)
		if len(owed) > 0 && owed[0].Strategy != policy.Refuse {
			if count(s.Guided, v.Rule) >= *cmp.Or(v.Attempts, &c.guard.Config.Intervention.MaxAttempts) {
				continue
			}
			if !c.anonymous { // unrelated conversations that open alike share a session
				s.Guided = append(slices.Clip(s.Guided), v.Rule)
			}
		}
		s.Pending = merge(s.Pending, owed)
	}
	return s
}

func count(names []string, name string) (n int) {
	for _, other := range names {
		if other == name {
			n++
		}
	}
	return n
}

// guide spends pending guidance on the request. A refusal is spent alone, so the rest still reaches a model.
func (c *Call) guide(ctx context.Context, pending []session.Guidance, o *Outcome) error {
	refuses := func(g session.Guidance) bool { return g.Strategy == policy.Refuse }
	switch i := slices.IndexFunc(pending, refuses); {
	case o.Refusal != nil:
		pending = nil
	case i >= 0:
		o.Refusal = &Blocked{pending[i].Rule, pending[i].Text}
		pending = slices.DeleteFunc(pending, func(g session.Guidance) bool { return !refuses(g) })
	default:
		for _, g := range merge(pending, guidance(o.Violations, "", false)) {
			if o.Missed = o.Missed || g.Missed; !g.Missed {
				c.request.Guide(g.Strategy, g.Text)
				o.Guided = append(o.Guided, cmp.Or(g.Intervention, g.Rule))
			}
		}
	}
	return c.update(ctx, func(s session.Session) session.Session {
		s.Violations += len(o.Violations)
		s.Pending = slices.DeleteFunc(slices.Clone(s.Pending), func(g session.Guidance) bool { return slices.Contains(pending, g) })
		return s
	})
}
