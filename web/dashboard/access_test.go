package dashboard

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/jackc/pgx/v5"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

// fill gives a route's path for the things of one finding.
func fill(path string, f store.Finding, auditID string) string {
	return strings.NewReplacer("{$}", "", "/audits/{id}", auditURL(auditID), "/findings/{id}", findingURL(f.ID),
		"/repositories/{id}", repositoryURL(f.RepositoryID), "/reviews/{id}", fmt.Sprint("/reviews/", f.RepositoryID), "{key}", f.Key).Replace(path)
}

// addReviews gives each repository a review that has not run, under the repository's own ID.
func addReviews(t testing.TB, s *webtest.Service) {
	db := must(pgx.Connect(t.Context(), s.Server.Settings.DatabaseURL))
	defer db.Close(t.Context())
	must(db.Exec(t.Context(), `INSERT INTO reviews (id, repository_id, number, title, url, author, stranger, own, state, base, head, head_at)
		OVERRIDING SYSTEM VALUE SELECT id, id, 99, 'A change to ' || name, '', 'dev', false, false, 'open', 'main', head, now() FROM repositories`))
}

func TestOneUserCannotReachAnothersRepository(t *testing.T) {
	s := start(t, onlyFlow)
	s.Work()
	s.CreateApp("acme")
	own := s.GitHub.AddRepo("acme/own", map[string]string{"own.py": webtest.Injection("own")})
	other := s.GitHub.AddRepo("acme/hush", map[string]string{"hush.py": webtest.Injection("hush")})
	s.GitHub.AddUser("guest")
	own.AddCollaborator("guest")
	s.GitHub.Install(own, other)
	ownAudit, otherAudit := s.AwaitCommit("acme/own", own.Head(githubtest.Main)).ID, s.AwaitCommit("acme/hush", other.Head(githubtest.Main)).ID
	mine, theirs := findings(s, store.FindingFilter{Text: "own.py"})[0], findings(s, store.FindingFilter{Text: "hush.py"})[0]
	webtest.Call[any](s.Client, http.MethodPatch, fmt.Sprint("/api/repositories/", theirs.RepositoryID), `{"paused": true}`)
	addReviews(t, s)
	guest, nobody := s.NewBrowser(), s.NewBrowser()
	s.GitHub.BrowseAs("guest")
	if page := expect(t, guest, "/login/github", http.StatusOK, "acme/own", "Kill switch off", "Critical findings"); strings.Contains(page, "Halt all") || strings.Contains(page, "spend") {
		t.Error("a guest is shown the admin's controls")
	}

	for pattern := range (dashboard{}).routes() {
		method, path, _ := strings.Cut(pattern, " ")
		if reply := nobody.Do(method, fill(path, theirs, otherAudit), ""); reply.Request.URL.Path != "/login" {
			t.Errorf("%s answers someone who is not signed in", pattern)
		}
		check := func(path string, want int) {
			if reply := guest.Do(method, path, ""); reply.StatusCode != want || strings.Contains(reply.Body, "hush") {
				t.Errorf("%s %s = %d, want %d and no word of the other repository", method, path, reply.StatusCode, want)
			}
		}
		if strings.HasPrefix(path, "/setup") {
			check(path, http.StatusForbidden)
			continue
		}
		check(fill(path, mine, ownAudit), http.StatusOK)
		if strings.Contains(path, "{id}") {
			check(fill(path, theirs, otherAudit), http.StatusNotFound)
			expect(t, s.Client, fill(path, theirs, otherAudit), http.StatusOK)
		}
	}
	expect(t, guest, auditURL(ownAudit)+"/findings/"+theirs.Key, http.StatusNotFound)
	for _, list := range []string{"/findings?", "/findings?group=rule&", "/audits?", "/pull-requests?"} {
		expect(t, guest, list+"repo=acme/hush", http.StatusNotFound)
	}
	expect(t, guest, "/findings?q=hush", http.StatusOK, "No findings match")
	expect(t, guest, "/repositories?q=hush", http.StatusOK, "No repositories match")

	// Nor do its figures show in any total.
	for client, n := range map[webtest.Client]string{guest: "1", s.Client: "2"} {
		expect(t, client, "/", http.StatusOK, "High <b>"+n+"</b>", "Opened <b>"+n+"</b>", "PRs to review</span><b>"+n+"</b>")
		expect(t, client, "/findings?group=rule", http.StatusOK, `<td class="n some">`+n+"</td>")
	}

	for id, want := range map[string]int{ownAudit: http.StatusSwitchingProtocols, otherAudit: http.StatusNotFound} {
		conn, response, err := websocket.Dial(t.Context(), s.URL+"/api"+auditURL(id)+"/events", &websocket.DialOptions{HTTPClient: guest.Browser}) //nolint:bodyclose // Dial closes it
		if response == nil || response.StatusCode != want {
			t.Errorf("the socket of audit %s: %v, want status %d", id, err, want)
		}
		if err == nil {
			_ = conn.CloseNow()
		}
	}
	for _, call := range [][3]string{
		{http.MethodPost, "/api/findings/dismiss", fmt.Sprintf(`{"numbers": [%d, %d], "reason": "x"}`, mine.ID, theirs.ID)},
		{http.MethodPost, "/api/findings/release", numbers(theirs.ID)},
		{http.MethodPost, "/api/audits", body("repo", "acme/hush")},
		{http.MethodPost, "/api" + auditURL(otherAudit) + "/rerun", ""},
		{http.MethodPatch, "/api" + repositoryURL(theirs.RepositoryID), body("paused", false)},
		{http.MethodPut, "/api/kill-switch", body("active", true)},
	} {
		if reply := guest.Do(call[0], call[1], call[2]); reply.StatusCode != http.StatusNotFound && reply.StatusCode != http.StatusForbidden {
			t.Errorf("%v = %d", call, reply.StatusCode)
		}
	}
}

func TestSignInReturnsOnlyToOurOwnPages(t *testing.T) {
	s := start(t)
	s.Submit("acme/shop")
	for wanted, want := range map[string]string{
		"/audits?state=queued": "/audits", "//127.0.0.1:1/": "", `/\127.0.0.1:1/`: "", "http://127.0.0.1:1/": "", "/\t/127.0.0.1:1/": "",
	} {
		c := s.Client
		c.Browser = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		location := c.Do(http.MethodGet, "/", "", "Cookie", returnCookie+"="+url.QueryEscape(wanted)).Header.Get("Location")
		if got, _, _ := strings.Cut(location, "?"); got != want {
			t.Errorf("wanting %q leads to %q", wanted, location)
		}
	}
}
