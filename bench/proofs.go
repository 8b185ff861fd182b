package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"sentinel/internal/inert"
	"sentinel/internal/report"
)

// proofs times the first proven fix of each application against one whole run of its suite.
// The dependencies are installed first, and no test result is known.
func (b *bench) proofs(ctx context.Context) error {
	applications, err := b.names("applications/*")
	if err != nil {
		return err
	}
	header("Application", "First proven fix", "Saved when stopped there", "Its whole suite", "Times sooner", "Tests")
	for _, name := range applications {
		dir, cache := b.path("applications", name), b.fresh()
		doctor := b.audit(dir, cache)
		doctor.args, doctor.allowed = []string{b.sentinel, "doctor", dir}, []int{2}
		install := doctor
		install.args = append(doctor.args[:3:3], "--sample", "1")
		if _, err := install.run(ctx); err != nil {
			return err
		}
		patches := b.fresh()
		first, err := firstProof(ctx, b.audit(dir, cache, "--offline", "--patches", patches))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		_, unsaved := os.Stat(filepath.Join(patches, report.AllPatch))
		whole, err := doctor.run(ctx)
		if err != nil {
			return err
		}
		tests := inert.Cell(strings.Join(strings.Fields(regexp.MustCompile(`\d+ passed.*|could not run.*`).FindString(string(whole.stdout))), " "))
		if first == 0 {
			row(name, "none", "", whole, "", tests)
		} else {
			row(name, outcome{wall: first}, unsaved == nil, whole, fmt.Sprintf("%.1f", whole.wall.Seconds()/first.Seconds()), tests)
		}
	}
	return nil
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
