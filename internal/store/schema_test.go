package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"sentinel/audit"
	"sentinel/internal/store"
)

func open(t testing.TB, url string) *store.Store {
	s := must(store.Open(t.Context(), url))
	t.Cleanup(s.Close)
	return s
}

// sql runs statements, and gives the first column of the last one's rows.
func sql(t testing.TB, url, statements string) (values []string) {
	conn := must(pgx.Connect(t.Context(), url))
	defer conn.Close(t.Context())
	results := must(conn.PgConn().Exec(t.Context(), statements).ReadAll())
	for _, row := range results[len(results)-1].Rows {
		values = append(values, string(row[0]))
	}
	return values
}

// filled lists the tables that have rows.
func filled(t testing.TB, url string) []string {
	return sql(t, url, `SELECT tablename FROM pg_tables WHERE schemaname = 'public'
		AND query_to_xml(format('SELECT 1 FROM %I LIMIT 1', tablename), false, false, '')::text LIKE '%<row>%' ORDER BY 1`)
}

// fill leaves a row in every table that holds something of a repository.
func (w world) fill(r store.Repository) *store.Lease {
	ctx, l, f := w.t.Context(), w.lease(r), injection("db.py", "find", "users")
	must(l.Budget(store.Caps{Audit: 1, Day: 1}).Reserve(ctx, 0.1))
	check(errors.Join(
		l.SaveCheckpoint(ctx, audit.NodeSecurity, []byte(`{"node":"security","done":true}`), []audit.Trace{{Agent: "security"}}),
		l.AddEvents(ctx, []audit.Event{{Kind: audit.NodeStarted}}), l.Put(ctx, "key", []byte("answer")), l.Record(ctx, sighting(f)),
		l.SavePullRequests(ctx, []audit.PullRequest{{Number: 1, State: audit.PRRefused, Findings: []string{f.ID}}}),
		l.SaveIndex(ctx, store.Index{Commit: "commit", Added: []store.Version{{File: "db.py", Hash: "1"}, {File: "mail.py", Hash: "1"}},
			Chunks: []store.Chunk{{File: "db.py", Symbol: "find", Text: "def find(name): ..."}, {File: "mail.py", Symbol: "send", Text: "def send(): ..."}}})))
	_, _, err := w.SetModes(ctx, store.Admin("admin"), r.ID, store.ModeChange{ReportOnly: new(true)})
	check(err)
	must(l.ClaimPR(ctx, "sentinel/a", 10))
	review, _, err := w.SaveOffer(ctx, r.ID, store.Offer{Number: 2, State: store.OfferMerged, Base: "main", Head: "head"})
	check(err)
	must(w.Obey(ctx, review, "reply/1", store.Order{By: "admin", Reason: "test data", Dismiss: []audit.Finding{injection("new.py", "find", "orders")}}))
	texts := must(w.Unembedded(ctx, r.ID, "model", 10))
	var vectors [][]float32
	for _, text := range texts {
		vectors = append(vectors, []float32{1, float32(strings.Count(text.Text, "send"))})
	}
	check(w.SaveEmbeddings(ctx, r.ID, "model", texts, vectors))
	return l
}

func TestUninstallingDeletesAllThatWasDerived(t *testing.T) {
	url, _ := pair.URLs(t)
	w := worldOf(t, open(t, url))
	check(w.fill(w.repository(1)).End(t.Context(), store.Halted, store.Setback{}, audit.Report{})) // which leaves its notice
	unused := sql(t, url, `SELECT tablename FROM pg_tables WHERE schemaname = 'public'
		AND tablename <> ALL ('{`+strings.Join(filled(t, url), ",")+`}') ORDER BY 1`)
	if diff := cmp.Diff([]string{"app", "chores", "deliveries", "sessions", "workers"}, unused); diff != "" {
		t.Errorf("fill must put a row in each new table that holds something of a repository:\n%s", diff)
	}
	check(w.DeleteInstallation(t.Context(), installation))
	if diff := cmp.Diff([]string{"identity", "kill_switch", "sentinel_migrations", "spend_days"}, filled(t, url)); diff != "" {
		t.Error(diff)
	}
}

func TestNothingCrossesBetweenRepositories(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	theirs, mine := w.repository(1), w.repository(2)
	id := w.fill(theirs).Audit.ID
	check(w.AddSession(ctx, "hash", store.Session{Login: "user", Repositories: []int64{2}}, time.Hour))
	scope := must(w.Viewer(ctx, "hash")).Scope
	_, cached := w.lease(mine).Get(ctx, "key")
	_, audit := w.Audit(ctx, scope, id)
	_, finding := w.Finding(ctx, scope, w.findings(store.FindingFilter{})[0].ID)
	if cached || !errors.Is(audit, store.ErrNotFound) || !errors.Is(finding, store.ErrNotFound) {
		t.Errorf("answer %t, audit %v, finding %v", cached, audit, finding)
	}
	for name, n := range map[string]int{
		"findings":     len(must(w.Findings(ctx, scope, store.FindingFilter{}, store.Page{})).Items),
		"events":       len(must(w.Events(ctx, scope, id, 0, 10))),
		"checkpoints":  len(must(w.Checkpoints(ctx, scope, id))),
		"traces":       len(must(w.Traces(ctx, scope, id))),
		"PRs":          must(w.PullRequests(ctx, scope, 0, "", store.Page{})).Total,
		"actions":      must(w.Actions(ctx, scope, 0, store.Page{})).Total,
		"chunks":       len(must(w.Search(ctx, scope, store.Query{Text: "def"}))),
		"repositories": must(w.Repositories(ctx, scope, "", store.Page{})).Total - 1,
		"zero scope":   must(w.Repositories(ctx, store.Scope{}, "", store.Page{})).Total,
	} {
		if n != 0 {
			t.Errorf("%s: %d", name, n)
		}
	}
}

func TestSearch(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	r := w.repository(1)
	w.fill(r)
	if left := must(w.Unembedded(ctx, r.ID, "model", 10)); len(left) != 0 {
		t.Errorf("would embed %v again", left)
	}
	for want, query := range map[string]store.Query{"db.py": {Text: "FIND("}, "mail.py": {Text: "deliver", Model: "model", Vector: []float32{1, 1}}} {
		if hits := must(w.Search(ctx, store.Everything(), query)); len(hits) == 0 || hits[0].File != want {
			t.Errorf("%q found %+v", query.Text, hits)
		}
	}
	// "s" is a stop word that the other chunk holds, and "finds" is in neither.
	if hits := must(w.Search(ctx, store.Everything(), store.Query{Text: "where s finds \x00"})); len(hits) != 1 || hits[0].File != "db.py" {
		t.Errorf("a sentence found %+v", hits)
	}
}

func TestAnIndexKeepsOnlyWhatIsAsItWas(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	r := w.repository(1)
	l, db := w.fill(r), store.Version{File: "db.py", Hash: "1"}
	for _, c := range []struct {
		index store.Index
		want  string
		whole bool
	}{
		{store.Index{Commit: "b", Kept: []store.Version{db}, Added: []store.Version{{File: "mail.py", Hash: "2"}},
			Chunks: []store.Chunk{{File: "mail.py", Symbol: "post", Text: "def post(): ..."}}}, "find post", true},
		{store.Index{Commit: "c", Kept: []store.Version{db, {File: "mail.py", Hash: "1"}}}, "find", false},
		{store.Index{Commit: "d"}, "", true},
	} {
		check(l.SaveIndex(ctx, c.index))
		var symbols []string
		for _, hit := range must(w.Search(ctx, store.Everything(), store.Query{Text: "def"})) {
			symbols = append(symbols, hit.Symbol)
		}
		slices.Sort(symbols)
		if got, whole := strings.Join(symbols, " "), must(w.Indexed(ctx, r.ID, c.index.Commit)); got != c.want || whole != c.whole {
			t.Errorf("at %s the index has %q, whole: %t", c.index.Commit, got, whole)
		}
	}
}

func TestInstallFollowsNames(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	submitted := must(w.AddRepository(ctx, "ACME/App1"))
	renamed := must(w.Install(ctx, installation, store.Listed{GitHubID: w.repository(1).GitHubID, Name: "acme/shop"}))
	heir := must(w.Install(ctx, installation, store.Listed{GitHubID: 2, Name: "acme/shop"}))
	if renamed.ID != submitted.ID || !renamed.Served || heir.ID == renamed.ID {
		t.Errorf("submitted %+v, renamed %+v, heir %+v", submitted, renamed, heir)
	}
}

func TestASubmittedAuditSurvivesAnInstallAndARename(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	for n := range int64(30) {
		var installing sync.WaitGroup
		installing.Go(func() { w.repository(n + 1) })
		id := w.enqueue(must(w.AddRepository(ctx, fmt.Sprint("acme/app", n+1))), store.Submitted)
		installing.Wait()
		w.audit(id)
	}
	id := w.enqueue(must(w.AddRepository(ctx, "acme/renamed")), store.Submitted)
	if r := must(w.Install(ctx, installation, store.Listed{GitHubID: 1, Name: "acme/renamed"})); w.audit(id).RepositoryID != r.ID {
		t.Error("the audit stayed with the name")
	}
}

func TestPruneKeepsReports(t *testing.T) {
	url, _ := pair.URLs(t)
	w, ctx, all := worldOf(t, open(t, url)), t.Context(), store.Everything()
	l := w.fill(w.repository(1))
	check(l.End(ctx, store.Done, store.Setback{}, audit.Report{}))
	count := func() [3]int {
		return [3]int{len(must(w.Events(ctx, all, l.Audit.ID, 0, 10))), len(must(w.Traces(ctx, all, l.Audit.ID))), len(must(w.Checkpoints(ctx, all, l.Audit.ID)))}
	}
	check(w.Prune(ctx, time.Hour))
	fresh := count()
	sql(t, url, `UPDATE audits SET ended_at = now() - interval '1 year'`)
	check(w.Prune(ctx, time.Hour))
	if old := count(); fresh != [3]int{2, 1, 1} || old != [3]int{0, 0, 1} {
		t.Errorf("events, traces and checkpoints: %v when fresh, %v when old", fresh, old)
	}
}

func TestExistsLeavesAnotherProgramsDatabaseAlone(t *testing.T) {
	ours, _ := pair.URLs(t)
	theirs := pair.Empty(t)
	if !must(store.Exists(t.Context(), ours)) || must(store.Exists(t.Context(), theirs)) || must(store.Exists(t.Context(), "sqlite:///app.db")) || filled(t, theirs) != nil {
		t.Error("a database was mistaken, or changed")
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	url, _ := pair.URLs(t)
	sql(t, url, `INSERT INTO sentinel_migrations (version_id, is_applied) VALUES (9999, true)`)
	if _, err := store.Open(t.Context(), url); err == nil || !strings.Contains(err.Error(), "upgrade Sentinel") {
		t.Errorf("Open = %v", err)
	}
}
