package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"sentinel/audit"
	"sentinel/internal/inert"
	"sentinel/internal/servers"
	"sentinel/internal/toolchain"
)

func setupCommand() *cobra.Command {
	var toolsOnly bool
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Install the pinned tools now, and the servers where that is possible",
		Long:  "Install the pinned tools now, and the servers where that is possible.\nOtherwise each is installed on first use.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := settingsFor(cmd)
			if err != nil {
				return err
			}
			ctx := audit.WithEvents(cmd.Context(), func(e audit.Event) { fmt.Fprintln(cmd.ErrOrStderr(), inert.Line(e.Text)) })
			if err := toolchain.New(settings.Tools, settings.Offline).Install(ctx); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The tools are in %s. `sentinel audit` is ready.\n", settings.Tools)
			if toolsOnly {
				return nil
			}
			_, err = servers.Programs(ctx, servers.From(settings))
			if errors.Is(err, servers.ErrNotInstalled) && ctx.Err() == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "`sentinel serve` is not: %s\n", inert.Terminal(err.Error()))
				return nil
			} else if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "`sentinel serve` is ready.")
			return nil
		},
	}
	cmd.Flags().BoolVar(&toolsOnly, "tools-only", false, "leave out Postgres and Redis, which only the service needs")
	return cmd
}
