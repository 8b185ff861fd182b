package web_test

import (
	"log/slog"
	"testing"

	"sentinel/internal/sandbox"
	"sentinel/internal/servers/serverstest"
	"sentinel/web/webtest"
)

var pair serverstest.Pair

func TestMain(m *testing.M) {
	sandbox.Main()
	slog.SetLogLoggerLevel(slog.LevelWarn)
	defer pair.Close()
	m.Run()
}

func expect(t *testing.T, reply webtest.Reply, status int) webtest.Reply {
	t.Helper()
	if reply.StatusCode != status {
		t.Errorf("%s %s = %d %s, want %d", reply.Request.Method, reply.Request.URL.RequestURI(), reply.StatusCode, reply.Body, status)
	}
	return reply
}
