package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sentinel/audit"
	"sentinel/internal/brakes"
	"sentinel/internal/config"
	"sentinel/internal/llm"
	"sentinel/internal/report"
	"sentinel/internal/sandbox"
	"sentinel/internal/servers"
	"sentinel/internal/toolchain"
)

func doctorCommand() *cobra.Command {
	var sample int
	var offline, unsandboxed bool
	cmd := &cobra.Command{
		Use:   "doctor [PATH]",
		Short: "Say what works here, what does not, and how to mend it",
		Long: `Say what works here, what does not, and how to mend it. It installs and contacts nothing.
The exit status is 2 if an audit could not run.

Given a repository, show how its tests would run and where each choice came from, install
what they need, run them in the sandbox, and print the settings that would mend what fails.
The exit status is then 2 if its tests could not run.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := settingsFor(cmd)
			if err != nil {
				return err
			}
			settings.Offline, settings.UnsandboxedTests = settings.Offline || offline, settings.UnsandboxedTests || unsandboxed
			if len(args) == 1 {
				return examineTests(cmd, args[0], sample, settings)
			}
			checks := doctor{settings}.examine(cmd.Context())
			out := cmd.OutOrStdout()
			if err := report.WriteChecks(out, checks, report.Options{Width: widthOf(out), Colour: colourFor(out)}); err != nil {
				return err
			}
			if slices.ContainsFunc(checks, func(c audit.Check) bool { return c.Status == audit.Failed }) {
				return exitCannotRun
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&sample, "sample", 0, "run only this `many` tests of each suite, drawn evenly")
	cmd.Flags().BoolVar(&offline, "offline", false, "install nothing")
	cmd.Flags().BoolVar(&unsandboxed, "unsandboxed-tests", false, "where there is no sandbox, run the tests as you")
	return cmd
}

type doctor struct{ config.Settings }

func said(name string, status audit.Status, format string, args ...any) audit.Check {
	return audit.Check{Name: audit.CheckName(name), Status: status, Reason: fmt.Sprintf(format, args...)}
}

func (d doctor) examine(ctx context.Context) []audit.Check {
	tools := toolchain.New(d.Tools, true)
	checks := []audit.Check{d.git(), d.python(ctx, tools)}
	for _, tool := range tools.Status() {
		if tool.Installed {
			checks = append(checks, said(string(tool.Tool), audit.OK, "%s", tool.Version))
		} else {
			checks = append(checks, said(string(tool.Tool), audit.Partial, "not installed yet: run `sentinel setup`, or let the first audit do it"))
		}
	}
	return append(checks, d.sandbox(ctx), d.folders(), d.killSwitch(ctx), d.model(), d.semgrepRules(), d.gitHub(), d.servers(ctx))
}

func (doctor) git() audit.Check {
	path, err := exec.LookPath("git")
	if err != nil {
		return said("git", audit.Partial, "not on PATH: install it to audit URLs and to use --since")
	}
	return said("git", audit.OK, "%s", path)
}

func (doctor) python(ctx context.Context, tools *toolchain.Tools) audit.Check {
	path, err := tools.Python(ctx)
	if err != nil {
		return said("python", audit.Failed, "%v", err)
	}
	return said("python", audit.OK, "%s", path)
}

func (doctor) sandbox(ctx context.Context) audit.Check {
	status := sandbox.Probe(ctx)
	if !status.Available {
		return said("sandbox", audit.Partial, "%s. No repository's tests will run; for code that you trust, pass --unsandboxed-tests", strings.TrimSuffix(status.Detail, "."))
	}
	return said("sandbox", audit.OK, "%s", status.Detail)
}

func (d doctor) folders() audit.Check {
	for _, folder := range [][2]string{{"SENTINEL_HOME", d.Home}, {"SENTINEL_CACHE", d.Cache}} {
		err := os.MkdirAll(folder[1], 0o700)
		if err == nil {
			var probe string
			if probe, err = os.MkdirTemp(folder[1], "doctor-"); err == nil {
				err = os.Remove(probe)
			}
		}
		if err != nil {
			return said("folders", audit.Failed, "%v: set %s to a folder that you can write", err, folder[0])
		}
	}
	return said("folders", audit.OK, "data in %s, caches in %s, tools in %s", d.Home, d.Cache, d.Tools)
}

func (d doctor) killSwitch(ctx context.Context) audit.Check {
	if err := brakes.FileSwitch(d.Home).Check(ctx); err != nil {
		return said("kill switch", audit.Failed, "%v", err)
	}
	return said("kill switch", audit.OK, "off")
}

func (d doctor) model() audit.Check {
	client, err := llm.New(llm.Options{Settings: d.Models})
	switch {
	case err != nil:
		return said("model", audit.Failed, "%v", err)
	case client == nil:
		return said("model", audit.Skipped, "none, so audits run on rules alone: set SENTINEL_MODEL and its provider's key")
	}
	return said("model", audit.OK, "%s, at most $%.2f an audit and $%.2f a day", d.Model, d.MaxCost, d.MaxDailyCost)
}

func (d doctor) semgrepRules() audit.Check {
	if len(d.SemgrepRules) == 0 {
		return said("semgrep rules", audit.OK, "Sentinel's and each repository's own; add files or a registry pack with SENTINEL_SEMGREP_RULES=p/python")
	}
	return said("semgrep rules", audit.OK, "Sentinel's, each repository's own, and %s", strings.Join(d.SemgrepRules, ", "))
}

func (d doctor) gitHub() audit.Check {
	if d.GitHubToken == "" {
		return said("github", audit.Skipped, "no token: set GITHUB_TOKEN for private repositories and --open-prs")
	}
	return said("github", audit.OK, "a token is set for %s", d.GitHubURL)
}

func (d doctor) servers(ctx context.Context) audit.Check {
	options := servers.From(d.Settings)
	options.Offline = true
	paths, err := servers.Programs(ctx, options)
	switch {
	case err != nil:
		return said("servers", audit.Skipped, "only `sentinel serve` needs them: %v", err)
	case len(paths) == 0:
		return said("servers", audit.OK, "DATABASE_URL and REDIS_URL are set")
	}
	return said("servers", audit.OK, "%s", strings.Join(paths, ", "))
}
