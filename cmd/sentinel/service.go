package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"sentinel/internal/config"
	"sentinel/internal/mask"
	"sentinel/internal/servers"
	"sentinel/internal/telemetry"
	"sentinel/queue"
	"sentinel/service"
)

func serviceCommands() []*cobra.Command {
	return []*cobra.Command{serveCommand(), workerCommand(), searchCommand(), killSwitchCommand()}
}

// withService calls use with the service connected, starting its own servers if it was given none.
func withService(ctx context.Context, settings config.Settings, use func(*service.Service, *servers.Servers) error) (err error) {
	queue.QuietRedis()
	logTo(os.Stderr, settings)
	own, err := servers.Start(ctx, servers.From(settings))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, own.Close()) }()
	settings.DatabaseURL, settings.RedisURL = own.DatabaseURL, own.RedisURL
	logTo(os.Stderr, settings)
	svc, err := service.Open(ctx, settings)
	if err != nil {
		return err
	}
	defer svc.Close()
	return use(svc, own)
}

// logTo has every log line masked of the operator's secrets.
func logTo(out *os.File, settings config.Settings) {
	masker := mask.New(settings.Secrets()...)
	slog.SetDefault(slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		switch value := a.Value.Any().(type) {
		case error:
			return slog.String(a.Key, masker.Mask(value.Error()))
		case string:
			if value == "" {
				return slog.Attr{}
			}
			return slog.String(a.Key, masker.Mask(value))
		}
		return a
	}})))
}

// daemon is a process of the service, which runs its parts until one fails or it is told to stop.
type daemon struct {
	*service.Service
	telemetry *telemetry.Telemetry
	ctx       context.Context
	parts     *errgroup.Group
}

// runDaemon has start add the parts, and waits for them.
func runDaemon(ctx context.Context, settings config.Settings, start func(daemon) error) (err error) {
	temporary, err := enterScratch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, temporary.leave()) }()
	t, err := telemetry.New(ctx, settings.OTLPEndpoint, version())
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if err := t.Close(ctx); err != nil {
			slog.Warn("could not send the last spans", "error", err)
		}
	}()
	return withService(ctx, settings, func(svc *service.Service, own *servers.Servers) error {
		if err := cmp.Or(svc.Ready(ctx), svc.CheckSettings()); err != nil {
			return err
		}
		if _, err := svc.App(ctx); err != nil && !errors.Is(err, service.ErrNoApp) {
			slog.Warn("the GitHub App cannot be used", "error", err)
		}
		parts, ctx := errgroup.WithContext(ctx)
		parts.Go(func() error { own.Keep(ctx); return nil })
		parts.Go(func() error { temporary.sweep(ctx); return nil })
		parts.Go(func() error { return start(daemon{svc, t, ctx, parts}) })
		return parts.Wait()
	})
}

func (d daemon) startWorker() {
	d.parts.Go(func() error {
		return (&service.Worker{Service: d.Service, Build: build(), Telemetry: d.telemetry}).Run(d.ctx)
	})
}
