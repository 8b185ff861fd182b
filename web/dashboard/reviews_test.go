package dashboard

import (
	"net/http"
	"strings"
	"testing"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

func TestAReviewHasItsListAndPage(t *testing.T) {
	s := start(t, onlyFlow, webtest.WithReviews)
	s.Work()
	r := s.GitHub.AddRepo("acme/shop", map[string]string{"README": "shop"})
	s.CreateApp("acme")
	s.GitHub.SetPermission("members", "")
	s.GitHub.Unsubscribe("issue_comment")
	s.GitHub.Install(r)
	s.AwaitCommit("acme/shop", r.Head("main"))
	expect(t, s.Client, "/setup", http.StatusOK, "add the permission members: read", "subscribe to the event issue_comment")

	files := map[string]string{"db.py": webtest.Injection("users"), "old.py": "x = 1  # nosec\n"}
	s.AwaitReview("acme/shop", r.Offer(githubtest.PR{Title: "Needs no maintainer", Author: "stranger", Fork: true}, map[string]string{"db.py": files["db.py"]}))
	s.AwaitReview("acme/shop", r.Offer(githubtest.PR{Title: "<b>Find</b> users", Author: "stranger", Fork: true}, files))
	b := signedInTab(t, s)
	b.open("/")
	b.sees("#waiting", "stranger adds ignore comments")
	if overview := s.Do(http.MethodGet, "/", "").Body; strings.Contains(overview, "Needs no maintainer") {
		t.Error("a pull request that waits for its author is listed as waiting for a maintainer")
	}
	b.open("/reviews")
	b.inspect("reviews")
	b.click("#results a.row", "<b>Find</b> users")
	b.sees("#review", "old.py:1 adds an ignore comment")
	b.sees("#review .notice", " dismiss REASON on the pull request")
	b.sees("#review .notice", "accept them with the comment @")
	b.inspect("review")
	b.click("#review a.row", "SQL injection")
	b.sees("h1", "SQL injection")
}

func TestAWaitingReviewGivesTheRealReason(t *testing.T) {
	for want, r := range map[string]store.Review{"in the queue": {}, "pause": {Paused: true}, "reviews an hour": {OverLimit: true}} {
		r.Head, r.Stranger, r.AuditState = "abc", true, store.Queued
		if got := verdictWords(r); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}
