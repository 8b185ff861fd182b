package graph

import (
	"context"
	"fmt"
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// known gives the IDs of the findings that the revision Job.Since already had.
func (r *run) known(ctx context.Context, analyst audit.Analyst, findings []audit.Finding) (map[string]bool, error) {
	if r.earlier == nil || len(findings) == 0 {
		return nil, nil
	}
	before := r.detect(ctx, analyst, r.earlier)
	for _, check := range before.Checks {
		if check.Status == audit.Failed {
			return nil, fmt.Errorf("could not tell which findings are new, since %s failed at %s: %s", check.Name, r.Since, check.Reason)
		}
	}
	return match(before.Findings, findings), nil
}

// match pairs findings with earlier ones by ID, and then those left over with
// earlier ones that vanished from elsewhere: the same line of code, moved or renamed.
// A finding that stands for more sites than it did is new.
func match(before, now []audit.Finding) map[string]bool {
	sites, known := map[string]int{}, map[string]bool{}
	for _, f := range now {
		sites[f.ID] = 1 + len(f.Facts.Repeats)
	}
	code := func(f audit.Finding) string { return f.Rule + "\x00" + f.Subject + "\x00" + f.Evidence }
	vanished := map[string]int{}
	for _, f := range before {
		if known[f.ID] = sites[f.ID] <= 1+len(f.Facts.Repeats); sites[f.ID] == 0 {
			vanished[code(f)]++
		}
	}
	for _, f := range now {
		if !known[f.ID] && vanished[code(f)] > 0 {
			vanished[code(f)]--
			known[f.ID] = true
		}
	}
	return known
}

// existed reports whether the code that a model's finding quotes was there at Job.Since.
func (r *run) existed(f audit.Finding) bool {
	if r.earlier == nil {
		return false
	}
	content, err := r.earlier.Snapshot.Read(f.File)
	fold := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	return err == nil && strings.Contains(fold(r.masker.Mask(repo.Text(content))), fold(r.symbolText(f)))
}

// symbolText is the whole definition around a finding, since what a model finds is often something missing from it.
func (r *run) symbolText(f audit.Finding) string {
	if module := r.project.Index.Module(f.File); module != nil {
		if symbol := module.Symbol(f.Symbol); symbol != nil {
			return r.masker.Mask(symbol.Whole().Text())
		}
	}
	return f.Evidence
}
