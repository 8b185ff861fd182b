package telemetry

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"sentinel/audit"
)

type metrics struct {
	audits, checks, findings, tools, calls, tokens, cost, writes, violations, verdicts *prometheus.CounterVec
	auditTime, waitTime, nodeTime, callTime, requestTime                               *prometheus.HistogramVec
}

func newMetrics(registry prometheus.Registerer) metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Namespace: "sentinel", Name: name + "_total", Help: help}, labels)
	}
	seconds := func(name, help string, least float64, labels ...string) *prometheus.HistogramVec {
		return promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Namespace: "sentinel", Name: name + "_seconds", Help: help, Buckets: prometheus.ExponentialBuckets(least, 2.5, 12)}, labels)
	}
	m := metrics{
		audits:      counter("audits", "Runs of audits, by the state that they left the audit in.", "state"),
		checks:      counter("checks", "Checks that ended.", "check", "status"),
		findings:    counter("findings", "Findings that finished audits count.", "severity"),
		tools:       counter("tool_calls", "Agents' tool calls.", "node"),
		calls:       counter("model_calls", "Attempts at a model call.", "model", "status"),
		tokens:      counter("model_tokens", "Tokens paid for.", "model", "direction"),
		cost:        counter("model_cost_usd", "What model calls cost.", "model"),
		writes:      counter("pull_requests", "What was done to PRs.", "action"),
		violations:  counter("guard_violations", "Model calls that broke a rule of the guard.", "node"),
		verdicts:    counter("verdicts", "The overseer's verdicts.", "conduct"),
		auditTime:   seconds("audit", "How long a run of an audit took.", 0.1),
		waitTime:    seconds("queue_wait", "How long an audit waited for its first worker.", 0.02),
		nodeTime:    seconds("node", "How long a node took.", 0.02, "node", "status"),
		callTime:    seconds("model_call", "How long an attempt at a model call took.", 0.02, "model"),
		requestTime: seconds("http_request", "How long an HTTP request took.", 0.001, "route", "status"),
	}
	for _, state := range []string{"queued", "done", "halted", "failed"} {
		m.audits.WithLabelValues(state) // a series that starts at zero shows its first increase
	}
	return m
}

func (m metrics) count(e audit.Event) {
	switch e.Kind {
	case audit.NodeEnded:
		m.nodeTime.WithLabelValues(string(e.Node), string(e.Status)).Observe(e.Took.Seconds())
	case audit.CheckEnded:
		m.checks.WithLabelValues(e.Name, string(e.Status)).Inc()
	case audit.ToolCalled:
		m.tools.WithLabelValues(string(e.Node)).Inc() // not by name, which a model can make up
	case audit.ModelCalled:
		m.calls.WithLabelValues(e.Name, string(e.Status)).Inc()
		m.callTime.WithLabelValues(e.Name).Observe(e.Took.Seconds())
		m.tokens.WithLabelValues(e.Name, "input").Add(float64(max(e.Usage.InputTokens, 0)))
		m.tokens.WithLabelValues(e.Name, "output").Add(float64(max(e.Usage.OutputTokens, 0)))
		m.cost.WithLabelValues(e.Name).Add(max(e.Usage.CostUSD, 0))
	case audit.Wrote:
		m.writes.WithLabelValues(e.Name).Inc()
	case audit.Violation:
		m.violations.WithLabelValues(string(e.Node)).Inc()
	case audit.Judged:
		m.verdicts.WithLabelValues(e.Name).Inc()
	}
}

// Count adds an event outside any audit's run, such as an embedding call, to the metrics.
func (t *Telemetry) Count(e audit.Event) { t.metrics.count(e) }

// Waited notes how long an audit was in the queue.
func (t *Telemetry) Waited(d time.Duration) {
	t.metrics.waitTime.WithLabelValues().Observe(d.Seconds())
}

// Served notes an HTTP request. The route is a pattern, never a path.
func (t *Telemetry) Served(route string, status int, took time.Duration) {
	t.metrics.requestTime.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
}

// Gauge is a present value of the whole service.
type Gauge struct {
	Name, Help string
	Value      float64
}

// Watch has the gauges read at each scrape. Those that cannot be read are left out.
func (t *Telemetry) Watch(read func() []Gauge) { t.registry.MustRegister(gauges(read)) }

type gauges func() []Gauge

func (gauges) Describe(chan<- *prometheus.Desc) {}

func (read gauges) Collect(out chan<- prometheus.Metric) {
	for _, g := range read() {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("sentinel_"+g.Name, g.Help, nil, nil), prometheus.GaugeValue, g.Value)
	}
}
