package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// diff prints, for each project, the checks, findings and patches that only one of two builds has.
func (b *bench) diff(ctx context.Context) error {
	if b.against == "" {
		return errors.New("give -against, the older binary")
	}
	projects, err := b.names("projects/*")
	if err != nil {
		return err
	}
	differing, all := 0, fates{}
	for _, project := range projects {
		dir := b.path("projects", project)
		old, now := b.results(ctx, b.against, dir), b.results(ctx, b.sentinel, dir)
		lines := append(differences(describe(old), describe(now)), all.add(old, now)...)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if len(lines) > 0 {
			differing++
			fmt.Printf("\n### %s\n\n```diff\n%s\n```\n", project, strings.Join(lines, "\n"))
		}
	}
	fmt.Printf("\n%d of %d projects differ: - is only in the old build, + only in the new.\n", differing, len(projects))
	header("What became of it", "Count")
	for _, fate := range slices.Sorted(maps.Keys(all)) {
		row(fate, all[fate])
	}
	return nil
}

// diffLimit ends an audit by a build that has a cliff.
const diffLimit = 2 * time.Minute

// results audits offline and runs no tests. An audit that fails gives a report of one failed check.
func (b *bench) results(ctx context.Context, binary, dir string) audit.Report {
	ctx, cancel := context.WithTimeout(ctx, diffLimit)
	defer cancel()
	c := b.audit(dir, b.fresh(), "--offline", "--format", "json", "--patches", b.fresh())
	c.args[0], c.env = binary, append(c.env, "SENTINEL_TEST_ENVIRONMENT="+b.fresh()) // an empty one
	r, _, err := reportOf(ctx, c)
	if err != nil {
		return audit.Report{Checks: []audit.Check{{Name: "audit", Status: audit.Failed, Reason: err.Error()}}}
	}
	return r
}

// fates counts findings and fixes by what became of them.
type fates map[string]int

// add counts one project's. It returns a line for each finding whose ID has changed, and for each that is left without its fix.
func (all fates) add(old, now audit.Report) (lines []string) {
	byID := func(r audit.Report, id string) int {
		return slices.IndexFunc(r.Findings, func(f audit.Finding) bool { return f.ID == id })
	}
	isFixed := func(r audit.Report, id string) bool {
		return slices.ContainsFunc(r.Changes, func(c audit.Change) bool { return slices.Contains(c.Findings, id) })
	}
	for _, f := range old.Findings {
		i, place := byID(now, f.ID), fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Rule)
		switch {
		case i >= 0:
			all["old finding keeps its ID"]++
		case slices.ContainsFunc(now.Findings, func(g audit.Finding) bool {
			return g.File == f.File && g.Line == f.Line && g.Rule == f.Rule && byID(old, g.ID) < 0
		}):
			all["old finding has another ID"]++
			lines = append(lines, inert.Line("! another ID for "+place))
		default:
			all["old finding is gone"]++
		}
		if i >= 0 && isFixed(old, f.ID) && !isFixed(now, f.ID) {
			all["old finding has lost its fix"]++
			lines = append(lines, inert.Line("! no fix for "+place+": "+now.Findings[i].Outcome))
		}
	}
	for _, f := range now.Findings {
		if byID(old, f.ID) < 0 {
			all[fmt.Sprintf("new finding of %s confidence", f.Confidence)]++
		}
	}
	return lines
}

// describe gives the lines that describe each result, by what identifies it.
func describe(r audit.Report) map[string][]string {
	all := map[string][]string{}
	for _, c := range r.Checks {
		if c.Status == audit.Partial || c.Status == audit.Failed {
			all["check "+string(c.Name)] = []string{fmt.Sprintf("check %s is %s: %s", c.Name, c.Status, c.Reason)}
		}
	}
	for _, f := range r.Findings {
		grade := string(f.Severity)
		if f.Confidence == audit.LowConfidence {
			grade += ", low confidence"
		}
		all["finding "+f.File+" "+f.ID] = []string{fmt.Sprintf("finding %s:%d %s (%s): %s", f.File, f.Line, f.Rule, grade, inert.Clip(f.Evidence, 80))}
	}
	for _, c := range r.Changes {
		lines := []string{fmt.Sprintf("patch %q (%s)", c.Title, c.Validation.Result)}
		for line := range strings.Lines(c.Diff) {
			if (line[0] == '+' || line[0] == '-') && !strings.HasPrefix(line, "--- ") {
				lines = append(lines, "| "+line)
			}
		}
		all["patch "+c.ID] = lines
	}
	return all
}

func differences(old, now map[string][]string) (lines []string) {
	keys := slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))))
	for _, key := range slices.Compact(keys) {
		if slices.Equal(old[key], now[key]) {
			continue
		}
		for _, line := range old[key] {
			lines = append(lines, "- "+inert.Line(line))
		}
		for _, line := range now[key] {
			lines = append(lines, "+ "+inert.Line(line))
		}
	}
	return lines
}

func reportOf(ctx context.Context, c command) (audit.Report, outcome, error) {
	var r audit.Report
	o, err := c.run(ctx)
	if err != nil {
		return r, o, err
	}
	err = json.Unmarshal(o.stdout, &r)
	return r, o, err
}
