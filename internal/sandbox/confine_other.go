//go:build !linux

package sandbox

import (
	"context"
	"fmt"
)

// Main does nothing where there is no sandbox.
func Main() {}

// Available returns nil when this system can confine a program.
func Available() error { return fmt.Errorf("%w: it needs Linux", ErrUnavailable) }

func (*Sandbox) confine(context.Context, Command) (Result, error) { return Result{}, Available() }
