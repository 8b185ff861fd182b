package web

import (
	"cmp"
	"context"
	"crypto/hmac"
	"errors"
	"net/http"
	"time"

	"sentinel/internal/telemetry"
	"sentinel/service"
)

const probePatience = 3 * time.Second

var errNoMetricsToken = refusal{http.StatusUnauthorized, "send SENTINEL_METRICS_TOKEN as Authorization: Bearer"}

// Probes adds a worker's routes of liveness, readiness and metrics. The last needs the metrics token, if one is set.
func Probes(mux *http.ServeMux, svc *service.Service, t *telemetry.Telemetry) {
	probes(mux, svc, t, func(r *http.Request) error {
		if token := svc.Settings.MetricsToken; token != "" && !bears(r, token) {
			return errNoMetricsToken
		}
		return nil
	})
}

// mayScrape admits anyone only while there is neither a public URL nor a metrics token. Then it takes that token, or an admin.
func (s *Server) mayScrape(r *http.Request) error {
	token := s.Settings.MetricsToken
	switch {
	case token == "" && s.public == nil:
		return nil
	case token != "" && bears(r, token) && s.attempts.admit(s.client(r), true):
		return nil
	}
	viewer, err := s.Viewer(r)
	switch {
	case errors.Is(err, ErrSignedOut), errors.Is(err, ErrWrongToken):
		return errNoMetricsToken
	case !viewer.Admin:
		return cmp.Or(err, service.ErrForbidden)
	}
	return nil
}

func bears(r *http.Request, token string) bool {
	sent, ok := bearer(r)
	return ok && hmac.Equal([]byte(sent), []byte(token))
}

func probes(mux *http.ServeMux, svc *service.Service, t *telemetry.Telemetry, mayScrape func(*http.Request) error) {
	t.Watch(func() []telemetry.Gauge { return gauges(svc) })
	metrics := t.Handler()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if err := mayScrape(r); err != nil {
			writeError(w, err)
			return
		}
		metrics.ServeHTTP(w, r)
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), probePatience)
		defer cancel()
		if err := svc.Ready(ctx); err != nil {
			writeError(w, refusal{http.StatusServiceUnavailable, err.Error()})
			return
		}
		writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	})
}

func gauges(svc *service.Service) (all []telemetry.Gauge) {
	ctx, cancel := context.WithTimeout(context.Background(), probePatience)
	defer cancel()
	add := func(name, help string, value float64) {
		all = append(all, telemetry.Gauge{Name: name, Help: help, Value: value})
	}
	add("daily_cap_usd", "The cap on a day's spend.", svc.Settings.MaxDailyCost)
	add("kill_switch", "1 while the kill switch is on or cannot be read.", map[bool]float64{true: 1}[svc.Check(ctx) != nil])
	if spent, err := svc.Store.SpentToday(ctx); err == nil {
		add("spend_today_usd", "Today's spend, with open reservations.", spent)
	}
	if load, err := svc.Store.Load(ctx); err == nil {
		add("audits_queued", "Audits that wait.", float64(load.Queued))
		add("audits_running", "Audits that run.", float64(load.Running))
		add("queue_longest_wait_seconds", "How long the oldest queued audit has waited.", load.LongestWait)
		add("workers", "Workers heard from lately.", float64(len(load.Workers)))
	}
	return all
}
