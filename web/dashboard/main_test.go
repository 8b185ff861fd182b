package dashboard

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"sentinel/internal/config"
	"sentinel/internal/sandbox"
	"sentinel/internal/servers/serverstest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

var pair serverstest.Pair

func TestMain(m *testing.M) {
	sandbox.Main()
	slog.SetLogLoggerLevel(slog.LevelWarn)
	defer pair.Close()
	defer chromium.close()
	m.Run()
}

func start(t testing.TB, change ...func(*config.Settings)) *webtest.Service {
	t.Helper()
	s := webtest.Start(t, &pair, append(change, func(s *config.Settings) { s.GitHubPace = 1 })...)
	Mount(s.Server)
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// expect gets a page, and checks its status and that it has each text.
func expect(t *testing.T, c webtest.Client, path string, status int, texts ...string) string {
	t.Helper()
	reply := c.Do(http.MethodGet, path, "")
	if reply.StatusCode != status {
		t.Errorf("GET %s = %d, want %d", path, reply.StatusCode, status)
	}
	for _, text := range texts {
		if !strings.Contains(reply.Body, text) {
			t.Errorf("GET %s lacks %q", path, text)
		}
	}
	return reply.Body
}

func findings(s *webtest.Service, f store.FindingFilter) []store.Finding {
	return must(s.Store.Findings(context.Background(), store.Everything(), f, store.Page{})).Items
}
