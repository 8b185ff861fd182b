package main

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

// A worker is killed as the first review takes effect, and every other write to GitHub loses its answer after it has.
func TestAReviewFromOpenToMerge(t *testing.T) {
	t.Parallel()
	c := startCluster(t, []string{"SENTINEL_OFFLINE=true", "SENTINEL_REVIEWS=true", "SENTINEL_CHECKS=flow", "SENTINEL_LEASE=3s"}, "--no-worker")
	c.GitHub.Conform()
	worker, r := c.addWorkers(1)[0], c.GitHub.AddRepo("acme/shop", map[string]string{"README": "shop"})
	c.CreateApp("acme")
	c.GitHub.Install(r)
	c.AwaitCommit("acme/shop", r.Head("main"))
	var writes, reviews atomic.Int64
	killed := make(chan struct{})
	c.GitHub.Fail(func(request githubtest.Request) githubtest.Fault {
		if request.Method == http.MethodPost && strings.HasSuffix(request.Path, "/reviews") && reviews.Add(1) == 1 {
			worker.kill()
			close(killed)
		} else if request.IsWrite() && writes.Add(1)%2 == 1 {
			return githubtest.Fault{Status: http.StatusBadGateway, AfterEffect: true}
		}
		return githubtest.Fault{}
	})
	n := r.Offer(githubtest.PR{}, map[string]string{"orders.py": webtest.Injection("orders"), "users.py": webtest.Injection("users")})
	<-killed
	c.addWorkers(2)

	var review store.Review
	expect := func(step string, want ...string) {
		t.Helper()
		review = c.AwaitReview("acme/shop", n, webtest.After(review), webtest.Of(r.PRs()[n-1].Head))
		var got []string
		for _, run := range r.CheckRuns() {
			if run.Commit == review.Head {
				got = append(got, run.Conclusion)
			}
		}
		for _, comment := range r.Comments(n) {
			for _, word := range []string{"```suggestion", "Mended", "Dismissed"} {
				if strings.Contains(comment.Body, word) {
					got = append(got, comment.Path+" "+strings.Trim(word, "`"))
				}
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%s (-want +got):\n%s\n%+v\n%+v", step, diff, review, r.Comments(n))
		}
	}
	expect("opened", "failure", "orders.py suggestion", "users.py suggestion")
	orders, users := r.Comments(n)[0], r.Comments(n)[1]
	r.CommitSuggestion(n, orders.ID)
	expect("suggestion committed", "failure", "orders.py Mended", "users.py suggestion")
	r.PushTo(n, map[string]string{"users.py": "# Users.\n" + webtest.Injection("users")})
	r.PushTo(n, map[string]string{"users.py": "# Users.\n" + strings.Replace(webtest.Injection("users"), "find_users", "lookup", 1)})
	expect("pushed twice", "failure", "orders.py Mended", "users.py suggestion")
	r.Say(n, users.ID, githubtest.Maintainer, "@"+strings.TrimSuffix(users.Author, "[bot]")+" dismiss the name is checked upstream")
	expect("dismissed", "success", "orders.py Mended", "users.py Dismissed")
	if found := webtest.List[store.Finding](c.Client, "/api/findings"); len(found) != 0 {
		t.Errorf("before the merge the history has %+v", found)
	}

	r.Merge(n)
	c.AwaitCommit("acme/shop", r.Head("main"))
	found := webtest.List[store.Finding](c.Client, "/api/findings")
	if len(found) != 1 || found[0].File != "users.py" || found[0].Dismissal != "the name is checked upstream" || len(r.PRs()) != 1 || len(r.Comments(n)) != 3 {
		t.Errorf("after the merge: findings %+v, PRs %+v, comments %+v", found, r.PRs(), r.Comments(n))
	}
}
