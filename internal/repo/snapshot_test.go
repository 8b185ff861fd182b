package repo

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"sentinel/audit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func runGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func commit(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	runGit(t, write(t, dir, files), "init", "-q", "-b", "main")
	runGit(t, dir, "add", "-A", "-f")
	runGit(t, dir, "commit", "-qm", "change")
	return runGit(t, dir, "rev-parse", "HEAD")
}

func opened(t *testing.T, dir string) *Snapshot {
	t.Helper()
	s, err := Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func expectPaths(t *testing.T, s *Snapshot, want ...string) {
	t.Helper()
	var got []string
	for _, f := range s.Files() {
		got = append(got, f.Path)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestSnapshotLeavesOutWhatGitIgnores(t *testing.T) {
	dir := t.TempDir()
	commit(t, dir, map[string]string{".gitignore": "\ufeff*.log\r\nbuild/\r\n.env\r\n", "app/kept.log": "", "build/kept.py": ""})
	write(t, dir, map[string]string{
		"app/new.py": "", "app/new.log": "", "app/.env": "", "build/made.py": "", "app/__pycache__/a.pyc": "",
		"env/pyvenv.cfg": "", "env/lib/site.py": "", "app/.gitignore": "!shown.log\n", "app/shown.log": "",
	})
	expectPaths(t, opened(t, dir), ".gitignore", "app/.gitignore", "app/kept.log", "app/new.py", "app/shown.log", "build/kept.py")
	expectPaths(t, opened(t, filepath.Join(dir, "app")), ".gitignore", "kept.log", "new.py", "shown.log")
	expectPaths(t, opened(t, filepath.Join(dir, "build")), "kept.py", "made.py")
}

func TestNothingIsReadOutsideTheFolder(t *testing.T) {
	outer := write(t, t.TempDir(), map[string]string{"secret": "s", "repo/a.py": "a"})
	dir := filepath.Join(outer, "repo")
	for name, target := range map[string]string{"up.py": "../secret", "abs.py": filepath.Join(outer, "secret"), "dir": "..", "loop": "loop", "in.py": "a.py"} {
		must(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe.py"), 0o600))
	s := opened(t, dir)
	expectPaths(t, s, "a.py")
	for _, name := range []string{"../secret", "up.py", "abs.py", "dir/secret", "loop", filepath.Join(outer, "secret")} {
		if _, err := s.Read(name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("reading %s gives %v", name, err)
		}
	}
	copied := t.TempDir()
	must(t, s.CopyTo(t.Context(), copied, nil))
	if entries, _ := os.ReadDir(copied); len(entries) != 2 || entries[1].Name() != "in.py" {
		t.Errorf("the copy holds %v", entries)
	}
}

func TestAFileThatChangesIsNotRead(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"a.txt": "old", "a.py": "old"})
	s := opened(t, dir)
	write(t, dir, map[string]string{"a.txt": "new", "a.py": "new"})
	if content, err := s.Read("a.txt"); err == nil {
		t.Errorf("read %q", content)
	}
	if content, _ := s.Read("a.py"); string(content) != "old" {
		t.Errorf("read %q", content)
	}
}

func TestATooLargeRepositoryIsRefusedUnread(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"big": ""})
	must(t, os.Truncate(filepath.Join(dir, "big"), MaxTotalSize+1))
	if _, err := Open(t.Context(), dir); !errors.Is(err, ErrOverLimit) {
		t.Errorf("got %v", err)
	}
}

func TestGitAppliesOurPatches(t *testing.T) {
	files := map[string]string{
		"plain.py": "a = 1\nb = 1\n", "crlf.py": "\xef\xbb\xbfa = 1\r\nb = 1\r\n", "latin.py": "# \xf6\nb = 1", "with space.py": "b = 1\n",
		"größe.py": "b = 1\n", "odd\"\n\t\\.py": "b = 1\n", "utf16.txt": "\xff\xfea\x00\r\x00\n\x00b\x00=\x001\x00\r\x00\n\x00",
	}
	top := t.TempDir()
	dir := write(t, filepath.Join(top, "below"), files)
	commit(t, top, nil)
	s := opened(t, dir)
	var edits []audit.Edit
	for name, content := range files {
		at := strings.LastIndex(content, "1")
		edits = append(edits, s.Edit(name, audit.Span{Start: at, End: at + 1}, "2"))
	}
	patch, err := s.Patch(edits)
	must(t, err)
	want, err := s.With(edits)
	must(t, err)
	runGit(t, dir, "apply", filepath.Join(write(t, t.TempDir(), map[string]string{"p": patch}), "p"))
	if opened(t, dir).Digest() != want.Digest() || want.Digest() == s.Digest() {
		t.Errorf("the patch gives other bytes than the edits:\n%q", patch)
	}
}

func TestASourceWhoseNameIsNotUTF8IsReportedUnread(t *testing.T) {
	s, err := Open(t.Context(), write(t, t.TempDir(), map[string]string{"caf\xe9.py": "", "caf\xe9/menu.py": "", "caf\xe9.png": "", "café.py": ""}))
	must(t, err)
	defer s.Close()
	want := map[string]string{"caf\xe9.py": errOddName.Error(), "caf\xe9/menu.py": errOddName.Error()}
	if diff := cmp.Diff(want, s.Unreadable()); diff != "" || len(s.Files()) != 2 {
		t.Errorf("it holds %v: %s", s.Files(), diff)
	}
}

func TestAFolderPastTheDepthLimitIsReportedUnread(t *testing.T) {
	deepest := strings.Repeat("d/", MaxDepth)
	s := opened(t, write(t, t.TempDir(), map[string]string{deepest + "a.py": "", deepest + "d/b.py": ""}))
	expectPaths(t, s, deepest+"a.py")
	if diff := cmp.Diff(map[string]string{deepest + "d": errTooDeep.Error()}, s.Unreadable()); diff != "" {
		t.Error(diff)
	}
}

func TestTrackedFilesAreKeptInEveryFormOfIndex(t *testing.T) {
	for _, args := range [][]string{{"update-index", "--index-version", "4"}, {"sparse-checkout", "set", "--sparse-index", "kept"}} {
		dir := t.TempDir()
		commit(t, dir, map[string]string{".gitignore": "*.py\n", "kept/a.py": "", "other/b.txt": ""})
		runGit(t, dir, args...)
		if _, ok := opened(t, dir).Stat("kept/a.py"); !ok {
			t.Errorf("after %v a tracked file is left out", args)
		}
	}
}

func TestAFolderThatVanishesOnceListedIsReportedUnread(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"a.py": "", "build/b.py": ""})
	root, err := os.OpenRoot(dir)
	must(t, err)
	s := newSnapshot(root)
	defer s.Close()
	w := &walker{root: root, ignore: newIgnorer(dir), snapshot: s}
	must(t, w.walk(t.Context(), root, ".", nil))
	must(t, os.RemoveAll(filepath.Join(dir, "build")))
	must(t, (&hasher{root: root, snapshot: s}).hashAll(t.Context(), w.batches))
	expectPaths(t, s, "a.py")
	if diff := cmp.Diff(map[string]string{"build": syscall.ENOENT.Error()}, s.Unreadable()); diff != "" {
		t.Error(diff)
	}
}
