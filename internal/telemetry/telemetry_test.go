package telemetry

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"sentinel/audit"
)

func TestEventsBecomeSpansAndMetrics(t *testing.T) {
	received := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.URL.Path == "/otel/v1/traces" && r.Header.Get("x-api-key") == "key" {
			received <- body
		}
	}))
	defer server.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-api-key=key")
	telemetry, err := New(t.Context(), server.URL+"/otel/", "test")
	if err != nil {
		t.Fatal(err)
	}
	run := telemetry.Begin("id", "acme/shop")
	for _, e := range []audit.Event{
		{Kind: audit.NodeStarted},
		{Kind: audit.ToolCalled, Name: "read_file", Text: "private code"},
		{Kind: audit.ModelCalled, Name: "small", Status: audit.OK, Usage: audit.Usage{InputTokens: 7, CostUSD: 0.25}},
		{Kind: audit.NodeEnded, Status: audit.OK},
	} {
		e.Node, e.Time = audit.NodeSecurity, time.Now()
		run.Observe(e)
	}
	run.End("done", audit.Report{})
	if err := telemetry.Close(t.Context()); err != nil || len(received) == 0 {
		t.Fatalf("no spans arrived: %v", err)
	}

	body := <-received
	var request collector.ExportTraceServiceRequest
	if err := proto.Unmarshal(body, &request); err != nil || strings.Contains(string(body), "private code") {
		t.Fatalf("%v: %q", err, body)
	}
	spans, names, parents := request.ResourceSpans[0].ScopeSpans[0].Spans, map[string]string{}, map[string]string{}
	for _, span := range spans {
		names[string(span.SpanId)] = span.Name
	}
	for _, span := range spans {
		parents[span.Name] = names[string(span.ParentSpanId)]
	}
	if diff := cmp.Diff(map[string]string{"audit": "", "security": "audit", "execute_tool read_file": "security", "chat small": "security"}, parents); diff != "" {
		t.Error(diff)
	}

	scrape := httptest.NewRecorder()
	telemetry.Handler().ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, want := range []string{`sentinel_audits_total{state="done"} 1`, `sentinel_model_cost_usd_total{model="small"} 0.25`} {
		if !strings.Contains(scrape.Body.String(), want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	if strings.Contains(scrape.Body.String(), "acme") {
		t.Error("the metrics name a repository")
	}
}
