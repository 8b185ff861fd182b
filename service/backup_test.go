package service_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/internal/config"
	"sentinel/internal/servers"
	"sentinel/web/webtest"
)

// TestTheDocumentedBackupRestores runs the manual's own commands.
func TestTheDocumentedBackupRestores(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair)
	stop := s.Work()
	r := s.GitHub.AddRepo("acme/shop", map[string]string{"db.py": webtest.Injection("users"), "limits.py": webtest.UnusedImport}).SetPrivate(false)
	_, first := install(s, r)
	webtest.Call[any](s.Client, "POST", "/api/findings/dismiss", `{"numbers": [1], "reason": "test data"}`)
	stop()

	manual, err := os.ReadFile("../docs/operating.md")
	if err != nil {
		t.Fatal(err)
	}
	programs, err := servers.Programs(t.Context(), servers.Options{Home: t.TempDir(), Tools: config.Default().Tools})
	if err != nil {
		t.Fatal(err)
	}
	commands, dir, restored := regexp.MustCompile(`(?m)^    .*pg_(dump|restore) .*$`).FindAllString(string(manual), -1), t.TempDir(), pair.Empty(t)
	if len(commands) != 2 {
		t.Fatalf("the manual's commands are %q", commands)
	}
	for _, command := range commands {
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + filepath.Dir(programs[0]) + ":" + os.Getenv("PATH"),
			"DATABASE_URL=" + s.Server.Settings.DatabaseURL, "NEW_DATABASE_URL=" + restored}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", command, err, out)
		}
	}

	again := webtest.Start(t, &pair, func(to *config.Settings) { to.DatabaseURL, to.GitHubURL = restored, s.GitHub.URL })
	for _, path := range []string{"/api/repositories", "/api/findings", "/api/findings/1", "/api/pull-requests", "/api/actions",
		"/api/audits/" + first.ID, "/api/audits/" + first.ID + "/patches", "/api/search?q=cursor"} {
		if diff := cmp.Diff(webtest.Call[any](s.Client, "GET", path, ""), webtest.Call[any](again.Client, "GET", path, "")); diff != "" {
			t.Errorf("%s:\n%s", path, diff)
		}
	}
	// It goes on as the same App: a new finding gets its PR, and no old one gets another.
	s.GitHub.SetWebhookURL(again.URL + "/webhooks/github")
	again.Work()
	if a := push(again, r, map[string]string{"more.py": webtest.UnusedImport}); !a.Complete || len(r.PRs()) != 2 || len(prsOn(r, "more.py")) != 1 {
		t.Errorf("after the restore: %+v", r.PRs())
	}
}
