package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"sentinel/guard/policy"
	"sentinel/internal/inert"
)

func guardInitCommand() *cobra.Command {
	var engine, library string
	var quiet bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write an osentinel.yaml and a policy to start from",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !quiet && engine == "" && library == "" && term.IsTerminal(int(os.Stdin.Fd())) {
				engine = askEngine(cmd)
			}
			files, err := policy.Starter(strings.ToLower(engine), library)
			if err != nil {
				return err
			}
			return writeStarter(cmd, files)
		},
	}
	cmd.Flags().StringVarP(&engine, "engine", "e", "", "judge (the default), fsm, llm, nemo or composite")
	cmd.Flags().StringVar(&library, "policy", "", "start from this policy of the library")
	cmd.Flags().BoolVarP(&quiet, "non-interactive", "y", false, "ask nothing")
	cmd.Flags().BoolVarP(&quiet, "quick", "q", false, "the same as --non-interactive")
	return cmd
}

func askEngine(cmd *cobra.Command) string {
	fmt.Fprint(cmd.ErrOrStderr(), `  judge      a model checks each reply against rules in plain English
  fsm        a workflow orders the agent's steps, with no model
  llm        a model follows the agent through a workflow
  nemo       NeMo Guardrails checks what goes in and out
  composite  several of these at once
Engine [judge]: `)
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	return strings.TrimSpace(answer)
}

func writeStarter(cmd *cobra.Command, files []policy.File) error {
	for _, file := range append(files, policy.File{Name: "osentinel.yml"}) {
		if _, err := os.Lstat(file.Name); err == nil {
			return fmt.Errorf("%s already exists: edit it, or move it away first", file.Name)
		}
	}
	for _, file := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file.Name), 0o755), os.WriteFile(file.Name, file.Content, 0o644)); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), "Wrote", file.Name)
	}
	fmt.Fprintln(cmd.OutOrStdout(), "Edit the policy, then run `sentinel guard serve`.")
	return nil
}

// policyCommand prints something about the policy that its argument names.
func policyCommand(use, short string, describe func(*policy.Config) string) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := loadPolicy(cmd, strings.Join(args, ""))
			if err == nil {
				fmt.Fprint(cmd.OutOrStdout(), inert.Terminal(describe(c)))
			}
			return err
		},
	}
}

func guardValidateCommand() *cobra.Command {
	return policyCommand("validate [PATH]", "Check a configuration, a workflow, or a file of rules or rubrics",
		func(c *policy.Config) string { return "Valid: " + c.Summary() + "\n" })
}

func guardInfoCommand() *cobra.Command {
	var verbose bool
	cmd := policyCommand("info [PATH]", "Show what a policy enforces", func(c *policy.Config) string { return c.Describe(verbose) })
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "also show descriptions, patterns, exemplars and criteria")
	return cmd
}

func guardLibraryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "library",
		Short: "List the ready policies, which a configuration names as library:NAME",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			for _, name := range policy.Library() {
				content, _ := policy.FromLibrary(name)
				about, _, _ := strings.Cut(string(content), "\n")
				fmt.Fprintf(cmd.OutOrStdout(), "%-18s%s\n", name, strings.TrimPrefix(about, "# "))
			}
		},
	}
}
