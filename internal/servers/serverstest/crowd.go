package serverstest

import (
	_ "embed"
	"testing"
)

//go:embed crowd.sql
var crowd string

// Crowd fills a new database with 1,000 repositories, 200,000 findings, 30,000 audits and 10,000 PRs.
func Crowd(t testing.TB, databaseURL string) {
	t.Helper()
	for _, sql := range []string{crowd, "VACUUM ANALYZE"} {
		if err := run(databaseURL, sql); err != nil {
			t.Fatal(err)
		}
	}
}
