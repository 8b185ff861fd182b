package graph

import (
	"context"
	"slices"
	"sync"
	"time"

	"sentinel/analysts/quality"
	"sentinel/analysts/security"
	"sentinel/analysts/security/dependencies"
	"sentinel/analysts/security/secrets"
	"sentinel/analysts/security/semgrep"
	"sentinel/analysts/tests"
	"sentinel/audit"
	"sentinel/internal/project"
)

// chooseDetectors lists each analyst's detectors. Where two see one weakness, the earlier one's finding stands.
func (r *run) chooseDetectors() {
	patterns := semgrep.New(r.Tools, r.Settings)
	r.pattern = func(ctx context.Context, pattern string) ([]audit.Read, error) {
		return patterns.Search(ctx, r.project, pattern)
	}
	r.detectors = map[audit.Analyst][]project.Detector{
		audit.Security: {security.Flow(), secrets.New(r.masker), patterns, dependencies.New(r.Tools, r.Settings)},
		audit.Quality:  {quality.New(r.Tools)},
		audit.Tests:    {tests.Detector{}},
	}
	for analyst, detectors := range r.detectors {
		r.detectors[analyst] = slices.DeleteFunc(detectors, func(d project.Detector) bool { return !r.wants(d.Name()) })
	}
}

// checksOf lists the checks that an analyst answers for.
func checksOf(analyst audit.Analyst) []audit.CheckName {
	if analyst == audit.Security {
		return []audit.CheckName{audit.CheckFlow, audit.CheckSecrets, audit.CheckSemgrep, audit.CheckDependencies}
	}
	return []audit.CheckName{audit.CheckName(analyst)}
}

// detect runs an analyst's detectors side by side, and returns every finding with its ID.
func (r *run) detect(ctx context.Context, analyst audit.Analyst, p *project.Project) Analysed {
	detectors := r.detectors[analyst]
	results := make([]audit.Detection, len(detectors))
	var group sync.WaitGroup
	for i, d := range detectors {
		group.Go(func() {
			started := time.Now()
			results[i] = r.detectWith(ctx, d, r.focus(d, p))
			if check := results[i].Check; p == r.project {
				audit.Emit(ctx, audit.Event{Kind: audit.CheckEnded, Name: string(check.Name), Status: check.Status, Text: check.Reason, Took: time.Since(started)})
			}
		})
	}
	group.Wait()
	var all Analysed
	for _, name := range checksOf(analyst) {
		if !r.wants(name) {
			all.Checks = append(all.Checks, audit.Check{Name: name, Status: audit.Skipped, Reason: "not asked for"})
			continue
		}
		result := results[0]
		results = results[1:]
		all.Checks = append(all.Checks, result.Check)
		all.Dependencies = append(all.Dependencies, result.Dependencies...)
		all.Findings = append(all.Findings, result.Findings...)
	}
	if p == r.project {
		r.learnSecrets(all.Findings)
	}
	r.maskSubjects(all.Findings)
	audit.Identify(all.Findings)
	return all
}

// detectWith turns a detector's panic, or an end that came before its own, into a failed check.
func (r *run) detectWith(ctx context.Context, d project.Detector, p *project.Project) (result audit.Detection) {
	var err error
	defer func() {
		if err == nil && ctx.Err() != nil && result.Check.Status != audit.OK {
			err = context.Cause(ctx)
		}
		if err != nil {
			result.Check = audit.Check{Name: d.Name(), Status: audit.Failed, Reason: reasonFor(err)}
		}
	}()
	defer recoverTo(&err)
	return d.Detect(ctx, p)
}

// rechecker is a detector whose findings have the keys that the audit gave them.
type rechecker struct {
	project.Detector
	run *run
}

func (d rechecker) Detect(ctx context.Context, p *project.Project) audit.Detection {
	result := d.run.detectWith(ctx, d.Detector, p)
	d.run.maskSubjects(result.Findings)
	return result
}
