package dashboard

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/config"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

// world is a service with a worker, and the App on the repository acme/shop.
type world struct {
	*webtest.Service
	t    *testing.T
	repo *githubtest.Repo
	db   *pgx.Conn
}

type visibility bool

const (
	public  visibility = false
	private visibility = true
)

// injections has a module, named after its table, for each table.
func injections(tables ...string) map[string]string {
	files := map[string]string{}
	for _, table := range tables {
		files[table+".py"] = webtest.Injection(table)
	}
	return files
}

func installed(t *testing.T, v visibility, files map[string]string, change ...func(*config.Settings)) world {
	s := start(t, append([]func(*config.Settings){onlyFlow, func(s *config.Settings) { s.WitnessTime = 0 }}, change...)...)
	w := world{s, t, s.GitHub.AddRepo("acme/shop", files).SetPrivate(bool(v)), must(pgx.Connect(t.Context(), s.Server.Settings.DatabaseURL))}
	t.Cleanup(func() { _ = w.db.Close(t.Context()) })
	s.Work()
	s.CreateApp("acme")
	s.GitHub.Install(w.repo)
	s.AwaitCommit("acme/shop", w.repo.Head(githubtest.Main))
	w.settle()
	return w
}

// settle waits until every webhook has been acted on and every audit has ended.
func (w world) settle() {
	w.t.Helper()
	for range 2 { // an audit's writes lead to webhooks
		w.GitHub.Flush()
		w.Until("the service to be idle", func() (idle bool) {
			err := w.db.QueryRow(w.t.Context(), `SELECT NOT EXISTS (SELECT FROM deliveries WHERE body IS NOT NULL)
				AND NOT EXISTS (SELECT FROM audits WHERE state IN ('queued', 'running'))`).Scan(&idle)
			return err == nil && idle
		})
	}
}

func (w world) push(files map[string]string) {
	w.repo.Push(githubtest.Main, files)
	w.settle()
}

func (w world) call(method, path, body string) {
	w.t.Helper()
	webtest.Call[any](w.Client, method, path, body)
	w.settle()
}

func (w world) audit() { w.call(http.MethodPost, "/api/audits", body("repo", "acme/shop")) }

func (w world) setMode(name string, on bool) {
	w.call(http.MethodPatch, "/api/repositories/1", body(name, on))
}

// decide dismisses, reopens or releases the finding in the file.
func (w world) decide(verb, file string) {
	w.t.Helper()
	reason := either(verb == "dismiss", `, "reason": "test data"`, "")
	w.call(http.MethodPost, "/api/findings/"+verb, fmt.Sprintf(`{"numbers": [%d]%s}`, w.in(file).ID, reason))
}

// in is the newest finding in the file.
func (w world) in(file string) store.Finding {
	w.t.Helper()
	list := webtest.List[store.Finding](w.Client, "/api/findings?q="+file)
	if len(list) == 0 {
		w.t.Fatalf("there is no finding in %s", file)
	}
	return list[0]
}

func (w world) stands(file string, want store.Standing) {
	w.t.Helper()
	if got := w.in(file).Standing; got != want {
		w.t.Errorf("the finding in %s is %s, want %s", file, got, want)
	}
}

// lastPR is GitHub's latest PR for the file, or has the number 0.
func (w world) lastPR(file string) githubtest.PR {
	for _, pr := range slices.Backward(w.repo.PRs()) {
		if strings.Contains(pr.Body, file) {
			return pr
		}
	}
	return githubtest.PR{}
}
