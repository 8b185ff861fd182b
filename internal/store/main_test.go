package store_test

import (
	"fmt"
	"testing"
	"time"

	"sentinel/audit"
	"sentinel/internal/servers/serverstest"
	"sentinel/internal/store"
)

var pair serverstest.Pair

func TestMain(m *testing.M) {
	defer pair.Close()
	m.Run()
}

// must is for calls that only set a test up. A panic fails the test with the caller's line.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// world is a store with an installation.
type world struct {
	*store.Store
	t testing.TB
}

const installation = 7

func newWorld(t testing.TB) world { return worldOf(t, pair.Store(t)) }

func worldOf(t testing.TB, s *store.Store) world {
	check(s.SaveInstallation(t.Context(), store.Installation{ID: installation, Account: "acme", Allowed: true}))
	return world{s, t}
}

func (w world) repository(n int64) store.Repository {
	return must(w.Install(w.t.Context(), installation, store.Listed{GitHubID: n, Name: fmt.Sprint("acme/app", n), DefaultBranch: "main"}))
}

func (w world) enqueue(r store.Repository, trigger store.Trigger) string {
	return must(w.Enqueue(w.t.Context(), store.Request{RepositoryID: r.ID, Trigger: trigger, By: "admin"}))
}

func (w world) claim() *store.Lease {
	return must(w.Claim(w.t.Context(), "worker", false, time.Minute))
}

func (w world) lease(r store.Repository) *store.Lease {
	w.enqueue(r, store.Submitted)
	return w.claim()
}

func (w world) audit(id string) store.Audit {
	return must(w.Audit(w.t.Context(), store.Everything(), id))
}

// see records an audit that looked everywhere and found these.
func (w world) see(r store.Repository, findings ...audit.Finding) store.Audit {
	l := w.lease(r)
	check(l.Record(w.t.Context(), sighting(findings...)))
	check(l.End(w.t.Context(), store.Done, store.Setback{}, audit.Report{Findings: findings}))
	return w.audit(l.Audit.ID)
}

func sighting(findings ...audit.Finding) store.Sighting {
	return store.Sighting{Branch: "main", Commit: audit.Hash(fmt.Append(nil, findings)), Findings: findings, Final: true,
		Gone: func(audit.Finding) bool { return true }}
}

func (w world) findings(f store.FindingFilter) []store.Finding {
	return must(w.Findings(w.t.Context(), store.Everything(), f, store.Page{})).Items
}

// injection is a finding in a function that queries the table.
func injection(file, function, table string) audit.Finding {
	f := audit.Finding{
		Analyst: audit.Security, Check: audit.CheckFlow, Rule: "sql-injection", Title: "SQL injection", Severity: audit.High,
		File: file, Line: 12, Symbol: function, Subject: "cursor.execute(query)", Evidence: "cursor.execute(query)",
		Frame: &audit.Frame{FirstLine: 8, Lines: []string{"LIMIT = len('" + file + "')", "", "def " + function + "(name):",
			`    query = "SELECT * FROM ` + table + ` WHERE name = " + name`, "    cursor.execute(query)", "", "def after_" + function + "():"}},
	}
	f.ID = f.Key()
	return f
}
