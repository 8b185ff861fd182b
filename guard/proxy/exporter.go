package proxy

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/url"
	"os"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdk "go.opentelemetry.io/otel/sdk/trace"

	"sentinel/guard/policy"
)

// newExporter returns nil when tracing is off.
func newExporter(ctx context.Context, t policy.Tracing) (sdk.SpanExporter, error) {
	switch t.Type {
	case "console":
		return stdouttrace.New(stdouttrace.WithWriter(os.Stdout))
	case "otlp":
		return otlp(ctx, t)
	case "langfuse":
		return langfuse(ctx, t)
	}
	return nil, nil
}

// otlp speaks gRPC, unless the endpoint has the port or the path of OTLP over HTTP.
func otlp(ctx context.Context, t policy.Tracing) (sdk.SpanExporter, error) {
	endpoint := cmp.Or(t.Endpoint, "localhost:4317")
	if !strings.Contains(endpoint, "://") {
		endpoint = map[bool]string{true: "http://", false: "https://"}[*cmp.Or(t.Insecure, new(true))] + endpoint
	}
	address, err := url.Parse(endpoint)
	if err != nil || address.Host == "" {
		return nil, errors.New("tracing.endpoint is not a URL: write it as in http://localhost:4317")
	}
	bare := strings.Trim(address.Path, "/") == ""
	if t.Protocol == "grpc" || t.Protocol == "" && bare && address.Port() != "4318" {
		return otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(endpoint))
	}
	if bare {
		address.Path = "/v1/traces"
	}
	return otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(address.String()))
}

func langfuse(ctx context.Context, t policy.Tracing) (sdk.SpanExporter, error) {
	public, secret := cmp.Or(t.PublicKey, os.Getenv("LANGFUSE_PUBLIC_KEY")), cmp.Or(t.SecretKey, os.Getenv("LANGFUSE_SECRET_KEY"))
	if public == "" || secret == "" {
		return nil, errors.New("tracing to Langfuse needs its keys: set LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY")
	}
	host := cmp.Or(t.Host, os.Getenv("LANGFUSE_HOST"), "https://cloud.langfuse.com")
	if address, err := url.Parse(host); err != nil || address.Host == "" {
		return nil, errors.New("tracing.langfuse_host is not a URL: write it as in https://cloud.langfuse.com")
	}
	return otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(strings.TrimRight(host, "/")+"/api/public/otel/v1/traces"),
		otlptracehttp.WithHeaders(map[string]string{"Authorization": "Basic " + base64.StdEncoding.EncodeToString([]byte(public+":"+secret))}))
}
