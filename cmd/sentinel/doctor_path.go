package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"sentinel/audit"
	"sentinel/graph"
	"sentinel/internal/config"
	"sentinel/internal/inert"
	"sentinel/internal/report"
	"sentinel/validate"
	"sentinel/validate/suite"
)

// shownMends is how many causes of failure are shown for one project.
const shownMends = 10

// examineTests is `sentinel doctor PATH`.
func examineTests(cmd *cobra.Command, named string, sample int, settings config.Settings) error {
	if sample < 0 {
		return fmt.Errorf("--sample is %d: give a number of tests", sample)
	}
	t, err := resolveTarget(named, &auditFlags{}, settings)
	if err != nil {
		return err
	}
	g, err := newGraph(cmd.Context(), t, &auditFlags{job: graph.Job{NoModel: "only the tests run"}}, settings)
	if err != nil {
		return err
	}
	progress := report.NewProgress(cmd.ErrOrStderr(), widthOf(cmd.ErrOrStderr()))
	g.Emit = progress.Event
	all, err := g.ExamineTests(cmd.Context(), sample)
	switch progress.Close(); {
	case errors.Is(err, context.Canceled):
		return errors.New("stopped before the tests ended")
	case err != nil:
		return err
	case len(all) == 0:
		return fmt.Errorf("no tests were found in %s: if it has some, give their command in %s, as in `test: python -m pytest checks`", named, config.RepoFile)
	}
	return writeExaminations(cmd.OutOrStdout(), all)
}

func writeExaminations(out io.Writer, all []validate.Examination) (status error) {
	for _, e := range all {
		if e.Root == "." {
			e.Root = "the repository"
		}
		fmt.Fprintf(out, "\nThe tests of %s\n", inert.Line(e.Root))
		if err := report.WriteChecks(out, e.Checks, report.Options{Width: widthOf(out), Colour: colourFor(out)}); err != nil {
			return err
		}
		for _, mend := range e.Mends[:min(len(e.Mends), shownMends)] {
			writeMend(out, mend)
		}
		if more := len(e.Mends) - shownMends; more > 0 {
			fmt.Fprintf(out, "\n  Rarer causes that are not shown: %d\n", more)
		}
		if e.Checks[len(e.Checks)-1].Status == audit.Failed {
			status = exitCannotRun
		}
	}
	return status
}

func writeMend(out io.Writer, m suite.Mend) {
	fmt.Fprintf(out, "\n  %s\n", inert.Line(m.Cause))
	if len(m.Tests) == 1 {
		fmt.Fprintf(out, "    in %s\n", inert.Line(m.Tests[0]))
	} else if len(m.Tests) > 1 {
		fmt.Fprintf(out, "    in %s and %d more\n", inert.Line(m.Tests[0]), len(m.Tests)-1)
	}
	if fmt.Fprintf(out, "    %s\n", m.Advice); m.Settings != "" {
		fmt.Fprintf(out, "      # %s\n", config.RepoFile)
	}
	for line := range strings.Lines(m.Settings) {
		fmt.Fprintf(out, "      %s\n", inert.Terminal(strings.TrimRight(line, "\n")))
	}
}
