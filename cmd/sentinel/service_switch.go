package main

import (
	"context"
	"errors"
	"fmt"
	"os/user"
	"time"

	"github.com/spf13/cobra"

	"sentinel/internal/brakes"
	"sentinel/internal/config"
	"sentinel/internal/inert"
	"sentinel/internal/servers"
	"sentinel/internal/store"
	"sentinel/service"
)

func killSwitchCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "kill-switch on|off|status",
		Short: "Stop all model calls and GitHub writes, or let them go on",
		Long: `Stop all model calls and GitHub writes, or let them go on. The switch halts the
command-line audits that share this SENTINEL_HOME and, if there is one, the whole service.`,
		ValidArgs: []string{"on", "off", "status"},
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || cobra.OnlyValidArgs(cmd, args) != nil {
				return errors.New("say on, off or status, as in `sentinel kill-switch on`")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := settingsFor(cmd)
			if err != nil {
				return err
			}
			position, err := killSwitch(cmd.Context(), settings, args[0])
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), position)
			}
			return err
		},
	}
}

// killSwitch does the action, and says where the switch then stands. The file comes first, since it needs no server.
func killSwitch(ctx context.Context, settings config.Settings, action string) (string, error) {
	file := brakes.FileSwitch(settings.Home)
	if action != "status" {
		if err := file.Set(ctx, action == "on"); err != nil {
			return "", err
		}
	}
	var setting store.Switch
	exists, err := hasService(ctx, settings)
	if exists {
		err = withService(ctx, settings, func(svc *service.Service, _ *servers.Servers) (err error) {
			if action == "status" {
				setting, err = svc.Store.Switch(ctx)
			} else {
				setting, err = svc.SetSwitch(ctx, store.Admin(operator()), action == "on")
			}
			return err
		})
	}
	switch {
	case err != nil && action != "status":
		return "", fmt.Errorf("the switch is %s for audits at this command line, but for the service: %w", action, err)
	case err != nil:
		return "", err
	case setting.Active:
		return fmt.Sprintf("on (set by %s at %s)", inert.Line(setting.Actor), setting.At.Format(time.RFC3339)), nil
	case file.Check(ctx) != nil:
		return "on", nil
	}
	return "off", nil
}

func operator() string {
	if account, err := user.Current(); err == nil {
		return account.Username + " at the command line"
	}
	return "the command line"
}
