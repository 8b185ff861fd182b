package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sentinel/audit"
	"sentinel/graph"
	"sentinel/internal/config"
	"sentinel/internal/report"
)

// auditFlags are the flags of `sentinel audit`, and what they mean once checked.
type auditFlags struct {
	branch, formatName, output, patches, failOnName, minConfidence, since, model, traces string
	only                                                                                 []string
	openPRs, noModel, noFix, offline, all, resume, quiet                                 bool
	unsandboxed, staged                                                                  bool
	maxCost                                                                              float64

	format report.Format
	failOn audit.Severity
	job    graph.Job
}

func (f *auditFlags) declare(cmd *cobra.Command) {
	set := cmd.Flags()
	set.SortFlags = false
	set.StringVar(&f.branch, "branch", "", "the `branch` to audit; for a folder, the one that PRs go to")
	set.StringVar(&f.formatName, "format", "text", "the report's `form`: text, json, sarif or markdown")
	set.StringVarP(&f.output, "output", "o", "", "write the report to this `file`")
	set.StringVar(&f.patches, "patches", "", "write the proven fixes and all.patch to this `folder`, and the others to unproven/ in it")
	set.BoolVar(&f.openPRs, "open-prs", false, "open the PRs, with GITHUB_TOKEN")
	set.StringVar(&f.model, "model", "", "the `model` to use (default: SENTINEL_MODEL)")
	set.BoolVar(&f.noModel, "no-model", false, "run on rules alone")
	set.BoolVar(&f.noFix, "no-fix", false, "only report")
	set.BoolVar(&f.offline, "offline", false, "contact nothing; what needs the network is skipped")
	set.StringVar(&f.failOnName, "fail-on", "", "exit with 1 for a finding of this `severity` or worse")
	set.StringVar(&f.minConfidence, "min-confidence", "", "show, fix and count findings of this `confidence` or more: low, high or confirmed (default: high)")
	set.Float64Var(&f.maxCost, "max-cost", 0, "the most to spend on this audit, in `USD` (default: SENTINEL_MAX_COST, else 0.50)")
	set.StringVar(&f.since, "since", "", "report only what was added since this git `revision`, under its settings")
	set.BoolVar(&f.staged, "staged", false, "audit what is staged in git, and report only what it adds to HEAD")
	set.StringSliceVar(&f.only, "only", nil, "run only these `checks`: "+strings.Join(names(audit.CheckNames()), ", "))
	set.StringVar(&f.traces, "traces", "", "write the agents' traces to this `file`, in The Snitch's format")
	set.BoolVar(&f.all, "all", false, "show every finding in full on a terminal")
	set.BoolVar(&f.resume, "resume", false, "go on with the same audit from where it was stopped")
	set.BoolVarP(&f.quiet, "quiet", "q", false, "show no progress")
	set.BoolVar(&f.unsandboxed, "unsandboxed-tests", false, "where there is no sandbox, run the repository's tests as you")
	for name, values := range map[string][]string{
		"format": {"text", "json", "sarif", "markdown"}, "fail-on": names(audit.Severities()), "min-confidence": names(audit.Confidences()),
	} {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	_ = cmd.RegisterFlagCompletionFunc("only", completeChecks)
	_ = cmd.MarkFlagDirname("patches")
}

// completeChecks completes the last item of a list.
func completeChecks(_ *cobra.Command, _ []string, typed string) (lists []string, _ cobra.ShellCompDirective) {
	chosen := typed[:strings.LastIndexByte(typed, ',')+1]
	for _, name := range names(audit.CheckNames()) {
		if !strings.Contains(chosen, name) {
			lists = append(lists, chosen+name)
		}
	}
	return lists, cobra.ShellCompDirectiveNoFileComp
}

func names[T ~string](values []T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}

// settle checks the flags and lays them over the settings.
func (f *auditFlags) settle(cmd *cobra.Command, s *config.Settings) (err error) {
	if f.format, err = report.ParseFormat(f.formatName); err != nil {
		return fmt.Errorf("--format: %w", err)
	}
	for _, name := range []string{"fail-on", "min-confidence", "since", "patches"} {
		// In a CI script this is a variable that was not set, and going on would pass or fail the wrong builds.
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty: give it a value, or drop it", name)
		}
	}
	if strings.Contains(f.since, "..") {
		return fmt.Errorf("--since: %q is a range: name one revision, such as origin/main", f.since)
	}
	if f.failOnName != "" {
		if f.failOn, err = audit.ParseSeverity(f.failOnName); err != nil {
			return fmt.Errorf("--fail-on: %w", err)
		}
	}
	if cmd.Flags().Changed("max-cost") {
		if s.MaxCost = f.maxCost; !(f.maxCost >= 0) || math.IsInf(f.maxCost, 0) {
			return errors.New("--max-cost must be an amount of zero or more")
		}
	}
	if f.model != "" {
		s.Model = f.model
	}
	s.Offline = s.Offline || f.offline
	s.UnsandboxedTests = s.UnsandboxedTests || f.unsandboxed
	switch {
	case f.noFix && (f.openPRs || f.patches != ""):
		return errors.New("--no-fix leaves nothing for --patches or --open-prs: drop one of them")
	case f.openPRs && f.staged:
		return errors.New("--open-prs needs committed code, and --staged audits what is not: drop one of them")
	case f.openPRs && s.Offline:
		return errors.New("--open-prs needs GitHub, and Sentinel is offline: drop one of them")
	case f.openPRs && s.GitHubToken == "":
		return errors.New("--open-prs needs GITHUB_TOKEN, with write access to the repository's contents and pull requests")
	}
	return f.settleJob(s)
}

func (f *auditFlags) settleJob(s *config.Settings) (err error) {
	f.job = graph.Job{NoFix: f.noFix, AllFixes: f.patches != "", Since: f.since, Gate: f.failOnName != ""}
	if f.staged {
		f.job.Since = cmp.Or(f.since, "HEAD")
	}
	if f.minConfidence != "" {
		if f.job.MinConfidence, err = audit.ParseConfidence(f.minConfidence); err != nil {
			return fmt.Errorf("--min-confidence: %w", err)
		}
	}
	for _, name := range f.only {
		check := audit.CheckName(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(audit.CheckNames(), check) {
			return fmt.Errorf("--only: %q is not a check: use %s", name, strings.Join(names(audit.CheckNames()), ", "))
		}
		f.job.Only = append(f.job.Only, check)
	}
	if f.staged && len(f.only) == 0 { // a commit should not wait to hear what no test reaches
		f.job.Only = slices.DeleteFunc(audit.CheckNames(), func(check audit.CheckName) bool { return check == audit.CheckTests })
	}
	if f.noModel {
		f.job.NoModel, s.Model = "--no-model was given, so the audit ran on rules alone", ""
	}
	return nil
}
