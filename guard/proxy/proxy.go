// Package proxy serves the guard over OpenAI's and Anthropic's protocols, with a page of sessions
// and violations. It contacts the providers, Redis and the tracing endpoint that
// the configuration and the settings name.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"sentinel/guard"
	"sentinel/guard/chat"
	"sentinel/guard/policy"
	"sentinel/guard/session"
	"sentinel/internal/config"
	"sentinel/internal/heap"
	"sentinel/internal/llm"
)

// Proxy is the guard as an HTTP handler.
type Proxy struct {
	*guard.Guard
	mux       *http.ServeMux
	transport *transport
	keys      keyring
	metrics   *metrics
	tracing   *tracing
}

// New builds a proxy and makes its engines ready. One that cannot be made ready
// stops the start, unless the policy fails open and can do part of its work. Close releases it.
func New(ctx context.Context, c *policy.Config, settings config.Settings, log *slog.Logger) (_ *Proxy, err error) {
	p := &Proxy{mux: http.NewServeMux(), transport: newTransport(), keys: newKeyring(c.Auth.Keys, settings.AdminToken), metrics: newMetrics()}
	store := session.Memory(c.Sessions)
	if c.Sessions.RedisURL = cmp.Or(c.Sessions.RedisURL, settings.RedisURL); c.Sessions.RedisURL != "" {
		if store, err = session.Redis(ctx, c.Sessions); err != nil {
			return nil, err
		}
	}
	if p.Guard, err = guard.New(guard.Options{Config: c, Settings: settings, Store: store, Log: log, Observe: p.observe}); err != nil {
		return nil, errors.Join(err, store.Close())
	}
	if p.tracing, err = newTracing(ctx, c.Tracing); err == nil {
		err = p.ready(ctx)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	p.routes()
	return p, nil
}

func (p *Proxy) ready(ctx context.Context) error {
	if _, err := llm.Resolve(p.Settings.Models, "any"); err != nil {
		return err
	}
	err := p.Warm(ctx)
	if err == nil {
		return nil
	}
	for _, e := range p.Config.Leaves() {
		if !p.Config.FailOpen || e.Type == policy.NeMo && e.NeMo.URL == "" {
			return err
		}
	}
	p.Log.Warn("part of the policy cannot be checked yet, and calls that need it will be marked", "error", err)
	return nil
}

func (p *Proxy) routes() {
	for _, prefix := range []string{"/v1", ""} {
		for _, api := range []chat.API{chat.Completions{}, chat.Responses{}, chat.Messages{}} {
			p.mux.Handle("POST "+prefix+api.Path(), p.api(func(w http.ResponseWriter, r *http.Request, c caller) { p.complete(api, w, r, c) }))
		}
		for _, route := range []string{"POST %s/embeddings", "POST %s/moderations", "POST %s/messages/count_tokens", "GET %s/models", "GET %s/models/{model...}"} {
			p.mux.Handle(fmt.Sprintf(route, prefix), p.api(p.pass))
		}
	}
	p.mux.Handle("GET /{$}", p.private(p.page))
	p.mux.Handle("GET /api/sessions", p.private(p.listing))
	p.mux.Handle("GET /metrics", p.private(p.exposeMetrics))
	for _, path := range []string{"/healthz", "/health"} {
		p.mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	}
	p.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		problem{http.StatusNotFound, "unsupported_route", "The guard does not check this route, so it does not serve it. Use POST /v1/chat/completions, /v1/responses or /v1/messages."}.write(w)
	})
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) { p.mux.ServeHTTP(w, r) }

// drainTimeout is how long open calls and pending verdicts get when the proxy stops.
const drainTimeout = 20 * time.Second

// Serve answers on the listener until the context ends. It expects to have the process to itself.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) error {
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	for name, address := range map[string]string{"OPENAI_BASE_URL": p.Settings.OpenAIBaseURL, "ANTHROPIC_BASE_URL": p.Settings.AnthropicBaseURL} {
		if base, err := url.Parse(address); err == nil && base.Port() == port && isLocalName(base.Host) {
			return errors.New(name + " points at the guard itself: set it only for clients, or name the provider with base_url")
		}
	}
	defer heap.Tune(35, 32<<20)()
	server := &http.Server{
		Handler: p, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(p.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	for sweeps := time.Tick(sweepInterval); ctx.Err() == nil; {
		select {
		case err := <-failed:
			return err
		case <-sweeps:
			p.transport.sweep()
		case <-ctx.Done():
		}
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(drain) != nil {
		return server.Close()
	}
	p.Settle(drain)
	return nil
}

// Close stops the engines and sends the last spans.
func (p *Proxy) Close() {
	p.Guard.Close()
	p.transport.close()
	if err := errors.Join(p.Store.Close(), p.tracing.close()); err != nil {
		p.Log.Warn("the guard did not stop cleanly", "error", err)
	}
}

func (p *Proxy) observe(ctx context.Context, o guard.Outcome) {
	p.metrics.count(o)
	p.tracing.record(ctx, o)
}

// isLocalName reports whether a Host can only mean this machine.
func isLocalName(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}
