// Package web is the service's HTTP side: the JSON API and its WebSockets, the
// webhook intake, sign-in, health and metrics. Pages are mounted on it. All that
// a request reads or changes goes through its viewer's scope.
package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"sentinel/internal/telemetry"
	"sentinel/service"
)

// Server answers the service's requests.
type Server struct {
	*service.Service
	// ErrorPage shows a browser why one of this package's routes failed. It is plain text unless replaced.
	ErrorPage func(w http.ResponseWriter, r *http.Request, status int, message string)

	version   string
	telemetry *telemetry.Telemetry
	public    *url.URL // nil without a public URL
	proxies   []netip.Prefix
	attempts  *attempts
	origins   *http.CrossOriginProtection
	mux       *http.ServeMux
	pages     http.Handler

	largeWebhooks chan struct{} // a place for each that is being read
}

// New makes a server without pages. The settings must hold an admin token.
func New(svc *service.Service, t *telemetry.Telemetry, version string) (*Server, error) {
	s := &Server{
		Service: svc, version: version, telemetry: t, attempts: newAttempts(), largeWebhooks: make(chan struct{}, 8),
		origins: http.NewCrossOriginProtection(), mux: http.NewServeMux(), pages: http.NotFoundHandler(),
		ErrorPage: func(w http.ResponseWriter, _ *http.Request, status int, message string) {
			http.Error(w, message, status)
		},
	}
	if err := s.readSettings(); err != nil {
		return nil, err
	}
	probes(s.mux, svc, t, s.mayScrape)
	s.mux.HandleFunc("POST /webhooks/github", s.webhook)
	s.mux.HandleFunc("GET /login", s.followLink)
	s.mux.HandleFunc("POST /logout", s.logout)
	s.mux.Handle("GET "+GitHubSignInPath, s.page(s.startGitHubSignIn))
	s.mux.Handle("GET "+signInCallbackPath, s.page(s.finishGitHubSignIn))
	s.mux.Handle("GET "+appCreatedPath, s.page(s.appCreated))
	s.mux.Handle("GET "+orgAppCreatedPath, s.page(s.appCreated))
	s.mux.Handle("GET "+appInstalledPath, s.page(s.appInstalled))
	for pattern, route := range s.routes() {
		s.mux.Handle(pattern, s.api(route))
	}
	s.mux.Handle("/api/", s.api(s.noRoute))
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { s.pages.ServeHTTP(w, r) })
	return s, nil
}

func (s *Server) readSettings() (err error) {
	if s.Settings.AdminToken == "" {
		return errors.New("there is no admin token: set SENTINEL_ADMIN_TOKEN")
	}
	for _, text := range s.Settings.TrustedProxies {
		network, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			return errors.New("SENTINEL_TRUSTED_PROXIES must list networks, such as 127.0.0.1/32,10.0.0.0/8")
		}
		s.proxies = append(s.proxies, network)
	}
	if s.Settings.PublicURL == "" {
		return nil
	}
	u, err := url.Parse(strings.TrimRight(s.Settings.PublicURL, "/"))
	if err != nil || u.Host == "" || u.Path != "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("SENTINEL_PUBLIC_URL must be an address without a path, such as https://sentinel.example.com")
	}
	s.public = &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host)}
	return s.origins.AddTrustedOrigin(s.public.String())
}

// Mount gives pages every request that has no route here, GET /login without a token among them.
// They come after the Host and origin checks, with the security headers set, and ask Viewer who is there.
func (s *Server) Mount(pages http.Handler) { s.pages = pages }

// BaseURL is the address that the request's browser knows the service by, without a trailing slash.
func (s *Server) BaseURL(r *http.Request) string {
	if s.public != nil {
		return s.public.String()
	}
	return "http://" + r.Host
}

// Serve answers on the listener until the context ends, and then for a moment what has begun.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	sockets, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	server := &http.Server{
		Handler: handler, BaseContext: func(net.Listener) context.Context { return sockets },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(sockets, 3*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
