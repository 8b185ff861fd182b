package ghpr_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
)

func TestCloseMergeAndPush(t *testing.T) {
	w := newWorld(t, files{"a.py": unusedImport, "b.py": unusedImport, "c.py": unusedImport})
	w.asApp()
	w.audit()
	w.Close(1)
	w.Push(main, files{"new.py": unusedImport})
	w.Merge(2)
	theirs := w.Push(w.PRs()[2].Branch, files{"notes.md": "Mine.\n"})
	equal(t, "outcomes", w.audit(), byFile{"a.py": ghpr.Refused, "c.py": ghpr.TakenOver, "new.py": ghpr.Opened})

	// Neither a conflict nor a fix by hand makes us touch a person's branch.
	w.Push(main, files{"c.py": "import os\nimport re\n"})
	w.quietly()
	w.Push(main, files{"c.py": "pass\n"})
	w.quietly()
	equal(t, "states", w.states(), []string{closed, githubtest.Merged, open, open})
	equal(t, "their commit", w.PRs()[2].Head, theirs)
}

func TestACloseRefusesEachFindingInIt(t *testing.T) {
	w := newWorld(t, files{"a.py": unusedImport, "b.py": unusedImport})
	w.audit(together)
	w.Close(1)
	w.Push(main, files{"c.py": unusedImport})
	equal(t, "grouped with refused ones", w.quietly(together), byFile{"a.py": ghpr.Refused, "b.py": ghpr.Refused, "c.py": ghpr.Withheld})
	equal(t, "on its own", w.audit(), byFile{"a.py": ghpr.Refused, "b.py": ghpr.Refused, "c.py": ghpr.Opened})
	in := w.input()
	reason, _ := in.State.Blocks(in.Findings[0])
	equal(t, "reason", reason, "no PR: a person closed #1, which fixed this; reopen it to take the fix")
	w.Reopen(1)
	equal(t, "after reopening", w.quietly()["a.py"], ghpr.AlreadyOpen)
}

func TestOurOwnCloseRefusesNothing(t *testing.T) {
	w := newWorld(t, one())
	w.audit()
	w.Push(main, files{"app.py": "pass\n"})
	w.audit()
	equal(t, "branches", w.Branches(), []string{main})
	w.quietly()
	w.Push(main, one())
	equal(t, "outcomes", w.audit(), byFile{"app.py": ghpr.Opened})
	equal(t, "states", w.states(), []string{closed, open})
}

func TestWhatAPersonReopensIsTheirs(t *testing.T) {
	w := newWorld(t, one())
	w.audit()
	w.Push(main, files{"app.py": "pass\n"})
	w.audit()
	w.Reopen(1)
	w.quietly()
	w.Close(1)
	w.Push(main, one())
	equal(t, "outcomes", w.quietly(), byFile{"app.py": ghpr.Refused})
}

func TestARefusalSurvives(t *testing.T) {
	for name, then := range map[string]func(*world){
		"a rename":             func(w *world) { w.Rename("other/store") },
		"its marker's removal": func(w *world) { w.Edit(1, func(pr *githubtest.PR) { pr.Body = "No, thanks." }) },
		"its branch's removal": func(w *world) { w.DeleteBranch(w.PRs()[0].Branch) },
		"a move to the App":    func(w *world) { w.asApp() },
		"hundreds of later PRs": func(w *world) {
			w.server.Watch(nil)
			for i := range 301 {
				w.Close(w.OpenPR(githubtest.PR{Title: "Work", Branch: fmt.Sprint("work-", i)}))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, one())
			w.audit()
			w.Close(1)
			then(w)
			equal(t, "outcomes", w.quietly(), byFile{"app.py": ghpr.Refused})
		})
	}
}

func TestStrangersMarkersCountForNothing(t *testing.T) {
	w := newWorld(t, one())
	w.SetPrivate(false)
	in := w.input(disclose)
	p := ghpr.NewPlan(in).Steps[0].Proposal
	forged := githubtest.PR{Title: p.Title, Body: p.Marker.String(), Branch: p.Branch}
	for _, who := range []githubtest.PR{{Author: "stranger", Fork: true}, {Author: "stranger"}, {Author: githubtest.Maintainer, Fork: true}} {
		forged.Author, forged.Fork = who.Author, who.Fork
		w.Close(w.OpenPR(forged))
	}
	w.OpenPR(forged)
	w.Close(w.OpenPR(githubtest.PR{Title: "Quotes a marker", Body: forged.Body, Branch: "feature"}))
	equal(t, "PRs taken for ours", len(w.input().State.PRs), 0)
	equal(t, "outcomes", w.audit(disclose), byFile{"app.py": ghpr.Opened})
}

func TestAColleaguesPRIsNeitherDoubledNorTouched(t *testing.T) {
	w := newWorld(t, one())
	w.audit()
	w.AddCollaborator("colleague")
	w.connect(w.server.AddUser("colleague"), w.server.Options())
	equal(t, "outcomes", w.quietly(), byFile{"app.py": ghpr.AlreadyOpen})
	w.Push(main, files{"app.py": "pass\n"})
	w.quietly()
}

func TestRebuildOnlyOnConflict(t *testing.T) {
	w := newWorld(t, one())
	w.audit()
	first := w.PRs()[0]
	w.Push(main, files{"other.py": "pass\n"})
	w.quietly()

	w.Push(main, files{"app.py": "def parse(text):\n    return 1 + eval(text)\n"})
	in := w.input(func(in *ghpr.Input) { in.Limits = ghpr.Limits{OpenPRs: 1} })
	_, blocked := in.State.Blocks(in.Findings[0])
	room, _ := in.State.Room(in.Limits)
	equal(t, "blocked, and room", []any{blocked, room}, []any{false, 1})
	equal(t, "with no new fix", w.quietly(func(in *ghpr.Input) { in.Changes = nil }), byFile{"app.py": ghpr.AlreadyOpen})
	equal(t, "outcomes", w.apply(in), byFile{"app.py": ghpr.Rebuilt})
	equal(t, "parents", w.Commit(first.Branch).Parents, []string{first.Head, w.Head(main)})
	w.quietly()
	w.Merge(1)
	equal(t, "merged", w.Files(main), files{"app.py": "def parse(text):\n    return 1 + int(text)\n", "other.py": "pass\n"})
}

func TestARebuildThatNeedsADraftReplacesThePR(t *testing.T) {
	w := newWorld(t, files{"a.py": unusedImport + "x = 1\n"})
	w.audit()
	w.Push(main, files{"a.py": unusedImport + "x = 2\n"})
	equal(t, "outcomes", w.audit(func(in *ghpr.Input) {
		in.Limits.OpenPRs, in.Changes[0].Validation.Result = 1, audit.Unproven
	}), byFile{"a.py": ghpr.Opened})
	equal(t, "states", w.states(), []string{closed, open})
	equal(t, "draft", w.PRs()[1].Draft, true)
}

func TestAPushDuringOurWritesIsNeverLost(t *testing.T) {
	for name, c := range map[string]struct{ base, method, suffix string }{
		"before a rebuild's text": {"x = 2 * eval(text)\n", http.MethodPost, "/git/commits"},
		"before a rebuild's move": {"x = 2 * eval(text)\n", http.MethodPatch, "/pulls/1"},
		"before a close":          {"pass\n", http.MethodGet, "/pulls/1"},
		"before the clearing up":  {"pass\n", http.MethodPatch, "/pulls/1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, one())
			w.audit()
			branch := w.PRs()[0].Branch
			w.Push(main, files{"app.py": c.base})
			in := w.input()
			w.meanwhile(c.method, c.suffix, func() { w.Push(branch, files{"mine.md": "Mine.\n"}) })
			if outcomes := w.apply(in); len(outcomes) > 0 {
				equal(t, "outcomes", outcomes, byFile{"app.py": ghpr.TakenOver})
			}
			equal(t, "the branch's tip", w.Commit(branch).Message, "Change files")
		})
	}
}

func TestACloseDuringOurWritesStaysARefusal(t *testing.T) {
	w := newWorld(t, one())
	w.audit()
	w.Push(main, files{"app.py": "pass\n"})
	in := w.input()
	w.Close(1)
	w.apply(in)
	w.Push(main, one())
	equal(t, "outcomes", w.quietly(), byFile{"app.py": ghpr.Refused})
}

func TestAStaleAuditWritesNothing(t *testing.T) {
	w := newWorld(t, shop())
	old := w.input()
	w.Push(main, files{"README.md": "Newer.\n"})
	want := byFile{"app.py": ghpr.Stale, "lib/tools.py": ghpr.Stale}
	equal(t, "moved before the state was read", w.audit(func(in *ghpr.Input) { in.Commit = old.Commit }), want)
	equal(t, "with no commit given", w.audit(func(in *ghpr.Input) { in.Commit = "" }), want)
	equal(t, "moved after the plan", w.apply(old), want)
	equal(t, "writes", w.server.Writes(), nil)

	w.meanwhile(http.MethodPost, "/git/commits", func() { w.Push(main, files{"README.md": "Newest.\n"}) })
	equal(t, "moved during the writes", w.audit(), want)
	equal(t, "branches", w.Branches(), []string{main})
}

func TestCapsTakeTheWorstFirst(t *testing.T) {
	w := newWorld(t, files{"a.py": unusedImport, "b.txt": "bee==1.0\n", "c.txt": "sea==1.0\n", "y.py": unusedImport, "z.py": evalCall})
	limit := func(prs, daily int) func(*ghpr.Input) {
		return func(in *ghpr.Input) { in.Limits = ghpr.Limits{OpenPRs: prs, OpenBumps: 1, DailyPRs: daily} }
	}
	equal(t, "outcomes", w.audit(limit(3, 3)),
		byFile{"z.py": ghpr.Opened, "b.txt": ghpr.Opened, "c.txt": ghpr.Capped, "a.py": ghpr.Opened, "y.py": ghpr.Capped})
	w.quietly(limit(3, 10))
	w.Close(3)
	equal(t, "with the day's PRs used", w.quietly(limit(3, 3))["y.py"], ghpr.Capped)
	w.Age(25 * time.Hour)
	prs, bumps := w.input().State.Room(ghpr.Limits{OpenPRs: 3, OpenBumps: 1, DailyPRs: 3})
	equal(t, "room", []int{prs, bumps}, []int{1, 0})
	equal(t, "the next day", w.audit(limit(3, 3))["y.py"], ghpr.Opened)

	w.Push(main, files{"b.txt": "bee==2.0\n"})
	equal(t, "in the place of a fixed one", w.audit(limit(3, 3))["c.txt"], ghpr.Opened)
}

func TestEachBaseHasItsOwnPR(t *testing.T) {
	w := newWorld(t, one())
	w.audit()
	release := w.Push("release/1.x", files{"VERSION": "1\n"})
	onRelease := func(in *ghpr.Input) { in.State, in.Commit = must(w.handle.State(t.Context(), "release/1.x")), release }
	equal(t, "outcomes", w.audit(onRelease), byFile{"app.py": ghpr.Opened})
	w.Push(main, files{"app.py": "pass\n"})
	w.audit()
	equal(t, "states", w.states(), []string{closed, open})
}
