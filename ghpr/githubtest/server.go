// Package githubtest is a GitHub for tests: an HTTP server on loopback, backed
// by real git repositories. It has the API under /api/v3, git's smart HTTP at
// /owner/name.git, the pages that create, install and sign in to an App, and
// signed webhooks. Its methods do what people do on GitHub, and return once the
// webhooks that they cause have been answered. All are safe for concurrent use.
package githubtest

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"sentinel/ghpr"
)

// Maintainer is the user who owns every repository and organisation, and whom Server.Token stands for.
const Maintainer = "maintainer"

// Server is one GitHub.
type Server struct {
	URL   string
	Token string

	t       testing.TB
	dir     string
	mux     *http.ServeMux
	closing chan struct{}
	sending sync.Mutex // keeps webhooks in order
	pending sync.WaitGroup

	mu            sync.Mutex
	lastID        int64
	users         map[string]*user
	tokens        map[string]*actor
	repos         []*Repo
	app           *app
	codes         map[string]*user // OAuth codes
	manifests     map[string]*app  // by code
	installations []*installation
	browser       *user
	outbox        []*Delivery
	deliveries    []*Delivery
	dropping      bool
	fault         func(Request) Fault
	requests      []Request
	watch         func(Exchange)
}

// New starts a server that stops when the test ends.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{
		t: t, dir: t.TempDir(), mux: http.NewServeMux(), closing: make(chan struct{}), lastID: 1000,
		users: map[string]*user{}, tokens: map[string]*actor{}, codes: map[string]*user{}, manifests: map[string]*app{},
	}
	s.Token, s.browser = s.AddUser(Maintainer), s.user(Maintainer)
	for _, r := range s.routes() {
		method, path, _ := strings.Cut(r.pattern, " ")
		s.mux.Handle(method+" "+apiRoot+path, s.serve(r))
		if rest, ok := strings.CutPrefix(path, "/repos/{owner}/{repo}"); ok {
			s.mux.Handle(method+" "+apiRoot+"/repositories/{id}"+rest, s.serve(r))
		}
	}
	s.mux.Handle(apiRoot+"/", s.serve(route{handle: func(*call) reply { return notFound() }}))
	s.addPages()
	s.mux.HandleFunc("/", s.serveGit)
	server := httptest.NewUnstartedServer(s.mux)
	s.URL = "http://" + server.Listener.Addr().String()
	server.Start()
	t.Cleanup(func() {
		close(s.closing)
		server.Close()
		s.pending.Wait()
	})
	return s
}

// Options point ghpr at the server, without its waits.
func (s *Server) Options() ghpr.Options { return ghpr.Options{URL: s.URL, Pace: time.Microsecond} }

// AddUser makes a user, with no rights on any repository, and returns a token of theirs.
func (s *Server) AddUser(login string) string {
	defer s.lock()()
	return s.issue("ghp_", &actor{user: s.user(login)})
}

// lock is deferred as `defer s.lock()()`. Unlocking sends the webhooks that were queued meanwhile.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	queued := len(s.outbox)
	return func() {
		more := len(s.outbox) > queued
		s.mu.Unlock()
		if more {
			s.Flush()
		}
	}
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

type user struct {
	id    int64
	login string
}

func (s *Server) user(login string) *user {
	if s.users[login] == nil {
		s.users[login] = &user{id: s.nextID(), login: login}
	}
	return s.users[login]
}

func (u *user) isBot() bool { return strings.HasSuffix(u.login, "[bot]") }

func (s *Server) issue(prefix string, a *actor) string {
	token := prefix + rand.Text()
	s.tokens[token] = a
	return token
}

func (s *Server) check(err error) {
	if err != nil {
		s.t.Errorf("githubtest: %v", err)
	}
}
