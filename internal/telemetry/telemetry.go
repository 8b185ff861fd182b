// Package telemetry turns audits' events into Prometheus metrics and
// OpenTelemetry spans. It contacts only the operator's collector. Metrics name
// no repository, and spans hold no code and no prompt.
package telemetry

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// Telemetry is one process's metrics and spans.
type Telemetry struct {
	registry *prometheus.Registry
	metrics  metrics
	spans    *sdk.TracerProvider
}

// New sends spans over OTLP/HTTP to the endpoint, or nowhere if it is empty.
// The usual OTEL_ variables, such as OTEL_EXPORTER_OTLP_HEADERS, apply.
func New(ctx context.Context, endpoint, version string) (*Telemetry, error) {
	t := &Telemetry{registry: prometheus.NewRegistry()}
	t.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	t.metrics = newMetrics(t.registry)
	if endpoint == "" {
		t.spans = sdk.NewTracerProvider(sdk.WithSampler(sdk.NeverSample()))
		return t, nil
	}
	if u, err := url.Parse(endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must be an address such as http://127.0.0.1:4318")
	}
	const path = "/v1/traces"
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(strings.TrimSuffix(strings.TrimRight(endpoint, "/"), path)+path))
	if err != nil {
		return nil, err
	}
	t.spans = sdk.NewTracerProvider(sdk.WithBatcher(exporter),
		sdk.WithResource(resource.NewSchemaless(attribute.String("service.name", "sentinel"), attribute.String("service.version", version))))
	return t, nil
}

// Close sends the spans that are left.
func (t *Telemetry) Close(ctx context.Context) error { return t.spans.Shutdown(ctx) }

// Handler serves the metrics.
func (t *Telemetry) Handler() http.Handler {
	return promhttp.HandlerFor(t.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: 4})
}
