package validate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sentinel/audit"
	"sentinel/validate/suite"
)

// Examination says how one project's tests run, and what would mend those that fail. Its text is masked.
type Examination struct {
	Root   string
	Checks []audit.Check // the choices, and last the result
	Mends  []suite.Mend
}

// Examine runs each project's tests afresh: all of them, or an even sample of some size.
func (v *Validator) Examine(ctx context.Context, sample int) (all []Examination) {
	for _, root := range slices.Sorted(maps.Keys(v.suites())) {
		if p := v.suites()[root]; p.Runner != suite.None && ctx.Err() == nil {
			all = append(all, v.examine(ctx, p, sample))
		}
	}
	return all
}

func (v *Validator) examine(ctx context.Context, p suite.Project, sample int) Examination {
	e := Examination{Root: p.Root}
	say := func(name string, status audit.Status, text string) {
		e.Checks = append(e.Checks, audit.Check{Name: audit.CheckName(name), Status: status, Reason: v.Mask(text)})
	}
	b := &baseline{files: p.TestFiles, done: map[string]bool{}}
	var err error
	if b.Setup, err = v.runner.Prepare(ctx, p.Suite, v.Project.Snapshot, v.manifests()); err != nil {
		b.Suite, b.cannot = p.Suite, err.Error()
	} else {
		request := v.nextStage(b, nil)
		if request.Purpose = "the tests"; sample > 0 {
			request.Sample, request.Spread = sample, nil
		}
		if b = v.runStage(ctx, b, request); sample == 0 && ctx.Err() == nil {
			v.save(p, b.withoutFailedSteps())
		}
	}
	for _, choice := range b.Choices() {
		say(choice.Name, audit.OK, choice.String())
	}
	for _, note := range slices.Concat(b.Notes, b.Shortfalls, []string{b.Env.Notes}) {
		if note != "" {
			say("note", audit.Partial, note)
		}
	}
	status, result := b.result(sample)
	say("tests", status, result)
	for _, mend := range b.Mends(b.Report) {
		mend.Settings = v.Mask(mend.Settings)
		e.Mends = append(e.Mends, mend)
	}
	return e
}

func (b *baseline) result(sample int) (audit.Status, string) {
	if b.cannot != "" {
		return audit.Failed, "could not run: " + strings.TrimSuffix(b.cannot, b.notes()) // which have lines of their own
	}
	failed := len(b.With(suite.Failed))
	parts := []string{fmt.Sprint(len(b.Passing()), " passed")}
	for _, count := range []struct {
		n    int
		what string
	}{{failed, "failed"}, {len(b.With(suite.Skipped)), "skipped"}, {len(b.With("")), "never ran"}, {b.unreached, "left out by " + cmp.Or(b.Stopped, "the time limit")}} {
		if count.n > 0 {
			parts = append(parts, fmt.Sprint(count.n, " ", count.what))
		}
	}
	text := fmt.Sprintf("%s, in %s", strings.Join(parts, ", "), b.Took.Round(time.Second/10))
	if sample > 0 && b.Collected > len(b.Tests) {
		text += fmt.Sprintf("; drawn evenly from %d", b.Collected)
	}
	if failed+b.unreached+len(b.Problems) > 0 {
		return audit.Partial, text
	}
	return audit.OK, text
}
