package repo

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestACommitGivesTheSameSnapshotAsItsFolder(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{
		"a.py": "a\n", "a/b.txt": "b", "a.b/empty.txt": "", "a/empty.py": "", "a/large.py": strings.Repeat("#", MaxSourceSize+1), "z.bin": "\x00\n",
		"caf\xe9.py": "c", "caf\xe9/large.py": strings.Repeat("#", MaxSourceSize+1), strings.Repeat("d/", MaxDepth+2) + "deep.txt": "d", "run.sh": "r",
	})
	must(t, os.Chmod(filepath.Join(dir, "run.sh"), 0o755))
	for name, target := range map[string]string{
		"file": "a.py", "folder": "./a/", "a/up": "../z.bin", "a/top": "..", "out": "..", "abs": "/etc", "lost": "b", "loop": "loop", "round": "a/top/..",
	} {
		must(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	commit(t, dir, nil)
	want := opened(t, dir)
	got, err := Folder(dir).At(t.Context(), "HEAD")
	must(t, err)
	defer got.Close()
	if diff := cmp.Diff([]any{want.files, want.links, want.unreadable}, []any{got.files, got.links, got.unreadable}); diff != "" || len(got.links) != 4 {
		t.Errorf("with links %v: %s", got.links, diff)
	}
	copied := t.TempDir()
	must(t, got.CopyTo(t.Context(), copied, nil))
	if opened(t, copied).Digest() != want.Digest() {
		t.Error("a copy of the commit has other contents")
	}
}

func TestACommitHasTheSubmodulesThatAreCheckedOut(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"app/lib", "app/gone"} {
		must(t, os.MkdirAll(filepath.Join(dir, name), 0o755))
		commit(t, filepath.Join(dir, name), map[string]string{"b.py": "b"})
	}
	commit(t, dir, map[string]string{"app/a.py": "a", "app/z.py": "z"})
	commit(t, filepath.Join(dir, "app/lib"), map[string]string{"later.py": "c"})
	must(t, os.RemoveAll(filepath.Join(dir, "app/gone")))
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(filepath.Join(dir, "app"), link))
	s, err := Folder(link).At(t.Context(), "HEAD")
	must(t, err)
	defer s.Close()
	expectPaths(t, s, "a.py", "lib/b.py", "z.py")
}

func TestALinkedWorkTreeSharesTheExcludedNames(t *testing.T) {
	dir, linked := t.TempDir(), t.TempDir()
	commit(t, dir, map[string]string{"a.py": "a"})
	runGit(t, dir, "worktree", "add", "-q", "--detach", linked)
	write(t, dir, map[string]string{".git/info/exclude": "scratch.py"})
	expectPaths(t, opened(t, write(t, linked, map[string]string{"scratch.py": ""})), "a.py")
}

func mktree(t *testing.T, dir string, entries ...string) string {
	t.Helper()
	cmd := exec.Command("git", "-C", dir, "mktree")
	cmd.Stdin = strings.NewReader(strings.Join(entries, "\n") + "\n")
	id, err := cmd.Output()
	must(t, err)
	return strings.TrimSpace(string(id))
}

func TestSubmodulesShareTheRepositorysLimits(t *testing.T) {
	const blobSize = 16 << 20
	// overHalf commits a tree that names one blob often enough to fill more than half of the limit.
	overHalf := func(dir string, entries ...string) string {
		commit(t, dir, map[string]string{"blob": strings.Repeat("\x00", blobSize)})
		blob := runGit(t, dir, "rev-parse", "HEAD:blob")
		for i := range MaxTotalSize/2/blobSize + 1 {
			entries = append(entries, fmt.Sprintf("100644 blob %s\tcopy%d", blob, i))
		}
		return runGit(t, dir, "commit-tree", "-m", "large", mktree(t, dir, entries...))
	}
	dir := t.TempDir()
	inner := overHalf(filepath.Join(dir, "lib"))
	if _, err := Folder(dir).At(t.Context(), overHalf(dir, "160000 commit "+inner+"\tlib")); !errors.Is(err, ErrOverLimit) {
		t.Errorf("got %v", err)
	}
}

func TestAForgedTreeNamesNothingOutside(t *testing.T) {
	dir := t.TempDir()
	commit(t, dir, map[string]string{"a.py": "a"})
	file := "100644 blob " + runGit(t, dir, "rev-parse", "HEAD:a.py") + "\ta.py"
	folder := "040000 tree " + mktree(t, dir, file) + "\t"
	s, err := Folder(dir).At(t.Context(), runGit(t, dir, "commit-tree", "-m", "forged", mktree(t, dir, file, file, folder+"..", folder+".", folder+".GIT")))
	must(t, err)
	defer s.Close()
	expectPaths(t, s, "a.py")
}

func TestAFolderKnowsTheDateOfItsCommit(t *testing.T) {
	dir := t.TempDir()
	plain, _, err := Folder(dir).Open(t.Context(), Pin{})
	must(t, err)
	t.Setenv("GIT_COMMITTER_DATE", "2021-03-04T05:06:07Z")
	runGit(t, dir, "init")
	commit(t, dir, map[string]string{"a.py": ""})
	folder, _, err := Folder(dir).Open(t.Context(), Pin{})
	must(t, err)
	if got := folder.Committed(t.Context()).String(); got != "2021-03-04 05:06:07 +0000 UTC" || !plain.Committed(t.Context()).IsZero() {
		t.Errorf("got %s, and without git %s", got, plain.Committed(t.Context()))
	}
}

func TestOutputThatTrailsGitsExitIsRead(t *testing.T) {
	out, err := git{dir: t.TempDir()}.run(t.Context(), "-c", "alias.late=!(sleep 0.5; echo late) &", "late")
	if out != "late" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
}
