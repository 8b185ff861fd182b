package track_test

import (
	"testing"

	"sentinel/audit"
	"sentinel/internal/track"
)

func injection(file, symbol, query string, entries ...string) audit.Finding {
	f := audit.Finding{Rule: "sql-injection", File: file, Symbol: symbol, Subject: query, Evidence: "db.execute(" + query + ")", Severity: audit.High}
	for _, entry := range entries {
		f.Facts.Sources = append(f.Facts.Sources, audit.Source{Kind: "request", File: "views.py", Symbol: entry, Name: "q"})
	}
	f.ID = f.Key()
	return f
}

func TestWhatAChangeAdds(t *testing.T) {
	const known, wholly = "known", "new"
	old := injection("db.py", "find", "users", "search")
	doubted, repeated := old, old
	doubted.Lower("Only an admin reaches it.")
	repeated.Facts.Repeats = []audit.Span{{End: 1}}
	type all = []audit.Finding
	for name, c := range map[string]struct {
		before, now all
		want        audit.AdditionKind // of the last
		decided     bool               // a decision on the first covers it
	}{
		"unchanged":         {all{old}, all{old}, known, true},
		"moved":             {all{old}, all{injection("models.py", "lookup", "users", "search")}, known, true},
		"its route renamed": {all{old}, all{injection("db.py", "find", "users", "seek")}, known, true},
		"a route removed":   {all{injection("db.py", "find", "users", "search", "export")}, all{old}, known, true},
		"newly doubted":     {all{old}, all{doubted}, known, true},
		"a route added":     {all{old}, all{injection("db.py", "find", "users", "search", "export")}, audit.NewEntry, false},
		"moved, with one":   {all{old}, all{injection("models.py", "find", "users", "search", "export")}, audit.NewEntry, false},
		"a site added":      {all{old}, all{repeated}, audit.NewSite, false},
		"its doubt removed": {all{doubted}, all{old}, audit.Worsened, false},
		"copied":            {all{old}, all{old, injection("copy.py", "find", "users", "search")}, audit.Copied, false},
		"replaced":          {all{old}, all{injection("orders.py", "find", "orders", "search")}, audit.Replaced, false},
		"another":           {all{old}, all{old, injection("orders.py", "find", "orders", "search")}, wholly, false},
	} {
		d, id := track.Compare(track.Version{Findings: c.before}, track.Version{Findings: c.now}), c.now[len(c.now)-1].ID
		got := d.Added[id].Kind
		if _, ok := d.Known[id]; ok {
			got = known
		} else if got == "" {
			got = wholly
		}
		if _, decided := track.Decided(c.before, c.now)[id]; got != c.want || decided != c.decided {
			t.Errorf("%s: %s, decided %t", name, got, decided)
		}
	}
}
