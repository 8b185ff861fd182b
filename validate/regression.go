package validate

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/project"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
	"sentinel/internal/ruff"
	"sentinel/validate/witness"
)

// maxTestSize bounds a regression test, which a person is to read.
const maxTestSize = 8 << 10

// finishTests drops the regression tests that may not go into a PR, and has the others pass the repository's lint.
func (v *Validator) finishTests(ctx context.Context, trials []*trial) {
	var kept []*audit.Witnessed
	for _, t := range trials {
		for i := range t.Witnessed {
			w := &t.Witnessed[i]
			if w.Text != "" {
				w.Unkept = v.unfit(ctx, w.Test, w.Text)
			}
			if wanted := v.Project.Config.KeepsTests(); wanted && w.Unkept == "" {
				kept = append(kept, w)
				continue
			} else if wanted {
				noteOnProof(t, "no test is added, since %s", w.Unkept)
			}
			w.Test, w.Text = "", ""
		}
	}
	v.excuseLint(ctx, kept)
}

// unfit says why a test may not be added. Its text comes out of the sandbox, and a PR's branch runs in the repository's CI.
func (v *Validator) unfit(ctx context.Context, file, text string) string {
	if !repo.IsPython(file) || !repo.IsTest(file) || path.Base(file) == "conftest.py" || Protected(file) != "" || !v.Project.Snapshot.Vacant(file) {
		return "it has no place of its own"
	}
	if len(text) > maxTestSize {
		return "it would be too long"
	}
	alone, err := project.New(ctx, repo.FromFiles(map[string]string{"test_it.py": text}), config.Repo{}, "")
	if err != nil || alone.Index.Module("test_it.py") == nil || alone.Index.Module("test_it.py").Err() != nil {
		return "it cannot be checked"
	}
	m := alone.Index.Module("test_it.py")
	for _, statement := range m.Root().Children() {
		for n := range statement.Find(syntax.Identifier, syntax.Attribute, syntax.Exec) {
			if kind, _ := powerOf(m, n); kind != "" && !witness.IsHelper(statement.Text()) {
				return "it would hold " + kind
			}
		}
	}
	return ""
}

// excuseLint names, at the top of each test, the rules of the repository's style that it does not follow.
func (v *Validator) excuseLint(ctx context.Context, tests []*audit.Witnessed) {
	var edits []audit.Edit
	var files []string
	for _, w := range tests {
		if ruff.HasSettings(v.Project.Snapshot, w.Test) {
			edits, files = append(edits, audit.NewFile(w.Test, w.Text)), append(files, w.Test)
		}
	}
	snapshot, err := v.Project.Snapshot.With(edits)
	if err != nil || len(files) == 0 {
		return
	}
	found, _ := ruff.Check(ctx, v.Tools, snapshot, files) // the change's own lint proof says when ruff cannot run
	for _, w := range tests {
		codes := map[string]bool{}
		for _, d := range found {
			if d.File == w.Test {
				codes[d.Code] = true
			}
		}
		var header string
		for line := range slices.Chunk(slices.Sorted(maps.Keys(codes)), 7) {
			header += "# ruff: noqa: " + strings.Join(line, ", ") + "\n"
		}
		w.Text = header + w.Text
	}
}

// AddTests puts each change's regression tests among its edits and into its diff.
func (v *Validator) AddTests(changes []audit.Change) {
	for i := range changes {
		c := &changes[i]
		c.Validation.Witnessed = slices.Clone(c.Validation.Witnessed)
		for j := range c.Validation.Witnessed {
			w := &c.Validation.Witnessed[j]
			edit := audit.NewFile(w.Test, w.Text)
			if diff, err := v.Project.Snapshot.Diff([]audit.Edit{edit}, v.Mask); w.Text != "" && err == nil && c.Validation.Holds() {
				c.Edits, c.Diff = append(slices.Clip(c.Edits), edit), c.Diff+diff
			} else {
				w.Test = ""
			}
			w.Text = ""
		}
	}
}
