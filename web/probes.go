package web

import (
	"context"
	"net/http"
	"time"

	"sentinel/internal/telemetry"
	"sentinel/service"
)

const probePatience = 3 * time.Second

// Probes adds the routes of liveness, readiness and metrics, which a worker serves too.
func Probes(mux *http.ServeMux, svc *service.Service, t *telemetry.Telemetry) {
	t.Watch(func() []telemetry.Gauge { return gauges(svc) })
	mux.Handle("GET /metrics", t.Handler())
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
