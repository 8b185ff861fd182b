package proxy

import (
	"context"
	"net/http"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"sentinel/guard"
	"sentinel/guard/policy"
)

// tracing makes a span of each call, and one under it of each violation. No
// span holds a message's text. A nil one does nothing.
type tracing struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

func newTracing(ctx context.Context, settings policy.Tracing) (*tracing, error) {
	exporter, err := newExporter(ctx, settings)
	if exporter == nil || err != nil {
		return nil, err
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter, sdk.WithBatchTimeout(time.Second)),
		sdk.WithResource(resource.NewSchemaless(attribute.String("service.name", settings.ServiceName))))
	return &tracing{provider, provider.Tracer("sentinel/guard")}, nil
}

func (t *tracing) begin(r *http.Request, to route) (_ *http.Request, end func()) {
	if t == nil {
		return r, func() {}
	}
	ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
	ctx, span := t.tracer.Start(ctx, "chat", trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(
		attribute.String("gen_ai.operation.name", "chat"), attribute.String("gen_ai.provider.name", to.Provider),
		attribute.String("gen_ai.request.model", to.Model)))
	return r.WithContext(ctx), func() { span.End() }
}

func (t *tracing) usage(ctx context.Context, response []byte) {
	if t != nil {
		usage := gjson.GetBytes(response, "usage")
		trace.SpanFromContext(ctx).SetAttributes(attribute.Int64("gen_ai.usage.input_tokens", usage.Get("prompt_tokens").Int()+usage.Get("input_tokens").Int()),
			attribute.Int64("gen_ai.usage.output_tokens", usage.Get("completion_tokens").Int()+usage.Get("output_tokens").Int()))
	}
}

func (t *tracing) record(ctx context.Context, o guard.Outcome) {
	if t == nil {
		return
	}
	span, id := trace.SpanFromContext(ctx), attribute.String("session.id", o.Session)
	span.SetAttributes(id, attribute.String("sentinel.state", o.State))
	if o.Failure != nil {
		span.SetAttributes(attribute.Bool("sentinel.unchecked", true))
	}
	if o.Refusal != nil {
		span.SetStatus(codes.Error, refused(o.Refusal).code)
	}
	for _, v := range o.Violations {
		_, child := t.tracer.Start(ctx, "violation", trace.WithAttributes(id, attribute.String("sentinel.engine", v.Engine),
			attribute.String("sentinel.rule", v.Rule), attribute.String("sentinel.action", v.Action.String())))
		child.End()
	}
}

func (t *tracing) close() error {
	if t == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return t.provider.Shutdown(ctx)
}
