package service_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/config"
	"sentinel/internal/store"
	"sentinel/service"
	"sentinel/web/webtest"
)

func TestARefusalSurvivesARenameWithoutWebhooks(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair, func(s *config.Settings) { s.PublicURL, s.PollInterval = "", 300*time.Millisecond })
	s.Work()
	r := s.GitHub.AddRepo("acme/shop", map[string]string{"db.py": webtest.Injection("users")})
	install(s, r)
	r.Close(1)
	a := push(s, r, map[string]string{
		"db.py": githubtest.Deleted, "moved.py": strings.Replace(webtest.Injection("users"), "find_users", "lookup", 1),
		"other.py": webtest.Injection("orders"),
	})
	if len(a.Findings) != 2 || len(prsOn(r, "moved.py")) != 0 || len(prsOn(r, "other.py")) != 1 || len(s.GitHub.Deliveries()) != 0 {
		t.Errorf("findings %+v\nPRs %+v", a.Findings, r.PRs())
	}
	r.RunCI(prsOn(r, "other.py")[0].Branch, "tests", "failure")
	s.Until("the verdict of CI", func() bool { return webtest.List[store.PullRequest](s.Client, "/api/pull-requests")[0].CI == "failed" })
}

func TestAPublicRepositoryDisclosesNothingUntilReleased(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair)
	s.Work()
	r := s.GitHub.AddRepo("acme/shop", map[string]string{"db.py": webtest.Injection("users"), "limits.py": webtest.UnusedImport}).SetPrivate(false)
	install(s, r)
	for _, write := range s.GitHub.Writes() {
		if body := strings.ToLower(write.Body); strings.Contains(body, "sql") || strings.Contains(body, "db.py") {
			t.Errorf("disclosed in %s: %s", write, write.Body)
		}
	}
	held := webtest.List[store.Finding](s.Client, "/api/findings?held=true")
	if len(held) != 1 || len(r.PRs()) != 1 || len(r.CheckRuns()) != 1 {
		t.Fatalf("held %+v, PRs %+v, check runs %+v", held, r.PRs(), r.CheckRuns())
	}
	webtest.Call[any](s.Client, "POST", "/api/findings/release", fmt.Sprintf(`{"numbers": [%d]}`, held[0].ID))
	s.AwaitCommit("acme/shop", r.Head("main"))
	if prs := prsOn(r, "db.py"); len(prs) != 1 || !prs[0].Draft || len(webtest.List[store.Finding](s.Client, "/api/findings?held=true")) != 0 {
		t.Errorf("after the release: %+v", prs)
	}
}

func TestUninstallingDeletesCodeAndData(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair)
	s.Work()
	installation, _ := install(s, s.GitHub.AddRepo("acme/shop", map[string]string{"limits.py": webtest.UnusedImport}))
	copies := func() []string {
		dirs, _ := filepath.Glob(filepath.Join(s.Server.Settings.Cache, "service", "*", "*"))
		return dirs
	}
	traces := func() bool {
		dump := pair.Dump(t, s.Server.Settings.DatabaseURL)
		return strings.Contains(dump, "acme/shop") || strings.Contains(dump, "limits.py")
	}
	if len(copies()) != 1 || !traces() {
		t.Fatalf("nothing to delete in %v", copies())
	}
	s.GitHub.Uninstall(installation)
	s.Until("the deletion", func() bool { return len(copies()) == 0 && !traces() })
}

func TestMissedWebhooksAreCaughtUp(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair, func(s *config.Settings) { s.AllowedAccounts = []string{"partner"} })
	stop := s.Work()
	r, removed := s.GitHub.AddRepo("acme/shop", map[string]string{"a.py": "A = 1\n"}), s.GitHub.AddRepo("acme/old", map[string]string{"README": "old"})
	stranger := s.GitHub.AddRepo("stranger/app", map[string]string{"a.py": "A = 1\n"})
	install(s, r)
	s.GitHub.Install(stranger)
	s.GitHub.Install(removed)
	s.AwaitCommit("acme/old", removed.Head("main"))
	stop()

	s.GitHub.DropWebhooks(true)
	removed.RemoveApp()
	r.Rename("acme/store")
	commit := r.Push("main", map[string]string{"a.py": "A = 2\n"})
	s.Work()
	s.AwaitCommit("acme/store", commit)
	s.Until("the removal", func() bool { return len(webtest.List[store.Repository](s.Client, "/api/repositories")) == 1 })
}

func TestModesAndDismissalsStopWrites(t *testing.T) {
	t.Parallel()
	notices := make(chan string, 10)
	slack := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		notices <- string(body)
	}))
	defer slack.Close()
	s := webtest.Start(t, &pair, func(s *config.Settings) { s.NotifyWebhook = slack.URL })
	s.Work()
	r := s.GitHub.AddRepo("acme/shop", map[string]string{"README": "shop"})
	install(s, r)
	setModes := func(modes string) { webtest.Call[any](s.Client, "PATCH", "/api/repositories/1", modes) }

	setModes(`{"report_only": true}`)
	a := push(s, r, map[string]string{"<!channel>.py": webtest.Injection("users")})
	if notice := <-notices; !strings.Contains(notice, "acme/shop") || strings.Contains(notice, `u003c!channel`) {
		t.Errorf("the notice is %s", notice)
	}
	webtest.Call[any](s.Client, "POST", "/api/findings/dismiss", `{"numbers": [1], "reason": "test data"}`)
	setModes(`{"report_only": false}`)
	again := s.Await(s.Submit("acme/shop"))
	got := []any{len(a.Changes), len(r.PRs()), strings.Contains(again.Findings[0].Outcome, "test data")}
	if diff := cmp.Diff([]any{1, 0, true}, got); diff != "" {
		t.Errorf("changes, PRs, dismissed:\n%s", diff)
	}

	setModes(`{"paused": true}`)
	writes := len(s.GitHub.Writes())
	r.Push("main", map[string]string{"limits.py": webtest.UnusedImport})
	if a := s.Await(s.Submit("acme/shop")); !a.Complete || len(s.GitHub.Writes()) != writes {
		t.Errorf("while paused: %v", s.GitHub.Writes()[writes:])
	}
}

func TestWhatCannotWorkFailsAtOnce(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair)
	s.Work()
	s.GitHub.AddRepo("other/private", map[string]string{"a.py": ""})
	s.GitHub.AddRepo("other/broken", map[string]string{".sentinel.yml": "rules: ["}).SetPrivate(false)
	for name, reason := range map[string]string{"other/private": "not found", "other/broken": ".sentinel.yml"} {
		if a := s.Await(s.Submit(name)); a.State != store.Failed || a.Runs != 1 || a.Complete || !strings.Contains(a.Reason, reason) {
			t.Errorf("%s: %+v", name, a)
		}
	}
}

func TestAnIgnoreCommentIsCalledWhatItIs(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair)
	s.Work()
	r := s.GitHub.AddRepo("acme/shop", map[string]string{"db.py": webtest.Injection("users"), "limits.py": webtest.UnusedImport})
	install(s, r)
	push(s, r, map[string]string{
		"db.py":     strings.Replace(webtest.Injection("users"), `'")`, `'")  # nosec`, 1),
		"limits.py": strings.Replace(webtest.UnusedImport, "import os", "import os  # noqa: F401", 1),
	})
	for i, file := range []string{"db.py", "limits.py"} {
		if pr := prsOn(r, file)[0]; pr.State != githubtest.Closed || !strings.Contains(pr.Body, "an ignore comment has silenced it") {
			t.Errorf("%+v", pr)
		}
		if f := webtest.Call[store.FindingDetail](s.Client, "GET", fmt.Sprint("/api/findings/", i+1), ""); f.History[len(f.History)-1].Note != store.SilencedNote {
			t.Errorf("%+v", f.History)
		}
	}
}

func TestRenamesAndTransfersAreFollowed(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair, func(s *config.Settings) { s.AllowedAccounts = []string{"partner"} })
	s.Work()
	r := s.GitHub.AddRepo("acme/shop", map[string]string{"limits.py": webtest.UnusedImport})
	installation, _ := install(s, r)

	s.GitHub.RenameAccount("acme", "emca")
	if err := s.Server.RefreshInstallation(t.Context(), installation); err != nil {
		t.Fatal(err)
	}
	commit := r.Push("trunk", map[string]string{"README": "shop"})
	r.SetDefaultBranch("trunk")
	s.AwaitCommit("emca/shop", commit)
	s.GitHub.BrowseAs("acme") // who has taken the owner's old name
	if reply := s.NewBrowser().Do("GET", "/login/github", ""); reply.StatusCode != http.StatusForbidden {
		t.Errorf("the name's new holder got %d", reply.StatusCode)
	}

	r.Transfer("partner/shop")
	s.Until("the deletion", func() bool { return len(webtest.List[store.Repository](s.Client, "/api/repositories")) == 0 })
	prs := len(r.PRs())
	s.GitHub.Install(r)
	if a := s.AwaitCommit("partner/shop", commit); !a.Complete || len(r.PRs()) != prs {
		t.Errorf("with its new owner: %+v", a)
	}
}

func TestAVerdictOfCICostsTwoRequests(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair)
	s.Work()
	r := s.GitHub.AddRepo("acme/shop", map[string]string{"db.py": webtest.Injection("users"), "limits.py": webtest.UnusedImport})
	install(s, r)
	before, pr := len(s.GitHub.Requests()), r.PRs()[1]
	r.RunCI(pr.Branch, "tests", "failure")
	s.Until("the verdict", func() bool { return webtest.List[store.PullRequest](s.Client, "/api/pull-requests")[0].CI == "failed" })
	if asked := s.GitHub.Requests()[before:]; len(asked) != 2 {
		t.Errorf("it asked %v", asked)
	}
}

func TestALocalRootMustBeAFolder(t *testing.T) {
	for root, usable := range map[string]bool{"": true, t.TempDir(): true, "absent": false, "app_test.go": false} {
		s := service.Service{Settings: config.Default()}
		s.Settings.LocalRoot, s.Settings.Offline = root, true
		if err := s.CheckSettings(); (err == nil) != usable || err != nil && !strings.Contains(err.Error(), "SENTINEL_LOCAL_ROOT") {
			t.Errorf("%q: %v", root, err)
		}
	}
}
