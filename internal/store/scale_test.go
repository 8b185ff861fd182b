package store_test

import (
	"slices"
	"testing"
	"time"

	"sentinel/internal/servers/serverstest"
	"sentinel/internal/store"
)

// BenchmarkLists reads pages of 200,000 findings in 1,000 repositories.
func BenchmarkLists(b *testing.B) {
	url, _ := pair.URLs(b)
	serverstest.Crowd(b, url)
	s, some := open(b, url), store.Scope{}
	for id := range int64(100) {
		some.Repositories = append(some.Repositories, 7*id+1)
	}
	for name, c := range map[string]struct {
		scope  store.Scope
		filter store.FindingFilter
		page   int
	}{
		"open":       {store.Everything(), store.FindingFilter{State: store.FindingOpen}, 1},
		"last-page":  {store.Everything(), store.FindingFilter{}, 4000},
		"scoped":     {some, store.FindingFilter{State: store.FindingOpen, Severity: "high"}, 20},
		"common":     {store.Everything(), store.FindingFilter{Text: "views"}, 1},
		"rare":       {store.Everything(), store.FindingFilter{Text: "handler_123456"}, 1},
		"no-trigram": {store.Everything(), store.FindingFilter{Text: "zq"}, 1},
	} {
		var times []time.Duration
		for range 7 {
			began := time.Now()
			must(s.Findings(b.Context(), c.scope, c.filter, store.Page{Number: c.page}))
			times = append(times, time.Since(began))
		}
		slices.Sort(times)
		b.ReportMetric(float64(times[3].Microseconds())/1000, name+"-ms")
	}
}
