package store_test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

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
		url, ctx, all := pair.Empty(t), t.Context(), store.Everything()
		sql(t, url, string(must(os.ReadFile(file(version)))))
		w := worldOf(t, open(t, url))
		f, a := must(w.Finding(ctx, all, 1)), must(w.LatestAudit(ctx, 1))
		if f.Dismissal != "test data" || f.PR.State != audit.PRRefused || a.State != store.Done || len(must(w.Traces(ctx, all, a.ID))) != 1 ||
			!must(w.Switch(ctx)).Active || string(must(w.SealedApp(ctx))) != "sealed" {
			t.Errorf("schema %d lost data: %+v, %+v", version, f, a)
		}
		must(w.SetSwitch(ctx, "admin", false))
		w.fill(w.repository(2))
		if got, want := layout(t, url), layout(t, first(pair.URLs(t))); got != want {
			t.Errorf("schema %d migrates to something else than a new database has: was a released migration edited?", version)
		}
	}
}

func first(a, _ string) string { return a }

// layout describes a database's columns and indexes.
func layout(t *testing.T, url string) string {
	return fmt.Sprint(sql(t, url, `SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable) FROM information_schema.columns
		WHERE table_schema = 'public' UNION ALL SELECT indexname::text FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1`))
}

// sample is a dump, without its comments and psql's commands, of a database with a row in each lasting table.
func sample(t *testing.T) string {
	url, _ := pair.URLs(t)
	w, ctx := worldOf(t, open(t, url)), t.Context()
	l := w.fill(w.repository(1))
	check(errors.Join(l.End(ctx, store.Done, "", audit.Report{}), w.Dismiss(ctx, store.Admin("admin"), []int64{1}, "test data"),
		w.SaveSealedApp(ctx, "admin", []byte("sealed")), w.AddSession(ctx, "hash", store.Session{Login: "admin"}, time.Hour)))
	must(w.SetSwitch(ctx, "admin", true))
	return regexp.MustCompile(`(?m)^(--.*|\\.*|SET transaction_timeout.*|)\n`).ReplaceAllString(pair.Dump(t, url), "")
}
