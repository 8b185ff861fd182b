package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// maxPrinted bounds a tool's report.
const maxPrinted = 1 << 30

// Tool is one of our own tools, such as a linter, about to read a repository's files. It runs
// none of them, but they may be made to exploit it.
type Tool struct {
	Command
	// Networked leaves it unconfined, since the sandbox has no network. So does a system without a sandbox.
	Networked bool
}

// Run returns all of the tool's standard output. The result's Output is the end of its standard error.
func (t Tool) Run(ctx context.Context) (stdout []byte, result Result, err error) {
	const name = ".stdout"
	c := t.Command
	c.Args = append([]string{"/bin/sh", "-c", `exec "$@" >"$0"`, filepath.Join(c.Scratch, name)}, c.Args...)
	if t.Networked {
		c.Limits = c.Limits.orDefault()
		result, err = unconfined(ctx, c)
	} else {
		result, err = (&Sandbox{Unconfined: true}).Run(ctx, c)
	}
	if err != nil {
		return nil, result, err
	}
	if result.Stopped != "" {
		return nil, result, fmt.Errorf("it was stopped by %s", result.Stopped)
	}
	stdout, err = ReadFile(c.Scratch, name, maxPrinted)
	_ = os.Remove(filepath.Join(c.Scratch, name)) // so that the next run makes its own
	return stdout, result, err
}
