// Package brakes stops work and spending: the kill switch and the caps on cost.
// Its own implementations touch only files in the data folder; the service
// supplies others that replicas share.
package brakes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// ErrHalted reports that the kill switch is on, or cannot be read.
var ErrHalted = errors.New("the kill switch is on")

// Switch is the kill switch.
type Switch interface {
	// Check returns an error that wraps ErrHalted unless the switch is known to be off.
	Check(ctx context.Context) error
}

// FileSwitch is a switch that is on while a file exists in the folder that it names.
type FileSwitch string

func (home FileSwitch) path() string { return filepath.Join(string(home), "kill-switch") }

// Check implements Switch.
func (home FileSwitch) Check(context.Context) error {
	switch _, err := os.Lstat(home.path()); {
	case err == nil:
		return fmt.Errorf("%w: run `sentinel kill-switch off` to go on", ErrHalted)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	default:
		return fmt.Errorf("%w, since it cannot be read: %w: set SENTINEL_HOME to a folder of your own", ErrHalted, err)
	}
}

// Set turns the switch on or off.
func (home FileSwitch) Set(_ context.Context, on bool) error {
	if !on {
		return os.RemoveAll(home.path())
	}
	if err := os.MkdirAll(string(home), 0o700); err != nil {
		return err
	}
	return os.WriteFile(home.path(), nil, 0o600)
}

// watchEvery bounds how long work in flight outlives the switch.
const watchEvery = 100 * time.Millisecond

// Watch returns a context that is cancelled when the switch goes on, with
// Check's error as its cause. The caller must call stop.
func Watch(ctx context.Context, s Switch) (watched context.Context, stop context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		tick := time.NewTicker(watchEvery)
		defer tick.Stop()
		for ctx.Err() == nil {
			if err := s.Check(ctx); err != nil {
				cancel(err)
			}
			select {
			case <-ctx.Done():
			case <-tick.C:
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
