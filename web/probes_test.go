package web_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"sentinel/internal/config"
	"sentinel/internal/telemetry"
	"sentinel/web"
	"sentinel/web/webtest"
)

func TestMetricsNeedATokenOnceTheyArePublic(t *testing.T) {
	t.Parallel()
	const token = "the-metrics-token-of-a-test"
	get := func(url, path, token string) webtest.Reply {
		return webtest.Client{T: t, URL: url, Token: token}.Do("GET", path, "")
	}
	expect(t, get(webtest.Start(t, &pair, func(s *config.Settings) { s.PublicURL = "" }).URL, "/metrics", ""), 200)
	expect(t, get(webtest.Start(t, &pair).URL, "/metrics", ""), 401)

	s := webtest.Start(t, &pair, func(s *config.Settings) { s.MetricsToken = token })
	counters, err := telemetry.New(t.Context(), "", "test")
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	web.Probes(mux, s.Server.Service, counters)
	worker := httptest.NewServer(mux)
	defer worker.Close()
	for _, url := range []string{s.URL, worker.URL} {
		for sent, status := range map[string]int{"": 401, "a guess": 401, token: 200} {
			expect(t, get(url, "/metrics", sent), status)
		}
		expect(t, get(url, "/healthz", ""), 200)
	}
	expect(t, get(s.URL, "/metrics", webtest.Token), 200)
	expect(t, get(s.URL, "/api/status", token), 401)
}
