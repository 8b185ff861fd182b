package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"github.com/spf13/cobra"

	"sentinel/internal/config"
	"sentinel/internal/servers"
	"sentinel/internal/store"
	"sentinel/service"
	"sentinel/web"
)

var errNoService = errors.New("there is no service here: run `sentinel serve` first, or set DATABASE_URL and REDIS_URL to its servers")

func workerCommand() *cobra.Command {
	var concurrency int
	var offline bool
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Add a worker to a service",
		Long: `Add a worker to a service. On another machine it needs the service's DATABASE_URL,
REDIS_URL and SENTINEL_ENCRYPTION_KEY, and the same settings for models and caps.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := serviceSettings(cmd)
			if err != nil {
				return err
			}
			settings.Concurrency, settings.Offline = cmp.Or(concurrency, settings.Concurrency), offline || settings.Offline
			return runDaemon(cmd.Context(), settings, work)
		},
	}
	cmd.Flags().IntVar(&concurrency, "concurrency", 0, "how many audits to run at once (default: SENTINEL_CONCURRENCY, else 4)")
	cmd.Flags().BoolVar(&offline, "offline", false, "contact no model, package index or github.com")
	return cmd
}

// serviceSettings are those of a command that joins a service, and must not begin a new one.
func serviceSettings(cmd *cobra.Command) (config.Settings, error) {
	s, err := settingsFor(cmd)
	switch database, redis := servers.From(s).Exist(); {
	case err != nil:
		return s, err
	case !database || !redis:
		return s, errNoService
	case s.EncryptionKey == "":
		s.EncryptionKey, err = service.ReadSecret(s.Home, service.EncryptionKeyFile)
	}
	return s, err
}

// hasService reports whether the settings lead to a service. DATABASE_URL is often another
// program's, whose database a command that only asks or tells the service must leave alone.
func hasService(ctx context.Context, s config.Settings) (bool, error) {
	if s.DatabaseURL != "" {
		return store.Exists(ctx, s.DatabaseURL)
	}
	database, _ := servers.From(s).Exist()
	return database, nil
}

func work(d daemon) error {
	d.startWorker()
	slog.Info("the worker is ready", "concurrency", d.Settings.Concurrency)
	if d.Settings.WorkerListen == "" {
		return nil
	}
	listener, err := net.Listen("tcp", d.Settings.WorkerListen)
	if err != nil {
		return fmt.Errorf("%w: choose another SENTINEL_WORKER_LISTEN", err)
	}
	mux := http.NewServeMux()
	web.Probes(mux, d.Service, d.telemetry)
	return web.Serve(d.ctx, listener, mux)
}
