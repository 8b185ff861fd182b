package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// judged is a finding with its verdict: true, trivial or false.
type judged struct {
	rule, file, verdict string
	line                int
}

// covers allows for a finding that a later build places a line or two away.
func (j judged) covers(f audit.Finding) bool {
	return j.rule == f.Rule && j.file == f.File && max(j.line-f.Line, f.Line-j.line) <= 2
}

// verdicts audits the applications of each list in verdicts/, and counts the findings above low by their verdicts.
func (b *bench) verdicts(ctx context.Context) error {
	lists, err := b.names("verdicts/*.tsv")
	if err != nil {
		return err
	}
	header("List", "Applications", "True", "Trivial", "False", "Not judged", "True of those judged", "True ones shown", "Low in 10,000 lines")
	for _, list := range lists {
		trees, err := readVerdicts(b.path("verdicts", list+".tsv"))
		if err != nil {
			return err
		}
		shown, allTrue, low, lines := map[string]int{}, 0, 0, 0
		for _, tree := range slices.Sorted(maps.Keys(trees)) {
			r, _, err := reportOf(ctx, b.audit(b.path("verdicts", tree), b.fresh(), "--offline", "--no-fix", "--only", pythonChecks+",semgrep", "--format", "json"))
			if err != nil {
				return fmt.Errorf("%s: %w", tree, err)
			}
			sure := slices.DeleteFunc(slices.Clone(r.Findings), func(f audit.Finding) bool { return f.Confidence == audit.LowConfidence })
			for _, j := range trees[tree] {
				if slices.ContainsFunc(sure, j.covers) {
					shown[j.verdict]++
				}
				if j.verdict == "true" {
					allTrue++
				}
			}
			for _, f := range sure {
				if !slices.ContainsFunc(trees[tree], func(j judged) bool { return j.covers(f) }) {
					shown[""]++
				}
			}
			low, lines = low+len(r.Findings)-len(sure), lines+pythonLines(b.path("verdicts", tree))
		}
		row(list, len(trees), shown["true"], shown["trivial"], shown["false"], shown[""], percent(shown["true"], shown["true"]+shown["trivial"]+shown["false"]),
			fmt.Sprintf("%d of %d", shown["true"], allTrue), fmt.Sprintf("%.1f", 1e4*float64(low)/float64(max(lines, 1))))
	}
	return nil
}

// readVerdicts reads the columns repository, commit, rule, file, line, verdict and cause, by the folder of each application.
func readVerdicts(list string) (map[string][]judged, error) {
	content, err := os.ReadFile(list)
	if err != nil {
		return nil, err
	}
	trees := map[string][]judged{}
	for i, text := range strings.Split(strings.TrimSpace(string(content)), "\n")[1:] {
		cells := strings.Split(text, "\t")
		if len(cells) != 7 {
			return nil, fmt.Errorf("%s:%d has %d columns, not 7", list, i+2, len(cells))
		}
		line, _ := strconv.Atoi(cells[4])
		tree := strings.Replace(cells[0], "/", "+", 1) + "@" + cells[1]
		trees[tree] = append(trees[tree], judged{cells[2], cells[3], cells[5], line})
	}
	return trees, nil
}

// pythonLines counts the lines of a folder's Python files, but for tests.
func pythonLines(dir string) (lines int) {
	files := os.DirFS(dir)
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		if repo.IsPython(name) && !repo.IsTest(name) {
			content, _ := fs.ReadFile(files, name)
			lines += bytes.Count(content, []byte("\n"))
		}
		return nil
	})
	return lines
}
