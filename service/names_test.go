package service_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sentinel/internal/config"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

func TestASubmittedRepositoryIsKnownByItsID(t *testing.T) {
	t.Parallel()
	s, files := webtest.Start(t, &pair), map[string]string{"db.py": webtest.Injection("users")}
	s.Work()
	states := func() map[string]store.FindingState {
		byName := map[string]store.FindingState{}
		for _, f := range webtest.List[store.Finding](s.Client, "/api/findings") {
			byName[f.Repository] = f.State
		}
		return byName
	}
	newcomer := s.GitHub.AddRepo("other/next", files).SetPrivate(false)
	first := s.GitHub.AddRepo("other/lib", files).SetPrivate(false)
	old := s.Await(s.Submit("other/lib"))
	webtest.Call[any](s.Client, "POST", "/api/findings/dismiss", `{"numbers": [1], "reason": "test data"}`)

	first.Rename("other/legacy")
	newcomer.Rename("other/lib")
	s.Await(s.Submit("other/lib"))
	if diff := cmp.Diff(map[string]store.FindingState{"other/lib~1": store.FindingDismissed, "other/lib": store.FindingOpen}, states()); diff != "" {
		t.Error(diff)
	}
	if again := s.Await(webtest.Call[webtest.Audit](s.Client, "POST", "/api/audits/"+old.ID+"/rerun", "").ID); again.State != store.Failed {
		t.Errorf("the old name was audited again: %+v", again)
	}

	if a := s.Await(s.Submit("other/legacy")); !a.Complete || a.Runs != 1 {
		t.Errorf("under its new name: %+v", a)
	}
	if diff := cmp.Diff(map[string]store.FindingState{"other/legacy": store.FindingDismissed, "other/lib": store.FindingOpen}, states()); diff != "" {
		t.Error(diff)
	}
	if repositories := webtest.List[store.Repository](s.Client, "/api/repositories"); len(repositories) != 2 {
		t.Errorf("the repositories are %+v", repositories)
	}
}

func TestAPullRequestMergedBetweenPollsGetsItsVerdict(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair, func(s *config.Settings) { s.PublicURL, s.PollInterval = "", time.Hour })
	s.Work()
	r := s.GitHub.AddRepo("acme/shop", map[string]string{"limits.py": webtest.UnusedImport})
	s.CreateApp("acme")
	if err := s.Server.RefreshInstallation(t.Context(), s.GitHub.Install(r)); err != nil {
		t.Fatal(err)
	}
	s.AwaitCommit("acme/shop", r.Head("main"))
	r.RunCI(r.PRs()[0].Branch, "tests", "success")
	r.Merge(1)
	s.Await(s.Submit("acme/shop")) // which is the first to hear of the merge
	if err := s.Server.PollSoon(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.Until("the verdict of CI", func() bool { return webtest.List[store.PullRequest](s.Client, "/api/pull-requests")[0].CI == "passed" })
}
