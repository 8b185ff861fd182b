// Command sentinel audits Python repositories and opens small, proven fix PRs.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"sentinel/internal/config"
	"sentinel/internal/inert"
	"sentinel/internal/sandbox"
)

// The exit statuses, which do not depend on the output format.
const (
	exitFindings   exitStatus = 1
	exitCannotRun  exitStatus = 2
	exitIncomplete exitStatus = 3
)

// exitStatus ends a command that has already said all it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	sandbox.Main()
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt kills
	err := rootCommand().ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sentinel:", inert.Terminal(err.Error()))
		return int(exitCannotRun)
	}
	return 0
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "sentinel",
		Short:         "Audit Python repositories and open small, proven fix PRs",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().String("settings", "", "the settings `file` (default: SENTINEL_CONFIG, else sentinel/config.yml in your configuration folder)")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(auditCommand(), rulesCommand(), setupCommand(), doctorCommand(), guardCommand(), snitchCommand())
	root.AddCommand(serviceCommands()...)
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.HasSubCommands() && !cmd.Runnable() {
			cmd.Args, cmd.RunE = cobra.ArbitraryArgs, explainGroup
		}
	}
	return root
}

// explainGroup runs for a command that only groups others, when none of them is named.
func explainGroup(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	var known []string
	for _, sub := range cmd.Commands() {
		known = append(known, sub.Name())
	}
	return fmt.Errorf("%q is not a command of `%s`: use %s", args[0], cmd.CommandPath(), strings.Join(known, ", "))
}

// settingsFor loads the operator's settings, which a command's own flags may then override.
func settingsFor(cmd *cobra.Command) (config.Settings, error) {
	file, _ := cmd.Flags().GetString("settings")
	return config.Load(file)
}
