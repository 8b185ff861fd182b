package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	differing := 0
	for _, project := range projects {
		dir := b.path("projects", project)
		lines := differences(b.results(ctx, b.against, dir), b.results(ctx, b.sentinel, dir))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if len(lines) > 0 {
			differing++
			fmt.Printf("\n### %s\n\n```diff\n%s\n```\n", project, strings.Join(lines, "\n"))
		}
	}
	fmt.Printf("\n%d of %d projects differ: - is only in the old build, + only in the new.\n", differing, len(projects))
	return nil
}

// results audits offline and runs no tests. It gives the lines that describe each result, by what identifies it.
func (b *bench) results(ctx context.Context, binary, dir string) map[string][]string {
	c := b.audit(dir, b.fresh(), "--offline", "--format", "json", "--patches", b.fresh())
	c.args[0], c.env = binary, append(c.env, "SENTINEL_TEST_ENVIRONMENT="+b.fresh()) // an empty one
	r, _, err := reportOf(ctx, c)
	if err != nil {
		return map[string][]string{"audit": {"the audit failed: " + err.Error()}}
	}
	return describe(r)
}

func describe(r audit.Report) map[string][]string {
	all := map[string][]string{}
	for _, c := range r.Checks {
		if c.Status == audit.Partial || c.Status == audit.Failed {
			all["check "+string(c.Name)] = []string{fmt.Sprintf("check %s is %s: %s", c.Name, c.Status, c.Reason)}
		}
	}
	for _, f := range r.Findings {
		all["finding "+f.File+" "+f.ID] = []string{fmt.Sprintf("finding %s:%d %s (%s): %s", f.File, f.Line, f.Rule, f.Severity, inert.Clip(f.Evidence, 80))}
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
