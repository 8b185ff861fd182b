package proxy

import (
	"errors"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"sentinel/guard"
	"sentinel/guard/session"
)

type metrics struct {
	registry                             *prometheus.Registry
	requests, blocked, failures, limited prometheus.Counter
	violations                           *prometheus.CounterVec
}

func newMetrics() *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	options := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: "sentinel_guard_" + name + "_total", Help: help}
	}
	m.requests = prometheus.NewCounter(options("requests", "Chat completions asked for."))
	m.blocked = prometheus.NewCounter(options("blocked", "Calls that the policy stopped."))
	m.failures = prometheus.NewCounter(options("failures", "Checks that could not be made."))
	m.limited = prometheus.NewCounter(options("rate_limited", "Requests over the rate limit."))
	m.violations = prometheus.NewCounterVec(options("violations", "Rules broken."), []string{"engine", "rule", "action"})
	m.registry.MustRegister(m.requests, m.blocked, m.failures, m.limited, m.violations)
	return m
}

func (m *metrics) count(o guard.Outcome) {
	if _, blocked := errors.AsType[*guard.Blocked](o.Refusal); blocked {
		m.blocked.Inc()
	}
	if o.Failure != nil {
		m.failures.Inc()
	}
	for _, v := range o.Violations {
		if counter, err := m.violations.GetMetricWithLabelValues(v.Engine, v.Rule, v.Action.String()); err == nil {
			counter.Inc()
		}
	}
}

func (p *Proxy) exposeMetrics(w http.ResponseWriter, r *http.Request, client string) {
	if client != session.Everyone {
		problem{http.StatusForbidden, "operator_only", "Metrics cover every client, so they need SENTINEL_ADMIN_TOKEN."}.write(w)
		return
	}
	promhttp.HandlerFor(p.metrics.registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}
