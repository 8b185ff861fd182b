package ghpr_test

import (
	"net/http"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
	"sentinel/internal/config"
)

func disclose(in *ghpr.Input) { in.Disclose = true }

func TestTheAppDoesNotDisclose(t *testing.T) {
	w := newWorld(t, changed(shop(), files{"requirements.txt": "bee==1.0\n", "other.py": evalCall}))
	w.SetPrivate(false)
	w.asApp()
	release := func(in *ghpr.Input) { in.Released = map[string]bool{in.Findings[0].ID: true} }
	held := byFile{"app.py": ghpr.Held, "other.py": ghpr.Held, "lib/tools.py": ghpr.Held, "requirements.txt": ghpr.Held}
	equal(t, "one change, partly released", w.quietly(together, release), held)

	held["lib/tools.py"], held["requirements.txt"] = ghpr.Opened, ghpr.Opened
	equal(t, "outcomes", w.audit(), held)
	for _, write := range w.server.Writes() {
		if strings.Contains(write.Body, "app.py") || strings.Contains(write.Body, "injection") {
			t.Errorf("%s tells of it: %s", write, write.Body)
		}
	}
	released := w.audit(release)
	equal(t, "one released", []ghpr.Kind{released["app.py"], released["other.py"]}, []ghpr.Kind{ghpr.Opened, ghpr.Held})
	equal(t, "opted in", w.audit(disclose)["other.py"], ghpr.Opened)
}

func TestARepositoryMadePublicDuringTheWritesIsNotDisclosed(t *testing.T) {
	w := newWorld(t, one())
	in := w.input()
	w.SetPrivate(false)
	equal(t, "outcomes", w.apply(in), byFile{"app.py": ghpr.Held})
	equal(t, "writes", w.server.Writes(), nil)
}

func TestDismissedAndDisputedFindingsGetNoPR(t *testing.T) {
	w := newWorld(t, shop())
	equal(t, "outcomes", w.quietly(func(in *ghpr.Input) {
		in.Findings[0].Dispute, in.Withheld = "It is a constant.", map[string]string{in.Findings[1].ID: "dismissed"}
	}), byFile{"app.py": ghpr.Withheld, "lib/tools.py": ghpr.Withheld})
}

func TestWithoutDraftsARiskyFixGetsNoPR(t *testing.T) {
	w := newWorld(t, changed(shop(), files{"other.py": evalCall}))
	w.RefuseDrafts()
	onePR := func(in *ghpr.Input) { in.Limits.OpenPRs = 1 }
	equal(t, "outcomes", w.audit(onePR), byFile{"app.py": ghpr.NoDrafts, "other.py": ghpr.NoDrafts, "lib/tools.py": ghpr.Opened})
	equal(t, "branches", w.Branches(), []string{main, w.PRs()[0].Branch})
	equal(t, "the next audit", w.quietly()["app.py"], ghpr.NoDrafts)
}

func TestALabelFailureKeepsThePR(t *testing.T) {
	w := newWorld(t, one())
	w.server.FailNext(99, http.MethodPost, "/labels", githubtest.Fault{Status: http.StatusBadGateway})
	result := must(w.handle.Apply(t.Context(), ghpr.NewPlan(w.input()), ghpr.Hooks{}))
	equal(t, "PRs and warnings", []int{len(result.PullRequests), len(result.Warnings)}, []int{1, 1})

	w.server.Fail(nil)
	result = must(w.handle.Apply(t.Context(), ghpr.NewPlan(w.input()), ghpr.Hooks{}))
	equal(t, "action", result.PullRequests[0].Action, "labelled")
	equal(t, "labels", w.PRs()[0].Labels, []string{ghpr.LabelReview})

	w.Edit(1, func(pr *githubtest.PR) { pr.Labels, pr.Draft = nil, false })
	w.quietly()
}

func TestSettingsAndCodeOwnersShapeThePR(t *testing.T) {
	w := newWorld(t, changed(shop(), files{
		"CODEOWNERS":         "* @outranked\n",
		".github/CODEOWNERS": "\ufeff* @everyone\r\n\r\n*.py @Python @acme/security @other/security a@example.invalid @maintainer # @not\r\n/lib/ @lib\r\n",
	}))
	for _, name := range []string{"Python", "acme/security", "lead", "lib"} {
		w.AddCollaborator(name)
	}
	settings := func(in *ghpr.Input) {
		in.Config = config.Repo{TitlePrefix: "[bot]", Labels: []string{strings.Repeat("x", 60), " ", "Needs-Security-Review"}, Reviewers: []string{"@lead", "left-long-ago"}}
	}
	w.audit(settings)
	draft, normal := w.PRs()[0], w.PRs()[1]
	equal(t, "title", draft.Title, "[bot] Fix app.py")
	equal(t, "labels", draft.Labels, []string{ghpr.LabelReview, strings.Repeat("x", 49) + "…"})
	equal(t, "reviewers", [][]string{draft.Reviewers, normal.Reviewers}, [][]string{{"lead", "Python", "acme/security"}, {"lead"}})
	w.quietly(settings)

	w.Push(main, files{"more.py": unusedImport})
	w.audit(func(in *ghpr.Input) { in.Config.Draft = config.DraftAlways })
	equal(t, "always a draft", w.PRs()[2].Draft, true)
}

func TestAnotherPRsBumpIsNotDoubled(t *testing.T) {
	for _, c := range []struct {
		pr   githubtest.PR
		want ghpr.Kind
	}{
		{githubtest.PR{Title: "Bump Py_Bee from 1.0 to 1.2", Author: "dependabot[bot]"}, ghpr.OtherPR},
		{githubtest.PR{Title: "build(deps): bump py-bee[fast] from 1.0 to 1.10 in /api"}, ghpr.OtherPR},
		{githubtest.PR{Title: "Update dependency py-bee to v2 [SECURITY]", Author: "renovate[bot]"}, ghpr.OtherPR},
		{githubtest.PR{Title: "Bump the pip group with 2 updates", Body: "Updates `a` from 1 to 2\r\nUpdates `py-bee` from 1.0 to 1.3\r\n"}, ghpr.OtherPR},
		{githubtest.PR{Title: "Bump py-bee from 1.0 to 1.1"}, ghpr.Opened},
		{githubtest.PR{Title: "Bump py-bee from 1.0 to 1.2 in /web"}, ghpr.Opened},
		{githubtest.PR{Title: "Bump py-bee-extra from 1.0 to 1.2"}, ghpr.Opened},
		{githubtest.PR{Title: "Bump a from 1 to 2", Body: "Its changelog:\nBump py-bee from 1.0 to 1.2"}, ghpr.Opened},
		{githubtest.PR{Title: "Bump py-bee from 1.0 to 1.2", Author: "stranger", Fork: true}, ghpr.Opened},
	} {
		t.Run(c.pr.Title, func(t *testing.T) {
			w := newWorld(t, files{"api/requirements.txt": "py-bee==1.0\n"})
			c.pr.Branch = "bump"
			w.OpenPR(c.pr)
			in := w.input()
			equal(t, "outcome", ghpr.NewPlan(in).Outcomes[in.Findings[0].ID].Kind, c.want)
		})
	}
}

func TestANewAdvisoryWaitsForThePackagesOpenPR(t *testing.T) {
	w := newWorld(t, files{"requirements.txt": "bee==1.0\n"})
	w.audit()
	equal(t, "outcomes", w.quietly(func(in *ghpr.Input) {
		in.Unreported = []audit.Finding{in.Findings[0]}
		in.Findings[0].ID, in.Changes[0].Findings = "another", []string{"another"}
	}), byFile{"requirements.txt": ghpr.AlreadyOpen})
}
