// Package webtest runs the service inside a test, on real servers and the test
// GitHub, and is a client of any service's API. A test binary that runs audits
// must call sandbox.Main first.
package webtest

import (
	"context"
	"net/http/httptest"
	"sync"
	"testing"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/config"
	"sentinel/internal/servers/serverstest"
	"sentinel/internal/store"
	"sentinel/internal/telemetry"
	"sentinel/service"
	"sentinel/web"
)

// Token is the admin token of a test's service.
const Token = "the-admin-token-of-a-test"

// Service is a web server with its own databases and GitHub. It has no worker until Work is called.
type Service struct {
	Client // as the admin
	Server *web.Server
	Store  *store.Store
	GitHub *githubtest.Server

	telemetry *telemetry.Telemetry
}

// Start runs a service until the test ends. Its audits are offline and run only
// the flow and quality checks, and it reviews nothing, unless change says otherwise.
func Start(t testing.TB, pair *serverstest.Pair, change ...func(*config.Settings)) *Service {
	t.Helper()
	s := &Service{GitHub: githubtest.New(t)}
	listener := httptest.NewUnstartedServer(nil)
	settings := pair.Settings(t)
	settings.GitHubURL, settings.PublicURL = s.GitHub.URL, "http://"+listener.Listener.Addr().String()
	settings.AdminToken, settings.EncryptionKey, settings.Checks = Token, "the-key-of-a-test", []string{"flow", "quality"}
	settings.Reviews = false
	for _, change := range change {
		change(&settings)
	}
	svc, err := service.Open(context.Background(), settings)
	must(t, err)
	t.Cleanup(svc.Close)
	s.telemetry, err = telemetry.New(t.Context(), "", "test")
	must(t, err)
	s.Server, err = web.New(svc, s.telemetry, "test")
	must(t, err)
	listener.Config.Handler = s.Server
	listener.Start()
	t.Cleanup(listener.Close)
	s.Store, s.Client = svc.Store, Client{T: t, URL: listener.URL, Token: Token}
	return s
}

// Work starts a worker, which runs until stop is called or the test ends.
func (s *Service) Work() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := (&service.Worker{Service: s.Server.Service, Build: "test", Telemetry: s.telemetry}).Run(ctx); err != nil {
			s.T.Error(err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	s.T.Cleanup(stop)
	return stop
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
