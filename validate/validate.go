// Package validate decides what is proved about a change: that it keeps to its
// finding's files, compiles, clears the finding without silencing it, and adds no
// lint finding or failing test. It works on overlays and scratch copies, runs a
// repository's code only in the sandbox, and keeps only caches.
package validate

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/memo"
	"sentinel/internal/project"
	"sentinel/internal/python/manifest"
	"sentinel/internal/sandbox"
	"sentinel/internal/toolchain"
	"sentinel/validate/environment"
	"sentinel/validate/suite"
	"sentinel/validate/witness"
)

// Options are what a Validator works with.
type Options struct {
	Project   *project.Project
	Tools     *toolchain.Tools
	Detectors []project.Detector // each that raised a finding to be fixed
	Settings  config.Validation
	// Mask hides secrets in what tools and tests say, before that is cut short or cached.
	Mask func(string) string
}

// Validator checks changes to one project. It starts nothing until it is used,
// and is safe for concurrent use.
type Validator struct {
	Options
	manifests  func() *manifest.Set
	suites     func() suite.Suites
	importedBy func() map[string][]string
	builder    *environment.Builder
	runner     *suite.Runner
	baselines  baselines
	witnesses  *witness.Witnesses
	announced  sync.Map // the changes that were said to be proven, by their snapshot's digest
	temporary  string   // holds environments when there is no cache folder
}

// New returns a Validator, which must be closed. The program must have called sandbox.Main.
func New(o Options) *Validator {
	if o.Mask == nil {
		o.Mask = func(text string) string { return text }
	}
	v := &Validator{Options: o}
	v.manifests = sync.OnceValue(func() *manifest.Set { return manifest.Read(o.Project.Snapshot, nil) })
	v.suites = sync.OnceValue(func() suite.Suites { return suite.Discover(o.Project.Snapshot, v.manifests(), o.Project.Config) })
	v.importedBy = sync.OnceValue(func() map[string][]string { return importGraph(o.Project.Index) })
	if o.Project.CacheDir == "" {
		v.temporary, _ = sandbox.NewScratch() // a failure shows when an environment is built
	}
	cache, _ := filepath.Abs(cmp.Or(o.Project.CacheDir, v.temporary, os.DevNull))
	v.builder = &environment.Builder{
		Tools: o.Tools, Sandbox: &sandbox.Sandbox{Unconfined: o.Settings.UnsandboxedTests}, Ready: o.Settings.TestEnvironment,
		Dir: filepath.Join(cache, "environments"), Cache: o.Project.CacheDir,
		Limits: sandbox.Limits{Time: cmp.Or(o.Settings.TestTimeout, config.Default().TestTimeout), Memory: int64(o.Settings.TestMemoryMB) << 20},
	}
	v.runner = suite.NewRunner(v.builder, o.Project.CacheDir, o.Mask)
	v.witnesses = witness.New(witness.Options{Project: o.Project, Environments: v, Mask: o.Mask, Budget: o.Settings.WitnessTime})
	return v
}

// cacheLife is how long a test result or an unused environment is kept. Each commit and each bump leaves some.
const cacheLife = 14 * 24 * time.Hour

// Close deletes the scratch copies and old results, once every call has returned.
func (v *Validator) Close() {
	if v.Project.CacheDir != "" {
		for _, kind := range []string{"environments", "builds", "baselines", "test-runs", witness.CacheKind} {
			memo.Sweep(filepath.Join(v.Project.CacheDir, kind), cacheLife)
		}
	}
	_ = v.runner.Close() // they are in the system's temporary folder
	_ = os.RemoveAll(v.temporary)
}

// Try checks one change alone. findings must hold those that the change names.
func (v *Validator) Try(ctx context.Context, change audit.Change, findings []audit.Finding) audit.Validation {
	return v.TryAll(ctx, []audit.Change{change}, findings)[0]
}

// TryAll checks each change alone, but starts each tool once for many of them.
// When ctx ends before any test could begin, every change is refused. After that,
// each keeps what was shown of it: one whose tests had not run is unproven.
func (v *Validator) TryAll(ctx context.Context, changes []audit.Change, findings []audit.Finding) []audit.Validation {
	trials := newTrials(changes, findings)
	each(trials, func(t *trial) { v.checkScope(ctx, t) })
	v.checkCompiles(ctx, standing(trials))
	v.checkCleared(ctx, standing(trials))
	v.checkLint(ctx, standing(trials))
	checked := ctx.Err() == nil
	v.checkWitnesses(ctx, standing(trials))
	v.checkOffered(ctx, standing(trials))
	v.checkAllTests(ctx, standing(trials))
	results := make([]audit.Validation, len(trials))
	for i, t := range trials {
		t.creditWitness()
		if results[i] = t.Validation; !checked {
			results[i] = interrupted()
		}
	}
	return results
}

func interrupted() audit.Validation {
	return audit.Validation{Result: audit.Refused, Reason: "Validation was stopped before it ended.", Proofs: []audit.Proof{}}
}
