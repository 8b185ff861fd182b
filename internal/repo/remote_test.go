package repo

import (
	"context"
	"errors"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// serve puts the work tree acme/shop.git behind git's own HTTP back end, for one token.
func serve(t *testing.T) (Remote, string) {
	t.Helper()
	root := t.TempDir()
	program, err := exec.LookPath("git")
	must(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, token, _ := r.BasicAuth(); user != "x-access-token" || token != "a.b" {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	target, err := ParseTarget(server.URL+"/acme/shop", "", server.URL)
	must(t, err)
	token := func(context.Context) (string, error) { return "a.b", nil }
	return Remote{Target: target, Dir: t.TempDir(), Token: token}, filepath.Join(root, "acme", "shop.git")
}

func read(t *testing.T, s *Snapshot, err error) string {
	t.Helper()
	must(t, err)
	defer s.Close()
	content, err := s.Read("a.py")
	must(t, err)
	return string(content)
}

func TestAPinOutlivesItsBranch(t *testing.T) {
	remote, origin := serve(t)
	first := commit(t, origin, map[string]string{"a.py": "# $Id$\n", ".gitattributes": "* text eol=crlf ident export-ignore\n"})
	s, pin, err := remote.Open(t.Context(), Pin{})
	if got := read(t, s, err); got != "# $Id$\n" || pin != (Pin{"acme/shop", "main", first, true}) {
		t.Errorf("got %q at %+v", got, pin)
	}
	commit(t, origin, map[string]string{"a.py": "new\n"})
	remote.Dir = t.TempDir()
	s, _, err = remote.Open(t.Context(), pin)
	if got := read(t, s, err); got != "# $Id$\n" {
		t.Errorf("the pinned commit has %q", got)
	}
	s, err = remote.At(t.Context(), "origin/main")
	if got := read(t, s, err); got != "new\n" {
		t.Errorf("main has %q", got)
	}
	if left, _ := filepath.Glob(filepath.Join(remote.Dir, "sentinel-*")); len(left) > 0 {
		t.Errorf("closed snapshots left %v", left)
	}
}

func TestAPastedBranchMayBeFollowedByAFolder(t *testing.T) {
	remote, origin := serve(t)
	commit(t, origin, map[string]string{"a.py": "a\n"})
	runGit(t, origin, "branch", "release/1")
	remote.Target.Branch, remote.Target.Pasted = "release/1/src/shop", true
	s, pin, err := remote.Open(t.Context(), Pin{})
	if read(t, s, err); pin.Branch != "release/1" {
		t.Errorf("pinned %+v", pin)
	}
	remote.Target.Pasted = false
	if _, _, err := remote.Open(t.Context(), Pin{}); !errors.Is(err, ErrNotFound) {
		t.Errorf("a missing branch gives %v", err)
	}
	remote.Token = nil
	if _, _, err := remote.Open(t.Context(), Pin{Branch: "main"}); !errors.Is(err, ErrNotFound) {
		t.Errorf("a private repository gives %v", err)
	}
}

func TestAFoldersGitConfigurationRunsNothing(t *testing.T) {
	dir, marker := t.TempDir(), filepath.Join(t.TempDir(), "ran")
	commit(t, dir, map[string]string{"src/a.py": "old\n", ".gitattributes": "* filter=own\n"})
	write(t, dir, map[string]string{"src/a.py": "new\n"})
	runGit(t, dir, "remote", "add", "origin", "https://user:token@github.com/acme/shop.git")
	for _, key := range []string{"core.fsmonitor", "filter.own.smudge", "filter.own.clean", "core.pager"} {
		runGit(t, dir, "config", key, "touch "+marker)
	}
	folder := Folder(filepath.Join(dir, "src"))
	s, _, err := folder.Open(t.Context(), Pin{})
	now := read(t, s, err)
	s, err = folder.At(t.Context(), "HEAD")
	if then := read(t, s, err); now != "new\n" || then != "old\n" {
		t.Errorf("read %q now and %q at HEAD", now, then)
	}
	if target, prefix, err := folder.Origin(t.Context(), github); err != nil || target.FullName() != "acme/shop" || prefix != "src/" {
		t.Errorf("origin is %+v, %q, %v", target, prefix, err)
	}
	if _, err := folder.At(t.Context(), "--output="+marker); err == nil {
		t.Error("a flag passed for a revision")
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("the repository's configuration ran a command")
	}
}
