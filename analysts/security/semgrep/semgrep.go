// Package semgrep runs semgrep with our own rules for what the flow engine does
// not read, the operator's rules and the repository's. semgrep works on a copy
// of the files, and a repository's rules can only match: never fetch or run.
package semgrep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/project"
	"sentinel/internal/toolchain"
)

// Detector is the semgrep check.
type Detector struct {
	tools    *toolchain.Tools
	settings config.Settings
}

// New returns the detector.
func New(tools *toolchain.Tools, settings config.Settings) *Detector {
	return &Detector{tools, settings}
}

// Name implements project.Detector.
func (*Detector) Name() audit.CheckName { return audit.CheckSemgrep }

// Detect implements project.Detector. Each source of rules has a run of its own,
// so that a broken rule in one does not silence the others.
func (d *Detector) Detect(ctx context.Context, p *project.Project) audit.Detection {
	sources := d.sources(p)
	results, failures := make([]result, len(sources)), make([]error, len(sources))
	var group sync.WaitGroup
	for i, s := range sources {
		group.Go(func() { results[i], failures[i] = d.scan(ctx, p, s) })
	}
	group.Wait()
	var findings []audit.Finding
	var problems, skipped []string
	unread := map[string]string{}
	for i, s := range sources {
		findings = append(findings, report(p, results[i].matches)...)
		maps.Copy(unread, results[i].unread)
		problems = append(problems, s.problems...)
		for _, problem := range results[i].problems {
			problems = append(problems, s.name+": "+problem)
		}
		if err := failures[i]; errors.Is(err, errOffline) || errors.Is(err, toolchain.ErrNotInstalled) {
			skipped = append(skipped, fmt.Sprintf("%s: %v", s.name, err))
		} else if err != nil {
			problems = append(problems, fmt.Sprintf("%s: %v", s.name, err))
		}
	}
	check := audit.Checked(d.Name(), unread)
	switch {
	case len(problems) > 0 && !slices.Contains(failures, nil):
		check = audit.Check{Name: d.Name(), Status: audit.Failed, Reason: strings.Join(problems, "; ")}
	case len(problems) > 0:
		check = audit.Check{Name: d.Name(), Status: audit.Partial, Reason: strings.TrimSuffix(strings.Join(append(problems, check.Reason), "; "), "; ")}
	case len(skipped) > 0 && check.Status == audit.OK:
		check = audit.Check{Name: d.Name(), Status: audit.Skipped, Reason: strings.Join(skipped, "; ")}
	case len(skipped) > 0:
		check.Unread = nil // it vouches for no file
	}
	return audit.Detection{Check: check, Findings: distinct(findings)}
}

// Search runs one pattern over the Python files in scope, and gives the lines of each match.
func (d *Detector) Search(ctx context.Context, p *project.Project, pattern string) ([]audit.Read, error) {
	s := source{name: "the pattern", rules: []rule{{
		"id": "search", "languages": []any{"python"}, "severity": "INFO", "message": "match", "pattern": pattern,
	}}}
	found, err := d.run(ctx, p.Snapshot, s, s.targets(p.Files))
	if err == nil && len(found.problems) > 0 {
		err = errors.New(found.problems[0])
	}
	if err != nil {
		return nil, fmt.Errorf("semgrep: %w", err)
	}
	var places []audit.Read
	for _, m := range found.matches {
		var f audit.Finding
		p.Place(&f, m.File, m.Span)
		places = append(places, audit.Read{File: f.File, First: f.Line, Last: f.EndLine})
	}
	return places, nil
}
