// Command sentinel audits Python repositories and opens small, proven fix PRs.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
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

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt kills
	err := rootCommand().ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sentinel:", err)
		return int(exitCannotRun)
	}
	return 0
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "sentinel",
		Short:         "Audit Python repositories and open small, proven fix PRs",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(guardCommand(), snitchCommand())
	root.AddCommand(serviceCommands()...)
	return root
}
