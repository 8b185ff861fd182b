package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sentinel/audit"
	"sentinel/graph"
	"sentinel/internal/brakes"
	"sentinel/internal/config"
	"sentinel/internal/heap"
	"sentinel/internal/inert"
	"sentinel/internal/llm"
	"sentinel/internal/memo"
	"sentinel/internal/repo"
	"sentinel/internal/report"
	"sentinel/internal/toolchain"
	"sentinel/overseer/snitch"
)

// cacheLife is how long the cache of a repository outlasts its last audit.
const cacheLife = 30 * 24 * time.Hour

var errPatches = errors.New("--patches")

func auditCommand() *cobra.Command {
	var flags auditFlags
	cmd := &cobra.Command{
		Use:   "audit [PATH|URL]",
		Short: "Audit a folder or a GitHub repository",
		Long: `Audit a folder (by default this one) or a GitHub repository, and validate fixes
for what is found. The folder is never changed.

Exit status: 0 done, 1 findings at or above --fail-on, 2 could not run,
3 incomplete, which outranks 1.`,
		Example: `  sentinel audit . --patches ../patches
  sentinel audit owner/repo --open-prs
  sentinel audit . --since origin/main --fail-on high --format sarif -o sentinel.sarif`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("%q is a second target: name one folder or repository, and separate the checks of --only with commas", args[1])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return runAudit(cmd, append(args, ".")[0], &flags)
		},
	}
	flags.declare(cmd)
	return cmd
}

func runAudit(cmd *cobra.Command, named string, f *auditFlags) error {
	started := time.Now()
	defer heap.Tune(400, 16<<20)()
	settings, err := settingsFor(cmd)
	if err != nil {
		return err
	}
	if err := f.settle(cmd, &settings); err != nil {
		return err
	}
	t, err := resolveTarget(named, f, settings)
	if err != nil {
		return err
	}
	if err := checkDestinations(t, f); err != nil {
		return err
	}
	if named, err := report.ParseFormat(strings.TrimPrefix(filepath.Ext(f.output), ".")); err == nil && named != f.format && !cmd.Flags().Changed("format") {
		fmt.Fprintf(cmd.ErrOrStderr(), "sentinel: the report will be text, whatever its file's name: add --format %s\n", named)
	}
	g, err := newGraph(cmd.Context(), t, f, settings)
	if err != nil {
		return err
	}
	state, runErr := runGraph(cmd, g, t, f)
	if runErr != nil && !state[audit.NodeScope].Done {
		if errors.Is(runErr, context.Canceled) {
			return errors.New("stopped before anything was checked")
		}
		return runErr
	}
	r := state.Report()
	options := report.Options{Rules: graph.Catalogue(), Version: version(), Took: time.Since(started), Next: nextSteps(r, t, f, runErr)}
	if err := writeReport(cmd.OutOrStdout(), r, f, options); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	if f.traces != "" {
		if err := writeTo(f.traces, cmd.OutOrStdout(), func(w io.Writer) error { return snitch.Write(w, snitch.Export(state.Traces())) }); err != nil {
			return fmt.Errorf("--traces: %w", err)
		}
	}
	return exitFor(cmd.ErrOrStderr(), r, f, runErr)
}

func newGraph(ctx context.Context, t target, f *auditFlags, s config.Settings) (g *graph.Graph, err error) {
	g = &graph.Graph{
		Job: f.job, Settings: s, Build: build(), Source: t.source(s), Tools: toolchain.New(s.Tools, s.Offline),
		Switch: brakes.FileSwitch(s.Home), Answers: llm.DiskCache(filepath.Join(t.cache, "answers")), CacheDir: t.cache,
	}
	if f.patches != "" {
		g.Finished = func(_ context.Context, snapshot *repo.Snapshot, r audit.Report) error {
			patches, err := report.Patches(snapshot, r.Changes)
			if err == nil && (len(patches) > 0 || r.Complete || len(r.Findings) > 0) {
				err = report.WritePatches(f.patches, patches)
			}
			if err != nil {
				return fmt.Errorf("%w: %w", errPatches, err)
			}
			return nil
		}
	}
	if f.openPRs {
		g.GitHub, err = t.gitHub(ctx, f, s)
	}
	return g, err
}

func runGraph(cmd *cobra.Command, g *graph.Graph, t target, f *auditFlags) (graph.State, error) {
	checkpoints := &graph.DiskCheckpoints{File: filepath.Join(t.cache, "stopped.json"), Resume: f.resume}
	g.Checkpoints = checkpoints
	if !f.quiet {
		progress := report.NewProgress(cmd.ErrOrStderr(), widthOf(cmd.ErrOrStderr()))
		defer progress.Close()
		g.Emit = progress.Event
	}
	state, err := g.Run(cmd.Context())
	memo.Tidy(t.cache, cacheLife)
	if err == nil {
		checkpoints.Clear()
	}
	return state, err
}

func writeReport(stdout io.Writer, r audit.Report, f *auditFlags, options report.Options) error {
	return writeTo(f.output, stdout, func(w io.Writer) error {
		options.Width, options.Colour = widthOf(w), isStdout(f.output) && colourFor(w)
		options.Brief = options.Width > 0 && !f.all
		return report.Write(w, f.format, r, options)
	})
}

func exitFor(stderr io.Writer, r audit.Report, f *auditFlags, runErr error) error {
	if errors.Is(runErr, errPatches) {
		return runErr
	}
	if runErr != nil && !errors.Is(runErr, context.Canceled) {
		fmt.Fprintln(stderr, "sentinel:", inert.Terminal(runErr.Error()))
	}
	counted, _ := r.Counted()
	switch {
	case runErr != nil || !r.Complete:
		return exitIncomplete
	case f.failOn != "" && slices.ContainsFunc(counted, func(x audit.Finding) bool { return x.Severity.Rank() >= f.failOn.Rank() }):
		return exitFindings
	}
	return nil
}

func nextSteps(r audit.Report, t target, f *auditFlags, runErr error) (steps []string) {
	has := func(result audit.Result) bool {
		return slices.ContainsFunc(r.Changes, func(c audit.Change) bool { return c.Validation.Result == result })
	}
	switch {
	case errors.Is(runErr, errPatches):
		return []string{"the patches were not saved: mend the cause below, and run the same command with --resume"}
	case runErr != nil:
		return []string{"go on from here: run the same command with --resume"}
	case f.patches != "":
		folder, _ := filepath.Abs(f.patches)
		if has(audit.Passed) {
			steps = append(steps, applyStep(t, filepath.Join(folder, report.AllPatch)))
		}
		if has(audit.Unproven) {
			steps = append(steps, "read and test the unproven fixes before you apply them: "+shellWord(filepath.Join(folder, report.UnprovenFolder)))
		}
	case (has(audit.Passed) || has(audit.Unproven)) && !f.openPRs:
		steps = append(steps, "save the fixes with --patches FOLDER, or open them as PRs with --open-prs")
	}
	if has(audit.Unproven) && !has(audit.Passed) && t.folder != "" {
		steps = append(steps, "no fix is proven, so see whether your tests run: sentinel doctor "+shellWord(string(t.folder))+" --sample 20")
	}
	if counted, _ := r.Counted(); slices.ContainsFunc(counted, isInCode) {
		steps = append(steps, "set a wrong finding aside with a comment on its line: # sentinel: ignore[RULE] reason")
	}
	if !r.Complete {
		steps = append(steps, "mend what the checks above name; `sentinel doctor` checks this machine")
	}
	return steps
}

// isInCode reports whether a finding is of a weakness in the repository's own code, which an ignore comment can set aside.
func isInCode(f audit.Finding) bool { return f.Analyst == audit.Security && f.Facts.Advisory == nil }

func applyStep(t target, patch string) string {
	if t.folder == "" {
		return "apply the proven fixes in a clone: git apply " + shellWord(patch)
	}
	return fmt.Sprintf("apply the proven fixes: git -C %s apply %s", shellWord(string(t.folder)), shellWord(patch))
}
