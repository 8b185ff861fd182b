package validate

import (
	"context"
	"fmt"
	"slices"

	"sentinel/audit"
	"sentinel/internal/project"
)

// checkCleared runs the detectors again on each change's files.
func (v *Validator) checkCleared(ctx context.Context, trials []*trial) {
	for _, t := range trials {
		if ctx.Err() != nil {
			return
		}
		if how := v.evasion(t); how != "" {
			t.record(proofCleared, refused("the change %s", how))
		}
	}
	trials = standing(trials)
	verdicts := map[*trial]*[]verdict{}
	for _, t := range trials {
		verdicts[t] = &[]verdict{v.beforeDetection(t)}
	}
	for _, detector := range v.Detectors {
		concerned := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return !t.concerns(detector.Name()) })
		v.redetect(ctx, detector, concerned, func(t *trial, before, after audit.Detection) {
			*verdicts[t] = append(*verdicts[t], v.compare(t, detector.Name(), before, after))
		})
	}
	for _, t := range trials {
		result := worst(*verdicts[t])
		if len(t.behind) > 0 && !result.failed() {
			result.detail += "; the same input also reaches " + listed(t.behind) + ", which the change leaves"
		}
		t.record(proofCleared, result)
	}
}

// beforeDetection is the verdict if no detector objects.
func (v *Validator) beforeDetection(t *trial) verdict {
	result := passed("a second look no longer finds it")
	if len(t.findings) > 1 {
		result = passed("a second look finds none of the %d findings", len(t.findings))
	}
	for _, f := range t.findings {
		if f.ByModel {
			result = unproven("only a model can see this finding, so no tool could confirm that it is gone")
		} else if !slices.ContainsFunc(v.Detectors, func(d project.Detector) bool { return d.Name() == f.Check }) {
			return refused("the %s check is not at hand to confirm the fix", f.Check)
		}
	}
	return result
}

// concerns reports whether a check must see the change: it raised one of its
// findings, or it runs in this process and the change could give it a new one.
func (t *trial) concerns(check audit.CheckName) bool {
	return len(t.raisedBy(check)) > 0 || check == audit.CheckSecrets && !t.trusted() ||
		check == audit.CheckFlow && len(t.pythonFiles()) > 0 && (!t.trusted() || len(t.raisedBy(audit.CheckQuality)) < len(t.findings))
}

func (t *trial) raisedBy(check audit.CheckName) []audit.Finding {
	return slices.DeleteFunc(slices.Clone(t.findings), func(f audit.Finding) bool { return f.ByModel || f.Check != check })
}

// redetect reports, for each trial, what a detector finds without and with its
// change. Flow crosses files, so it sees each change alone.
func (v *Validator) redetect(ctx context.Context, detector project.Detector, trials []*trial, report func(t *trial, before, after audit.Detection)) {
	if len(trials) == 0 {
		return
	}
	before := make(chan audit.Detection, 1)
	go func() { before <- detector.Detect(ctx, v.Project.Focused(round(trials).focus())) }()
	batches := rounds(trials)
	if detector.Name() == audit.CheckFlow {
		batches = slices.Collect(slices.Chunk(round(trials), 1))
	}
	each(batches, func(r round) {
		if ctx.Err() != nil {
			return
		}
		after := audit.Detection{Check: audit.Check{Status: audit.Failed}}
		if patched, err := v.overlay(ctx, r); err == nil {
			after = detector.Detect(ctx, patched.Focused(r.focus()))
		}
		base := <-before
		before <- base
		for _, t := range r {
			report(t, base, after)
		}
	})
}

func (v *Validator) overlay(ctx context.Context, r round) (*project.Project, error) {
	if len(r) == 1 {
		return r[0].patched, nil
	}
	return v.Project.With(ctx, r.edits())
}

// compare takes the change's own findings from those before it, and holds what
// is found after it against the rest, as multisets of keys.
func (v *Validator) compare(t *trial, check audit.CheckName, before, after audit.Detection) verdict {
	focus, expected, ownKeys, ownRules := t.focus(), pool{}, map[string]bool{}, map[string]bool{}
	for _, f := range before.Findings {
		if slices.Contains(focus, f.File) {
			expected[ruleOf(f)] = append(expected[ruleOf(f)], pooled{f.Key(), f.Line})
		}
	}
	for _, f := range t.raisedBy(check) {
		if ownKeys[f.Key()], ownRules[f.Rule] = true, true; !after.Check.Covers(f.File) {
			return refused("the %s check could not look at %s again: %s", check, f.File, after.Check.Reason)
		}
		// The reported finding is masked, and so may have another key.
		if !expected.takeKey(f) && !expected.take(f, func(p pooled) bool { return p.line == f.Line }) {
			return refused("the %s check does not see the finding without the change, so it cannot confirm the fix", check)
		}
	}
	for _, f := range before.Findings { // if the change happens to end a habit's first site, the next is reported, and is not new
		for _, site := range f.Facts.Repeats {
			if slices.Contains(focus, f.File) && !ownRules[f.Rule] {
				v.Project.Place(&f, f.File, site)
				expected[ruleOf(f)] = append(expected[ruleOf(f)], pooled{line: f.Line})
			}
		}
	}
	for _, f := range slices.DeleteFunc(slices.Clone(after.Findings), func(f audit.Finding) bool { return !slices.Contains(focus, f.File) || expected.takeKey(f) }) {
		switch on, set := v.Project.Config.Rules[f.Rule]; {
		case !ownKeys[f.Key()] && t.change.Author != audit.ByBump && expected.take(f, func(pooled) bool { return true }): // a neighbour whose text has changed
		case !ownKeys[f.Key()] && ownRules[f.Rule] && v.wasBehind(t, f):
			t.behind = append(t.behind, fmt.Sprintf("%s:%d", f.File, f.Line))
		case ownKeys[f.Key()] || ownRules[f.Rule] && t.change.Author != audit.ByBump:
			return refused("the finding is still there after the change: %s at %s:%d", f.Rule, f.File, f.Line)
		case on || !set:
			t.appeared = append(t.appeared, fmt.Sprintf("%s:%d %s %s", f.File, f.Line, f.Rule, f.Title))
		}
	}
	return passed("")
}

// wasBehind reports whether a finding that shows only after a change was there before it, behind the one that is mended:
// of the sinks of one input, only the first is reported. That is so if a codemod, which removes no check, edits no function on its path.
func (v *Validator) wasBehind(t *trial, f audit.Finding) bool {
	edited := functionsIn(v.Project, t.change.Edits)
	return t.trusted() && len(f.Path) > 0 && !slices.ContainsFunc(functionsAlong(t.patched, f), func(name string) bool { return slices.Contains(edited, name) }) &&
		!slices.ContainsFunc(t.findings, func(own audit.Finding) bool { return own.File == f.File && own.Symbol == f.Symbol })
}

// pool holds findings by their rule and symbol.
type pool map[ruleIn][]pooled

type ruleIn struct{ rule, file, symbol string }

type pooled struct {
	key  string
	line int
}

func ruleOf(f audit.Finding) ruleIn { return ruleIn{f.Rule, f.File, f.Symbol} }

// take removes one finding of f's rule and symbol that passes a test, and reports whether there was one.
func (p pool) take(f audit.Finding, same func(pooled) bool) bool {
	held := p[ruleOf(f)]
	i := slices.IndexFunc(held, same)
	if i >= 0 {
		held[i] = held[0]
		p[ruleOf(f)] = held[1:]
	}
	return i >= 0
}

func (p pool) takeKey(f audit.Finding) bool {
	key := f.Key()
	return p.take(f, func(other pooled) bool { return other.key == key })
}
