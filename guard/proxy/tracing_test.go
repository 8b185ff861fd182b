package proxy

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func traceARefund(t *testing.T, settings string) {
	r := newRig(t, support+"tracing: {service_name: desk, "+settings+"}", provide)
	r.chat("Private words. CALL process_refund", false, "X-Session-Id", "session-7")
	r.close()
}

func checkSpans(t *testing.T, spans string, more ...string) {
	t.Helper()
	for _, want := range append(more, "desk", "session-7", "verify_first", "gen_ai.request.model") {
		if !strings.Contains(spans, want) || strings.Contains(spans, "Private") {
			t.Errorf("want %q and no message in %q", want, spans)
		}
	}
}

func TestSpansReachACollector(t *testing.T) {
	for settings, want := range map[string]string{
		"type: otlp, endpoint: '%s'":                                                          "/opentelemetry.proto.collector.trace.v1.TraceService/Export ",
		"type: otlp, protocol: http, endpoint: '%s'":                                          "/v1/traces ",
		"type: langfuse, langfuse_public_key: p, langfuse_secret_key: s, langfuse_host: '%s'": "/api/public/otel/v1/traces Basic cDpz",
	} {
		received := make(chan string, 16)
		collector := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			received <- fmt.Sprint(r.URL.Path, " ", r.Header.Get("Authorization"), string(body))
			if r.ProtoMajor == 2 { // an empty gRPC message
				w.Header().Set("Content-Type", "application/grpc")
				w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
				_, _ = w.Write(make([]byte, 5))
			}
		}))
		collector.Config.Protocols = new(http.Protocols)
		collector.Config.Protocols.SetHTTP1(true)
		collector.Config.Protocols.SetUnencryptedHTTP2(true)
		collector.Start()
		traceARefund(t, fmt.Sprintf(settings, collector.URL))
		collector.Close()
		var spans string
		for len(received) > 0 {
			spans += <-received
		}
		checkSpans(t, spans, want)
	}
}

func TestSpansReachTheConsole(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer func(stdout *os.File) { os.Stdout = stdout; file.Close() }(os.Stdout)
	os.Stdout = file
	traceARefund(t, "type: console")
	spans, _ := os.ReadFile(file.Name())
	checkSpans(t, string(spans))
}
