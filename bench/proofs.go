package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sentinel/internal/report"
)

// The first proof is to come within soon, or else so many times sooner than a whole run of the suite ends.
const (
	soon   = time.Minute
	sooner = 5
)

// proofs times the first proven fix of each application. The dependencies are installed first, and no other result is known.
func (b *bench) proofs(ctx context.Context) error {
	applications, err := b.names("applications/*")
	if err != nil {
		return err
	}
	cache, err := filepath.Abs(cmp.Or(b.kept, b.fresh()))
	if err != nil {
		return err
	}
	header("Application", "First proven fix", "Saved when stopped there", "Its whole suite", "Target met")
	for _, name := range applications {
		dir, patches := b.path("applications", name), b.fresh()
		doctor := b.audit(dir, cache)
		doctor.args, doctor.allowed = []string{b.sentinel, "doctor", dir}, []int{2}
		if err := installFor(ctx, doctor, filepath.Join(cache, "installed-"+name)); err != nil {
			return err
		}
		if err := forgetResults(cache); err != nil {
			return err
		}
		first, err := firstProof(ctx, b.audit(dir, cache, "--offline", "--patches", patches))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		_, unsaved := os.Stat(filepath.Join(patches, report.AllPatch))
		switch {
		case first == 0:
			row(name, "none", "", "", false)
		case first <= soon:
			row(name, outcome{wall: first}, unsaved == nil, "not needed", true)
		default:
			limited, stop := context.WithTimeout(ctx, sooner*first)
			whole, err := doctor.run(limited)
			if stop(); err != nil && !errors.Is(limited.Err(), context.DeadlineExceeded) {
				return err
			}
			row(name, outcome{wall: first}, unsaved == nil, "at least "+whole.String(), whole.wall >= sooner*first)
		}
	}
	return nil
}

// installFor runs one test, unless a mark says that it has, which installs the dependencies and compiles what they import.
func installFor(ctx context.Context, doctor command, mark string) error {
	if _, err := os.Stat(mark); err == nil {
		return nil
	}
	doctor.args = append(slices.Clip(doctor.args), "--sample", "1")
	if _, err := doctor.run(ctx); err != nil {
		return err
	}
	return os.WriteFile(mark, nil, 0o644)
}

// forgetResults leaves only the environments in a cache.
func forgetResults(cache string) (err error) {
	kinds, _ := filepath.Glob(filepath.Join(cache, "repositories", "*", "*"))
	for _, kind := range kinds {
		if name := filepath.Base(kind); name != "environments" && name != "builds" {
			err = errors.Join(err, os.RemoveAll(kind))
		}
	}
	return err
}

// firstProof runs an audit until it says that a fix is proven, and then interrupts it. It gives 0 if none is.
func firstProof(ctx context.Context, c command) (first time.Duration, err error) {
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.Env = append(os.Environ(), c.env...)
	progress, err := cmd.StderrPipe()
	if err != nil {
		return 0, err
	}
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if words := strings.Fields(lines.Text()); first == 0 && len(words) > 1 && strings.TrimSuffix(words[1], ":") == "proven" {
			first, err = time.Since(started), cmd.Process.Signal(os.Interrupt)
		}
	}
	_ = cmd.Wait() // an interrupted audit is incomplete
	return first, err
}
