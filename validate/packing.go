package validate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sentinel/internal/memo"
	"sentinel/validate/suite"
)

// pack is some changes that share no file and no test. Each test then executes
// only its own change, so one run shows what a run for each would, and the suite
// starts up once. Where a test does not pass, its change is run alone after all.
type pack struct {
	trials      round
	comparisons []comparison
	weight      time.Duration   // negative for a long suite
	keys        map[string]bool // of its tests; nil when nothing may join
}

// runPacks runs the longest packs first, so that the cores finish together. Of a
// long suite it runs the shortest first, so that the first proofs come soon.
func (v *Validator) runPacks(ctx context.Context, trials []*trial) {
	var packs []*pack
	for _, t := range trials {
		own := packOf(t)
		if i := slices.IndexFunc(packs, own.fits); i >= 0 {
			packs[i].join(own)
		} else {
			packs = append(packs, own)
		}
	}
	slices.SortStableFunc(packs, func(a, b *pack) int { return cmp.Compare(b.weight, a.weight) })
	each(packs, func(p *pack) {
		p.run(ctx)
		for _, t := range p.trials {
			v.checkTests(ctx, t)
		}
	})
}

func packOf(t *trial) *pack {
	p := &pack{trials: round{t}}
	for _, plan := range t.plans {
		weight := suite.Duration(plan.expected()) + time.Duration(len(plan.expected()))*time.Millisecond
		if plan.base.long() {
			weight = -weight
		}
		p.weight += weight
	}
	if len(t.plans) == 1 && t.change.Bump == nil && len(t.plans[0].only) > 0 && !t.plans[0].entry().Load(new(outcome), memo.Forever) {
		p.comparisons, p.keys = []comparison{t.plans[0].comparison}, map[string]bool{}
		for _, test := range t.plans[0].only {
			p.keys[test.Key] = true
		}
	}
	return p
}

func (p *pack) fits(other *pack) bool {
	if p.keys == nil || other.keys == nil || p.comparisons[0].base != other.comparisons[0].base || p.weight+other.weight < -quick/2 {
		return false
	}
	files := other.trials.focus()
	return !slices.ContainsFunc(p.trials.focus(), func(file string) bool { return slices.Contains(files, file) }) &&
		!slices.ContainsFunc(p.comparisons[0].only, func(test suite.Test) bool { return other.keys[test.Key] })
}

func (p *pack) join(other *pack) {
	p.trials, p.comparisons, p.weight = append(p.trials, other.trials...), append(p.comparisons, other.comparisons...), p.weight+other.weight
	for key := range other.keys {
		p.keys[key] = true
	}
}

// run settles the outcome of each change whose tests all pass.
func (p *pack) run(ctx context.Context) {
	if len(p.trials) < 2 {
		return
	}
	joint := p.comparisons[0]
	var err error
	if joint.patched, err = joint.v.Project.Snapshot.With(p.trials.edits()); err != nil {
		return
	}
	report, _ := joint.with(ctx, slices.DeleteFunc(joint.base.Passing(), func(test suite.Test) bool { return !p.keys[test.Key] }))
	for i, c := range p.comparisons {
		if len(passing(c.only, report)) == len(c.only) {
			known := outcome{Passed: len(c.only), Notes: c.base.notes()}
			p.trials[i].plans[0].known = &known
			c.entry().Save(known)
			c.remember(c.only)
		}
	}
}
