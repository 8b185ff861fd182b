package proxy

import (
	"strings"
	"testing"
)

const stranger = "192.0.2.7:9" // only ever written into a request in memory

func TestKeysAreLentOnlyToLoopbackAndToKeyHolders(t *testing.T) {
	const keys, open = "auth: {keys: 'one, two'}", "auth: {passthrough: true}"
	for _, c := range []struct {
		file    string
		headers []string
		want    string // the key that the provider gets
	}{
		{"", nil, providerKey},
		{"", []string{"Authorization", "Bearer own", "Host", "[::1]:4000", "From", "[::1]:9"}, providerKey},
		{"", []string{"From", stranger}, ""},
		{"", []string{"From", stranger, "Authorization", "Bearer own"}, ""},
		{"", []string{"From", stranger, "Authorization", "Bearer admin"}, providerKey},
		{"", []string{"Host", "rebound.example:4000"}, ""},
		{"", []string{"Host", "localhost.example"}, ""},
		{"", []string{"Origin", "https://page.example"}, ""},
		{"", []string{"Origin", "null"}, ""},
		{"", []string{"Origin", "http://localhost:3000"}, ""},
		{"", []string{"Sec-Fetch-Site", "cross-site"}, ""},
		{"", []string{"X-Forwarded-For", "192.0.2.7"}, ""},
		{keys, nil, ""},
		{keys, []string{"Authorization", "Bearer three"}, ""},
		{keys, []string{"Authorization", "Basic Om9uZQ=="}, ""},
		{keys, []string{"From", stranger, "Authorization", "bearer two"}, providerKey},
		{open, []string{"From", stranger}, ""},
		{open, []string{"From", stranger, "Authorization", "Bearer own"}, "own"},
	} {
		r := newRig(t, support+c.file, provide)
		for _, route := range []string{"POST /v1/chat/completions", "GET /v1/models"} {
			w := r.do(route, ask("Hi", false), c.headers...)
			got, _, calls := r.last()
			if strings.TrimPrefix(got.Header.Get("Authorization"), "Bearer ") != c.want || (c.want == "") != (w.Code == 401 && calls == 0) {
				t.Errorf("%+v at %s gives %d, and the provider gets %v", c, route, w.Code, got.Header)
			}
		}
	}
}

func TestTheGuardsOwnKeysNeverReachAProvider(t *testing.T) {
	r := newRig(t, support+"auth: {keys: [one]}", provide)
	r.proxy.Settings.OpenAIKey = ""
	r.chat("Hi", false, "Authorization", "Bearer one", "X-Api-Key", "one", "Cookie", "k=one")
	if got, _, calls := r.last(); calls != 1 || got.Header.Get("Authorization")+got.Header.Get("X-Api-Key")+got.Header.Get("Cookie") != "" {
		t.Errorf("the provider got %v", got.Header)
	}
}

func TestClientsSeeAndAlterOnlyTheirOwnSessions(t *testing.T) {
	r := newRig(t, support+"auth: {keys: [one, two], passthrough: true}", provide)
	const hostile = "<script>alert(1)</script>"
	r.chat("CALL verify_identity", false, "Authorization", "Bearer one", "X-Session-Id", "shared")
	r.chat("CALL process_refund", false, "Authorization", "Bearer one", "X-Session-Id", hostile)
	if w := r.chat("CALL process_refund", false, "Authorization", "Bearer two", "X-Session-Id", "shared"); w.Code != 400 {
		t.Errorf("another client's verification counted: %d", w.Code)
	}
	for authorization, want := range map[string]string{
		"Bearer one": "sees", "Basic Om9uZQ==": "sees", "Bearer admin": "sees", "Bearer two": "blind", "Bearer own": "refused", "": "refused",
	} {
		for _, route := range []string{"GET /", "GET /api/sessions"} {
			w := r.do(route, "", "Authorization", authorization)
			if body := w.Body.String(); strings.Contains(body, "alert(1)") != (want == "sees") || (w.Code == 401) != (want == "refused") || strings.Contains(body, "<script") {
				t.Errorf("%q at %s gets %d %s", authorization, route, w.Code, body)
			}
		}
	}
	if w := r.do("GET /metrics", "", "Authorization", "Bearer one"); w.Code != 403 {
		t.Errorf("a client gets %d for the metrics", w.Code)
	}
}

func TestThePageIsNotServedToAWebPage(t *testing.T) {
	r := newRig(t, support, provide)
	for _, headers := range [][]string{{"Host", "rebound.example"}, {"From", stranger}, {"Sec-Fetch-Site", "same-site"}} {
		if w := r.do("GET /", "", headers...); w.Code != 401 {
			t.Errorf("%q gets %d", headers, w.Code)
		}
	}
	if w := r.do("GET /", "", "Sec-Fetch-Site", "none"); w.Code != 200 || !strings.Contains(w.Body.String(), "</html>") {
		t.Errorf("the operator gets %d %s", w.Code, w.Body)
	}
}

func TestEachClientHasItsOwnRateLimit(t *testing.T) {
	r := newRig(t, support+"rate_limit: {requests_per_minute: 1}\nauth: {keys: [one, two], passthrough: true}", provide)
	for i, key := range []string{"one", "two", "made-up", "one", "made-up-again"} {
		w := r.chat("Hi", false, "Authorization", "Bearer "+key, "From", stranger)
		if limited := w.Code == 429 && w.Header().Get("Retry-After") != ""; limited != (i >= 3) {
			t.Errorf("request %d gets %d", i, w.Code)
		}
	}
}
