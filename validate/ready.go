package validate

import (
	"context"
	"slices"
	"strconv"

	"sentinel/audit"
	"sentinel/internal/memo"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/validate/environment"
	"sentinel/validate/suite"
)

// Ready installs the environment of the project around a file, which need have no tests. It runs none.
// Where the dependencies cannot be installed it gives one without them, in which parts of the code may still load.
func (v *Validator) Ready(ctx context.Context, file string) (suite.Ready, error) {
	p := v.suites().Around(file)
	var was ledger
	if v.ledgerEntry(p).Load(&was, memo.Forever) && was.Origin == v.origin(p) {
		p.Suite, _ = p.Decode(was.Suite) // with what its runs have shown that it needs
	}
	setup, err := v.runner.Prepare(ctx, p.Suite, v.Project.Snapshot, v.manifests())
	if err != nil && ctx.Err() == nil {
		bare, nothing := p.Suite, repo.FromFiles(nil)
		bare.Wants, bare.Services, bare.Steps = environment.Wants{}, nil, nil
		if without, failed := v.runner.Prepare(ctx, bare, nothing, manifest.Read(nothing, nil)); failed == nil {
			ready := v.runner.Ready(without)
			ready.Bare = true
			return ready, nil
		}
	}
	return v.runner.Ready(setup), err
}

// Executing lists passing tests that execute a line. Of a long suite it runs at most the first stage, on those nearest to the line.
// A repeat audit, which knows more of the suite, gets the same answer, and so has no new witness to seek.
func (v *Validator) Executing(ctx context.Context, file string, line int) []suite.Test {
	p, ok := v.suites().For(file)
	m := v.Project.Index.Module(file)
	if !ok || m == nil || m.Err() != nil {
		return nil
	}
	var kept struct{ Tests []suite.Test }
	entry := memo.In(v.Project.CacheDir, "test-runs", "executing", v.origin(p), v.Project.Snapshot.Digest(), file, strconv.Itoa(line))
	if entry.Load(&kept, memo.Forever) {
		return kept.Tests
	}
	b := v.baseline(ctx, p)
	if b.stages == 0 {
		b = v.extend(ctx, p, []place{{file, []audit.Span{m.Tree().LineSpan(line)}}})
	}
	if kept.Tests, _ = b.Executing(file, func(l int) bool { return l == line }); b.cannot == "" && ctx.Err() == nil {
		entry.Save(kept)
	}
	return kept.Tests
}

// Remedied gives an environment adjusted for what Python complained of in it, if anything may help.
func (v *Validator) Remedied(ctx context.Context, ready suite.Ready, complaints []string) (suite.Ready, bool) {
	adjusted, ok := ready.Remedy(ctx, suite.Report{Problems: complaints, Started: true})
	if !ok || adjusted.Runner != ready.Runner || !slices.Equal(adjusted.Args, ready.Args) { // another test command loads nothing more
		return ready, false
	}
	setup, err := v.runner.Prepare(ctx, adjusted, v.Project.Snapshot, v.manifests())
	return v.runner.Ready(setup), err == nil
}
