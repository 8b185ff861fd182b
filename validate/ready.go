package validate

import (
	"cmp"
	"context"

	"sentinel/validate/suite"
)

// Ready installs the environment of the project around a file, which need have no tests. It runs none.
func (v *Validator) Ready(ctx context.Context, file string) (suite.Ready, error) {
	s, ok := v.suites().For(file)
	if !ok {
		project, _ := v.manifests().ProjectOf(file)
		root := cmp.Or(project.Root, ".")
		s = suite.Suite{Root: root, Dir: root}
	}
	setup, err := v.runner.Prepare(ctx, s, v.Project.Snapshot, v.manifests())
	return v.runner.Ready(setup), err
}

// Executing lists passing tests that execute a line. Of a long suite it runs only those nearest to the file.
func (v *Validator) Executing(ctx context.Context, file string, line int) []suite.Test {
	s, ok := v.suites().For(file)
	if !ok {
		return nil
	}
	tests, _ := v.baseline(ctx, s).Executing(file, func(l int) bool { return l == line })
	return tests
}
