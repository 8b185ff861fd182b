package suite

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
)

// maxAnswer bounds what a script may hand back.
const maxAnswer = 16 << 20

// Ready is a project's environment, in which any Python can be run as its tests are. It is safe for concurrent use.
type Ready struct {
	Setup
	Bare   bool // it lacks the project's dependencies, which could not be installed
	runner *Runner
}

// Ready lets scripts run in a suite's setting.
func (r *Runner) Ready(s Setup) Ready { return Ready{Setup: s, runner: r} }

// Script is one run of Python.
type Script struct {
	Snapshot *repo.Snapshot
	Files    map[string]string // to add to the copy, by path within the repository
	Args     []string          // for Python, which starts in the suite's Dir
	Vars     []string          // as NAME=value, over the suite's own
	Time     time.Duration     // by default, and at most, the operator's limit
}

// Output is how a script ended. All of it is untrusted, and none is masked.
type Output struct {
	sandbox.Result
	Answer []byte // what it wrote to the file that $SENTINEL_ANSWER names
	Root   string // where the repository's copy lay
}

// Run runs a script in the sandbox, on a fresh copy, after the suite's services and set-up steps.
// An error means that it could not be started.
func (r Ready) Run(ctx context.Context, script Script) (Output, error) {
	w, err := r.runner.take(ctx, r.runner.scripts)
	if err != nil {
		return Output{}, err
	}
	defer r.runner.give(w, r.runner.scripts)
	if err := w.prepare(ctx, script.Snapshot, r.extra); err != nil {
		return Output{}, err
	}
	root := filepath.Join(w.dir, "repo")
	if err := repo.FromFiles(script.Files).CopyTo(ctx, root, nil); err != nil {
		return Output{}, err
	}
	s := r.Setup
	s.Args, s.Command, s.Fixed = script.Args, "", slices.Concat(script.Vars, s.Fixed)
	c, err := s.command(w.dir, r.runner.builder.Limits, "SENTINEL_ANSWER="+filepath.Join(w.dir, "answer"))
	if err != nil {
		return Output{}, err
	}
	if script.Time > 0 {
		c.Limits.Time = min(script.Time+time.Duration(min(1, len(s.servers)+len(s.Steps)))*stepTime(c.Limits.Time), c.Limits.Time)
	}
	result, err := r.runner.builder.Sandbox.Run(ctx, c)
	answer, _ := sandbox.ReadFile(w.dir, "answer", maxAnswer)
	return Output{result, answer, root}, err
}
