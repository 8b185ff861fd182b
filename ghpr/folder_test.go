package ghpr_test

import (
	"strings"
	"testing"

	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
)

// folder audits local files as the folder at prefix.
func (w *world) folder(prefix string, content files) func(*ghpr.Input) {
	return func(in *ghpr.Input) {
		*in = scan(content)
		in.Folder, in.State = true, must(w.handle.Within(prefix).State(w.t.Context(), ""))
	}
}

func TestALocalFileMustMatchGitHub(t *testing.T) {
	w := newWorld(t, files{"a.py": evalCall, "z.py": unusedImport})
	local := files{"a.py": "# Not pushed.\n" + evalCall, "new.py": evalCall, "z.py": unusedImport}
	onePR := func(in *ghpr.Input) { in.Limits.OpenPRs = 1 }
	equal(t, "outcomes", w.audit(w.folder("", local), onePR), byFile{"a.py": ghpr.Differs, "new.py": ghpr.Differs, "z.py": ghpr.Opened})

	// A fix or a deletion that is not pushed closes nothing.
	w.quietly(w.folder("", files{"z.py": "pass\n"}))
	w.quietly(w.folder("", files{}))
}

func TestASubfolderIsTheSameRepository(t *testing.T) {
	w := newWorld(t, files{"api/v1/app.py": evalCall, "web/app.py": evalCall, "app.py": "pass\n"})
	local := files{"app.py": evalCall}
	in := w.input(w.folder("api/v1/", local))
	result := must(w.handle.Apply(t.Context(), ghpr.NewPlan(in), ghpr.Hooks{}))
	equal(t, "the PR's findings", result.PullRequests[0].Findings, []string{in.Findings[0].ID})
	pr := w.PRs()[0]
	equal(t, "files", w.Files(pr.Branch), changed(w.Files(main), files{"api/v1/app.py": safeCall}))
	equal(t, "the body has the whole path", strings.Contains(pr.Body, "`api/v1/app.py:1`"), true)

	equal(t, "another folder", w.audit(w.folder("web", local)), byFile{"app.py": ghpr.Opened})
	equal(t, "the whole", w.quietly(), byFile{"api/v1/app.py": ghpr.AlreadyOpen, "web/app.py": ghpr.AlreadyOpen})
}

func TestBytesAndModesAreKeptAndLinksRefused(t *testing.T) {
	odd := githubtest.Executable + "\ufeff# caf\xe9\r\n" + evalCall + "\r\n"
	w := newWorld(t, files{"bin/run ü#?.py": odd, "link.py": githubtest.Link + evalCall})
	equal(t, "outcomes", w.audit(), byFile{"bin/run ü#?.py": ghpr.Opened, "link.py": ghpr.Unwritable})
	equal(t, "files", w.Files(w.PRs()[0].Branch), changed(w.Files(main), files{"bin/run ü#?.py": strings.Replace(odd, evalCall, safeCall, 1)}))
}

func TestSomeoneElsesBranchOfTheSameNameIsLeft(t *testing.T) {
	w := newWorld(t, one())
	branch := ghpr.NewPlan(w.input()).Steps[0].Proposal.Branch
	theirs := w.Push(branch, files{"mine.md": "Mine.\n"})
	equal(t, "outcomes", w.quietly(), byFile{"app.py": ghpr.TakenOver})
	equal(t, "tip", w.Head(branch), theirs)
}

func TestAnArchivedRepositoryGetsNoWrites(t *testing.T) {
	w := newWorld(t, shop())
	w.audit(func(in *ghpr.Input) { in.Limits.OpenPRs = 1 })
	w.Push(main, files{"app.py": "pass\n"})
	w.Archive()
	equal(t, "outcomes", w.quietly(), byFile{"lib/tools.py": ghpr.Unwritable})
}
