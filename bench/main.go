// Command bench reproduces the figures in docs/benchmarks.md beside Sentinel's
// peers, from material in a folder that the user prepares as that page says. It
// installs the peers from PyPI, works on copies, and prints Markdown tables.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"sentinel/internal/config"
	"sentinel/internal/sandbox"
	"sentinel/internal/toolchain"
)

// bench is one run's surroundings.
type bench struct {
	material string
	sentinel string // the binary under test
	against  string // an older binary, for diff and witness-wrong
	kept     string // a cache of environments, for proofs and witnesses
	scratch  string
	runs     int
	peers    bool
	tools    *toolchain.Tools
}

type part struct {
	name, about string
	run         func(*bench, context.Context) error
}

func parts() []part {
	return []part{
		{"accuracy", "scores on the OWASP Benchmark and the labelled apps, and alarms on libraries", (*bench).accuracy},
		{"cves", "published flaws that are found in the functions which their fixes changed", (*bench).cves},
		{"verdicts", "how many findings on real applications were judged true", (*bench).verdicts},
		{"replays", "the comments that reviews of real applications' last commits would get", (*bench).replays},
		{"reversals", "published fixes, undone, that a review fails", (*bench).reversals},
		{"speed", "the flow check on django, cold, warm and ten times over", (*bench).speed},
		{"cpu", "the flow check's CPU time as a share of bandit's, on each of projects/", (*bench).cpu},
		{"fixes", "true findings of the labelled apps that get a patch", (*bench).fixes},
		{"witness-owasp", "real and safe cases of the OWASP Benchmark that a witness confirms", (*bench).witnessOWASP},
		{"witness-apps", "true findings of the labelled apps that are confirmed, and their fixes that are proven", (*bench).witnessApps},
		{"witness-cves", "the same for published flaws", (*bench).witnessFlaws},
		{"witness-judged", "findings on maintained applications that a witness confirms, of those judged true and false", (*bench).witnessJudged},
		{"witness-wrong", "wrong patches that a witness refuses", (*bench).wrong},
		{"witness-time", "what one witness takes in a ready environment, and whether a repeat runs any", (*bench).witnessTime},
		{"audits", "whole audits through the command line, cold and warm", (*bench).audits},
		{"suites", "each project's own tests, before and after all.patch", (*bench).suites},
		{"proofs", "the time to each application's first proven fix, against one whole run of its suite", (*bench).proofs},
		{"packages", "the Go benchmarks of validation, the service, the dashboard, the guard and the overseer", (*bench).packages},
		{"diff", "findings and patches in projects/ that only one of two builds has; needs -against", (*bench).diff},
	}
}

func main() {
	sandbox.Main()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b := &bench{tools: toolchain.New(config.Default().Tools, false)}
	flag.StringVar(&b.material, "material", "", "the `folder` of material")
	flag.StringVar(&b.sentinel, "sentinel", "", "the `binary` to measure (default: build one)")
	flag.StringVar(&b.against, "against", "", "an older `binary`, for diff and witness-wrong")
	flag.StringVar(&b.kept, "environments", "", "a `folder` in which proofs and the witness parts keep their environments from one run to the next")
	flag.IntVar(&b.runs, "runs", 5, "timed runs of Sentinel, of which the median is shown")
	flag.BoolVar(&b.peers, "peers", true, "measure the peers too")
	flag.Usage = usage
	flag.Parse()
	chosen, err := choose(flag.Args())
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if b.scratch, err = os.MkdirTemp("", "sentinel-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	if err := b.prepare(ctx); err != nil {
		return err
	}
	for _, p := range chosen {
		fmt.Printf("\n## %s\n", p.name)
		if err := p.run(b, ctx); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

func usage() {
	fmt.Fprintln(os.Stderr, "From the top of the checkout: go run ./bench -material FOLDER [PART...]\n\nParts (default: all but diff):")
	for _, p := range parts() {
		fmt.Fprintf(os.Stderr, "  %-9s %s\n", p.name, p.about)
	}
	fmt.Fprintln(os.Stderr, "\nFlags:")
	flag.PrintDefaults()
}

func choose(names []string) ([]part, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(parts(), func(p part) bool { return p.name == "diff" }), nil
	}
	var chosen []part
	for _, name := range names {
		i := slices.IndexFunc(parts(), func(p part) bool { return p.name == name })
		if i < 0 {
			return nil, fmt.Errorf("%q is not a part: see -help", name)
		}
		chosen = append(chosen, parts()[i])
	}
	return chosen, nil
}

func (b *bench) prepare(ctx context.Context) (err error) {
	if b.material == "" {
		return errors.New("give -material, a folder laid out as docs/benchmarks.md says")
	}
	if b.material, err = filepath.Abs(b.material); err != nil {
		return err
	}
	if b.sentinel == "" {
		b.sentinel = filepath.Join(b.scratch, "sentinel")
		if _, err := (command{args: []string{"go", "build", "-o", b.sentinel, "./cmd/sentinel"}}).run(ctx); err != nil {
			return err
		}
	}
	b.sentinel, err = filepath.Abs(b.sentinel)
	return err
}

// path is a path in the material.
func (b *bench) path(parts ...string) string {
	return filepath.Join(b.material, filepath.Join(parts...))
}

// names lists what matches a pattern in the material, without folder and ending.
func (b *bench) names(pattern string) ([]string, error) {
	matches, _ := filepath.Glob(b.path(pattern))
	if len(matches) == 0 {
		return nil, fmt.Errorf("nothing matches %s: see docs/benchmarks.md", b.path(pattern))
	}
	for i, match := range matches {
		matches[i] = strings.TrimSuffix(filepath.Base(match), filepath.Ext(pattern))
	}
	return matches, nil
}

func header(columns ...string) {
	fmt.Printf("\n| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func row(cells ...any) {
	for _, cell := range cells {
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}
