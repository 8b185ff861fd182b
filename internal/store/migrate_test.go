package store_test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/internal/store"
	"sentinel/migrations"
)

var dump = flag.Bool("dump", false, "write the present schema, with data, to testdata")

// TestEachSchemaMigrates opens a dump of each schema with today's code. After adding a migration, run it with -dump.
func TestEachSchemaMigrates(t *testing.T) {
	schemas := len(must(fs.Glob(migrations.Files, "*.sql")))
	file := func(version int) string { return filepath.Join("testdata", fmt.Sprintf("schema-%d.sql", version)) }
	if *dump {
		check(os.WriteFile(file(schemas), []byte(sample(t)), 0o644))
	}
	for version := 1; version <= schemas; version++ {
		url, ctx := pair.Empty(t), t.Context()
		sql(t, url, string(must(os.ReadFile(file(version)))))
		tables := filled(t, url)
		w := worldOf(t, open(t, url))
		if diff := cmp.Diff(tables, slices.DeleteFunc(filled(t, url), func(name string) bool { return !slices.Contains(tables, name) })); diff != "" {
			t.Errorf("schema %d lost the rows of a table:\n%s", version, diff)
		}
		for what, kept := range w.readSample() {
			if !kept {
				t.Errorf("schema %d lost its %s", version, what)
			}
		}
		must(w.SetSwitch(ctx, "admin", false))
		if answer, _ := w.lease(must(w.Repository(ctx, store.Everything(), 1))).Get(ctx, "key"); string(answer) != "answer" {
			t.Errorf("schema %d lost its paid answer", version)
		}
		w.fill(w.repository(2))
		if got, want := layout(t, url), layout(t, first(pair.URLs(t))); got != want {
			t.Errorf("schema %d migrates to something else than a new database has: was a released migration edited?", version)
		}
	}
}

// readSample reads all that sample stored, as the service does, and says of each thing whether it is as it was.
func (w world) readSample() map[string]bool {
	ctx, all, page := w.t.Context(), store.Everything(), store.Page{}
	r, f, a := must(w.Repository(ctx, all, 1)), must(w.Finding(ctx, all, 1)), must(w.LatestAudit(ctx, 1))
	events, hits := must(w.Events(ctx, all, a.ID, 0, 10)), must(w.Search(ctx, all, store.Query{Text: "deliver", Model: "model", Vector: []float32{1, 1}}))
	return map[string]bool{
		"App":          string(must(w.SealedApp(ctx))) == "sealed",
		"installation": slices.Equal(must(w.Installations(ctx)), []store.Installation{{ID: installation, Account: "acme", Allowed: true}}),
		"repository":   r.Name == "acme/app1" && r.Served && r.ReportOnly,
		"audit":        a.State == store.Done && a.CostUSD == 0.1,
		"checkpoint":   string(must(w.Checkpoints(ctx, all, a.ID))[0]) == `{"node":"security","done":true}`,
		"trace":        must(w.Traces(ctx, all, a.ID))[0].Agent == "security",
		"events":       len(events) == 2 && events[1].Kind == audit.Ended,
		"finding":      f.Detail.Rule == "sql-injection" && f.File == "db.py" && f.Dismissal == "test data",
		"history":      len(f.History) == 2 && must(w.Chronicle(ctx, all, 1, page)).Total == 2,
		"counts":       must(w.Groups(ctx, all, store.FindingFilter{}, store.ByRule, nil, page)).Total == 1 && len(must(w.OpenByDay(ctx, all, 1, 7))) == 7,
		"PR":           f.PR.State == audit.PRRefused && must(w.PullRequests(ctx, all, 1, "", page)).Total == 1,
		"index":        len(hits) == 2 && hits[0].File == "mail.py" && len(must(w.Unembedded(ctx, 1, "model", 10))) == 0,
		"actions":      must(w.Actions(ctx, all, 0, page)).Total == 4,
		"switch":       must(w.Switch(ctx)).Active,
	}
}

func first(a, _ string) string { return a }

// layout describes a database's columns, indexes and constraints.
func layout(t *testing.T, url string) string {
	return fmt.Sprint(sql(t, url, `SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default) FROM information_schema.columns
		WHERE table_schema = 'public' UNION ALL SELECT indexname::text FROM pg_indexes WHERE schemaname = 'public'
		UNION ALL SELECT conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace ORDER BY 1`))
}

// sample is a dump, without its comments and psql's commands, of a database with a row in each lasting table.
func sample(t *testing.T) string {
	url, _ := pair.URLs(t)
	s, ctx := open(t, url), t.Context()
	check(s.SaveSealedApp(ctx, "admin", []byte("sealed")))
	w := worldOf(t, s)
	l := w.fill(w.repository(1))
	check(errors.Join(l.End(ctx, store.Done, store.Setback{}, audit.Report{}), w.Dismiss(ctx, store.Admin("admin"), []int64{1}, "test data"),
		w.AddSession(ctx, "hash", store.Session{Login: "admin"}, time.Hour)))
	must(w.SetSwitch(ctx, "admin", true))
	return regexp.MustCompile(`(?m)^(--.*|\\.*|SET transaction_timeout.*|)\n`).ReplaceAllString(pair.Dump(t, url), "")
}
