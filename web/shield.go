package web

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// maxBody is the largest request, apart from a webhook.
const maxBody = 1 << 20

// ServeHTTP applies the checks that every request passes, and routes it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began, answer := time.Now(), &statusWriter{ResponseWriter: w, status: http.StatusOK}
	defer func() { s.telemetry.Served(cmp.Or(r.Pattern, "refused"), answer.status, time.Since(began)) }()
	s.setHeaders(w.Header())
	// These three are reached through tunnels and probes that set Host as they please, and show a browser nothing.
	if path := r.URL.Path; path != "/webhooks/github" && path != "/healthz" && path != "/readyz" {
		if !s.knownHost(r.Host) {
			writeError(answer, refusal{http.StatusForbidden, "this service is not known by that name: set SENTINEL_PUBLIC_URL to its address"})
			return
		}
		if !s.sameOrigin(r) {
			writeError(answer, refusal{http.StatusForbidden, "the request does not come from this service's own pages"})
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	}
	s.mux.ServeHTTP(answer, r)
}

func (s *Server) setHeaders(h http.Header) {
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "+
		"connect-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action 'self' "+s.Settings.GitHubURL)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	if s.secure() {
		h.Set("Strict-Transport-Security", "max-age=31536000")
	}
}

func (s *Server) secure() bool { return s.public != nil && s.public.Scheme == "https" }

// knownHost keeps out a page whose own name has been pointed at us. An IP address cannot be.
func (s *Server) knownHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	listening, _, _ := net.SplitHostPort(s.Settings.Listen)
	_, notAddress := netip.ParseAddr(name)
	return notAddress == nil || strings.EqualFold(name, "localhost") || name != "" && strings.EqualFold(name, listening) ||
		s.public != nil && strings.EqualFold(name, s.public.Hostname())
}

// sameOrigin is the defence against forged requests. A change that rides on the
// session's cookie must say where it comes from, as every browser's does.
func (s *Server) sameOrigin(r *http.Request) bool {
	_, noCookie := r.Cookie(s.cookieName(sessionCookie))
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions
	unmarked := r.Header.Get("Origin") == "" && r.Header.Get("Sec-Fetch-Site") == ""
	if !reads && unmarked && noCookie == nil && r.Header.Get("Authorization") == "" {
		return false
	}
	return s.origins.Check(r) == nil
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
