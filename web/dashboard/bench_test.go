package dashboard

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sentinel/internal/config"
	"sentinel/internal/servers/serverstest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

// BenchmarkPages times every page, over HTTP, with 1,000 repositories and 200,000 findings.
// The audit that it shows is a real one, with 200 findings.
func BenchmarkPages(b *testing.B) {
	s := start(b, onlyFlow, func(s *config.Settings) { s.WitnessTime = 0 })
	serverstest.Crowd(b, s.Server.Settings.DatabaseURL)
	files := map[string]string{}
	for i := range 200 {
		files[fmt.Sprintf("views_%d.py", i)] = webtest.Injection(fmt.Sprint("table_", i))
	}
	stop := s.Work()
	id := s.Await(s.Submit(s.GitHub.AddRepo("other/large", files).SetPrivate(false).URL())).ID
	stop()
	addReviews(b, s)
	f := findings(s, store.FindingFilter{Text: "find_table_7"})[0]

	paths := map[string]string{
		"search": "/findings?q=views", "search-rare": "/findings?q=handler_123456", "last-page": "/findings?state=&page=3500",
		"filtered": "/findings?severity=medium&analyst=security&page=40", "by-rule": "/findings?group=rule", "by-advisory": "/findings?group=advisory",
		"search-words": "/findings?q=SQL+views.py:12+in+handler", "search-groups": "/findings?group=advisory&q=vulnerable+2024-1",
		"confirmed": "/findings?confidence=confirmed", "not-counted": "/findings?counted=false", "held": "/findings?held=true",
		"last-audits": "/audits?page=600", "last-repositories": "/repositories?page=20",
	}
	for pattern := range (dashboard{}).routes() {
		if path, ok := strings.CutPrefix(pattern, "GET /"); ok {
			paths[strings.NewReplacer("{$}", "overview", "/", "-", "{", "", "}", "").Replace(path)] = fill("/"+path, f, id)
		}
	}
	var worst float64
	for name, path := range paths {
		p95 := percentile95(b, s.Client, path)
		worst = max(worst, p95)
		b.ReportMetric(p95, name+"-p95-ms")
	}
	b.ReportMetric(worst, "worst-p95-ms")
}

func percentile95(b *testing.B, c webtest.Client, path string) float64 {
	times := make([]time.Duration, 40)
	for i := range times {
		began := time.Now()
		if reply := c.Do(http.MethodGet, path, ""); reply.StatusCode != http.StatusOK {
			b.Fatalf("GET %s = %d", path, reply.StatusCode)
		}
		times[i] = time.Since(began)
	}
	slices.Sort(times)
	return float64(times[len(times)*95/100-1].Microseconds()) / 1000
}
