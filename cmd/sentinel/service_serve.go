package main

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"sentinel/internal/config"
	"sentinel/service"
	"sentinel/web"
	"sentinel/web/dashboard"
)

func serveCommand() *cobra.Command {
	var listen string
	var noWorker, offline bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App: the dashboard, the API and one worker",
		Long: `Run the GitHub App: the dashboard, the API and one worker.

Without DATABASE_URL and REDIS_URL it runs a Postgres and a Redis of its own under
SENTINEL_HOME. Without SENTINEL_ADMIN_TOKEN it makes a token and prints a sign-in link.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := settingsFor(cmd)
			if err != nil {
				return err
			}
			settings.Listen, settings.Offline = cmp.Or(listen, settings.Listen), offline || settings.Offline
			return serve(cmd, settings, !noWorker)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "", "the `address` to answer on (default: SENTINEL_LISTEN, else 127.0.0.1:8080)")
	cmd.Flags().BoolVar(&noWorker, "no-worker", false, "leave the audits to separate workers")
	cmd.Flags().BoolVar(&offline, "offline", false, "contact no model, package index or github.com")
	return cmd
}

func serve(cmd *cobra.Command, settings config.Settings, withWorker bool) error {
	listener, err := net.Listen("tcp", settings.Listen)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen or SENTINEL_LISTEN", err)
	}
	defer listener.Close()
	madeToken := settings.AdminToken == ""
	if err := makeSecrets(&settings); err != nil {
		return err
	}
	return runDaemon(cmd.Context(), settings, func(d daemon) error {
		server, err := web.New(d.Service, d.telemetry, version())
		if err != nil {
			return err
		}
		dashboard.Mount(server)
		if err := d.AdoptFileSwitch(d.ctx); err != nil {
			return err
		}
		if withWorker {
			d.startWorker()
		} else {
			d.parts.Go(func() error { d.Tidy(d.ctx); return nil })
		}
		greet(cmd.ErrOrStderr(), settings, listener.Addr().(*net.TCPAddr), madeToken)
		return web.Serve(d.ctx, listener, server)
	})
}

func makeSecrets(s *config.Settings) (err error) {
	if s.AdminToken == "" {
		s.AdminToken, err = service.MakeSecret(s.Home, service.AdminTokenFile)
	} else if len(s.AdminToken) < 16 {
		slog.Warn("SENTINEL_ADMIN_TOKEN is short: make one with `openssl rand -hex 32`")
	}
	if s.EncryptionKey == "" && err == nil {
		s.EncryptionKey, err = service.MakeSecret(s.Home, service.EncryptionKeyFile)
	}
	return err
}

func greet(out io.Writer, s config.Settings, address *net.TCPAddr, madeToken bool) {
	if address.IP.IsUnspecified() {
		address = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port}
	}
	base := strings.TrimRight(cmp.Or(s.PublicURL, "http://"+address.String()), "/")
	fmt.Fprintf(out, "Sentinel %s is at %s\n", version(), base)
	if madeToken {
		fmt.Fprintf(out, "Sign in: %s/login?token=%s\nThe API's token is in %s\n", base, url.QueryEscape(s.AdminToken), filepath.Join(s.Home, service.AdminTokenFile))
	}
	if s.Model == "" {
		fmt.Fprintln(out, "SENTINEL_MODEL is not set, so audits run on rules alone.")
	}
}
