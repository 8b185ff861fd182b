package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sentinel/audit"
)

// replayed is how many of an application's commits are reviewed.
const replayed = 100

// stage is a scratch clone in which one commit is staged on top of another, as a pull request is.
type stage struct {
	*bench
	dir, cache string
}

func (b *bench) stageOf(ctx context.Context, repository string) (stage, error) {
	s := stage{b, b.fresh(), b.fresh()}
	clone := b.path("clones", strings.Replace(repository, "/", "+", 1))
	_, err := command{args: []string{"git", "clone", "--quiet", "--mirror", "--shared", clone, filepath.Join(s.dir, ".git")}}.run(ctx)
	if err == nil {
		_, err = s.git(ctx, "config", "core.bare", "false")
	}
	return s, err
}

func (s stage) git(ctx context.Context, args ...string) (string, error) {
	o, err := command{args: append([]string{"git"}, args...), dir: s.dir}.run(ctx)
	return string(o.stdout), err
}

// review gives the verdict on head as a change of base.
func (s stage) review(ctx context.Context, base, head, checks string) (audit.Ruling, outcome, error) {
	for _, args := range [][]string{{"update-ref", "--no-deref", "HEAD", base}, {"read-tree", head}} {
		if _, err := s.git(ctx, args...); err != nil {
			return audit.Ruling{}, outcome{}, err
		}
	}
	return s.rule(ctx, "--staged", "--only", checks)
}

func (s stage) rule(ctx context.Context, flags ...string) (audit.Ruling, outcome, error) {
	o, err := s.audit(s.dir, s.cache, append(flags, "--offline", "--no-fix", "--format", "json")...).run(ctx)
	var report audit.Report
	if err == nil {
		err = json.Unmarshal(o.stdout, &report)
	}
	counted, _ := report.Counted()
	return audit.Ruling{FailsAt: audit.Medium, Findings: counted, Checks: report.Checks}, o, err
}

// table reads a file of tab-separated values, without its heading.
func table(file string) (rows [][]string, err error) {
	content, err := os.ReadFile(file)
	for line := range strings.Lines(string(content)) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), "\t"))
	}
	return rows[min(1, len(rows)):], err
}

// replays reviews each application's last commits, and lists the comments on standard error for judging.
func (b *bench) replays(ctx context.Context) error {
	applications, err := table(b.path("replays.tsv"))
	if err != nil {
		return err
	}
	header("Application", "Commits", "Comments", "Incomplete", "Median CPU")
	for _, application := range applications {
		s, err := b.stageOf(ctx, application[0])
		if err != nil {
			return err
		}
		listing, err := s.git(ctx, "rev-list", "--first-parent", "--reverse", fmt.Sprint("--max-count=", replayed), application[1])
		if err != nil {
			return err
		}
		var cpu []float64
		comments, incomplete := 0, 0
		for commit := range strings.FieldsSeq(listing) {
			ruling, o, err := s.review(ctx, commit+"^", commit, "flow,secrets,semgrep")
			if err != nil {
				return err
			}
			if cpu = append(cpu, o.cpu.Seconds()); ruling.Incomplete() {
				incomplete++
				fmt.Fprintf(os.Stderr, "%s %.10s is incomplete: %v\n", application[0], commit, ruling.Checks)
			}
			for _, f := range slices.DeleteFunc(ruling.Findings, func(f audit.Finding) bool { return !ruling.Remarks(f) }) {
				comments++
				fmt.Fprintf(os.Stderr, "%s %.10s %s:%d %s: %s\n", application[0], commit, f.File, f.Line, f.Rule, f.Explanation)
			}
		}
		slices.Sort(cpu)
		row(application[0], len(cpu), comments, incomplete, fmt.Sprintf("%.2f s", cpu[len(cpu)/2]))
	}
	return nil
}

// reversals offers each published fix, undone, as a pull request. The audit tells a fix apart
// if it counts fewer findings of the flaw's family after it than before.
func (b *bench) reversals(ctx context.Context) error {
	lists, err := b.names("cves/*.tsv")
	if err != nil {
		return err
	}
	header("List", "Fixes", "Told apart", "Of those, failed in reverse", "Others failed in reverse")
	for _, list := range lists {
		fixes, err := table(b.path("cves", list+".tsv"))
		if err != nil {
			return err
		}
		tally := map[[2]bool]int{}
		for _, fix := range fixes {
			apart, failed, err := b.reverse(ctx, fix)
			if err != nil {
				return fmt.Errorf("%s: %w", fix[0], err)
			}
			if tally[[2]bool{apart, failed}]++; apart && !failed {
				fmt.Fprintln(os.Stderr, fix[0], "passes in reverse")
			}
		}
		caught := tally[[2]bool{true, true}]
		row(list, len(fixes), caught+tally[[2]bool{true, false}], caught, tally[[2]bool{false, true}])
	}
	return nil
}

func (b *bench) reverse(ctx context.Context, fix []string) (apart, failed bool, err error) {
	cwe, _ := strconv.Atoi(fix[1])
	s, err := b.stageOf(ctx, fix[2])
	if err != nil {
		return false, false, err
	}
	defer os.RemoveAll(s.dir)
	var counts []int
	for _, commit := range fix[3:5] {
		if _, err := s.git(ctx, "checkout", "--quiet", "--force", "--detach", commit); err != nil {
			return false, false, err
		}
		whole, _, err := s.rule(ctx, "--only", "flow")
		if err != nil {
			return false, false, err
		}
		counts = append(counts, len(slices.DeleteFunc(whole.Findings, func(f audit.Finding) bool {
			return !slices.ContainsFunc(f.CWE, func(other int) bool { return slices.Contains(familyOf(cwe), other) })
		})))
	}
	ruling, _, err := s.review(ctx, fix[4], fix[3], "flow")
	return counts[1] < counts[0], slices.ContainsFunc(ruling.Findings, ruling.Fails), err
}
