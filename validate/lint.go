package validate

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"sentinel/internal/repo"
	"sentinel/internal/ruff"
)

// checkLint compares what ruff says of the edited files before and after each change.
func (v *Validator) checkLint(ctx context.Context, trials []*trial) {
	before := sync.OnceValues(func() ([]ruff.Diagnostic, error) { return v.lint(ctx, v.Project.Snapshot, trials) })
	each(rounds(trials), func(r round) {
		patched, err := v.Project.Snapshot.With(r.edits())
		var old, now []ruff.Diagnostic
		if err == nil {
			now, err = v.lint(ctx, patched, r)
		}
		if err == nil {
			old, err = before()
		}
		for _, t := range r {
			fresh := append(v.newLint(t.files(), old, now), t.appeared...)
			switch {
			case len(fresh) > 0:
				t.record(proofLint, regressed("%s: %s", counted(len(fresh), "new lint finding"), listed(fresh)))
			case len(t.pythonFiles()) == 0:
			case err != nil:
				t.record(proofLint, unproven("could not check for new lint findings: %s", v.Mask(err.Error())))
			default:
				t.record(proofLint, passed("ruff finds nothing new"))
			}
		}
	})
}

// lint applies the repository's own settings, and always looks for undefined
// names. Where it has none, it has chosen no style, and only faults count.
func (v *Validator) lint(ctx context.Context, snapshot *repo.Snapshot, trials []*trial) ([]ruff.Diagnostic, error) {
	byFlag := map[string][]string{}
	for _, t := range trials {
		for _, file := range t.pythonFiles() {
			flag := "--select=F,E9"
			if ruff.HasSettings(v.Project.Snapshot, file) {
				flag = "--extend-select=F821"
			}
			byFlag[flag] = append(byFlag[flag], file)
		}
	}
	var all []ruff.Diagnostic
	for flag, files := range byFlag {
		found, err := ruff.Check(ctx, v.Tools, snapshot, files, flag)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// starredName is ruff's remark on each use of a name that a star import may bring. A name already in use is known to be there.
const starredName = "F405"

// newLint compares as multisets, without positions and the numbers that a message has of them.
func (v *Validator) newLint(files []string, before, after []ruff.Diagnostic) (fresh []string) {
	numbers := regexp.MustCompile(`\b\d+\b`)
	key := func(d ruff.Diagnostic) string {
		return d.File + " " + d.Code + " " + numbers.ReplaceAllString(d.Message, "")
	}
	known := map[string]int{}
	for _, d := range before {
		if slices.Contains(files, d.File) {
			known[key(d)]++
		}
	}
	for _, d := range after {
		if slices.Contains(files, d.File) {
			if d.Code == starredName && known[key(d)] > 0 {
				continue
			}
			if known[key(d)]--; known[key(d)] < 0 {
				fresh = append(fresh, fmt.Sprintf("%s:%d %s %s", d.File, d.Start.Row, d.Code, v.Mask(d.Message)))
			}
		}
	}
	return fresh
}
