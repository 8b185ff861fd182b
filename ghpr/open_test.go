package ghpr_test

import (
	"context"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/internal/repo"
)

func TestFirstAuditOpensAPRAndADraft(t *testing.T) {
	w := newWorld(t, shop())
	equal(t, "outcomes", w.audit(), byFile{"app.py": ghpr.Opened, "lib/tools.py": ghpr.Opened})
	draft, normal := w.PRs()[0], w.PRs()[1]
	equal(t, "drafts", []bool{draft.Draft, normal.Draft}, []bool{true, false})
	equal(t, "labels", [][]string{draft.Labels, normal.Labels}, [][]string{{ghpr.LabelReview}, nil})
	equal(t, "the draft's files", w.Files(draft.Branch), changed(shop(), files{"app.py": "def parse(text):\n    return int(text)\n"}))
	equal(t, "the PR's files", w.Files(normal.Branch), changed(shop(), files{"lib/tools.py": "\n\ndef nothing():\n    pass\n"}))

	w.quietly()
	w.Push(main, files{"app.py": "# Parsing.\n\n\n" + shop()["app.py"]})
	reworded := func(in *ghpr.Input) {
		in.Findings[0].Explanation, in.Changes[0].Title = "Other words.", "Another title"
	}
	equal(t, "outcomes with lines shifted", w.quietly(reworded), byFile{"app.py": ghpr.AlreadyOpen, "lib/tools.py": ghpr.AlreadyOpen})
}

func TestGitFetchesWhatTheAPIWrote(t *testing.T) {
	w := newWorld(t, shop())
	app := w.asApp()
	w.audit()
	pr := w.PRs()[0]
	remote := repo.Remote{Target: must(repo.ParseTarget(w.URL(), pr.Branch, w.server.URL)), Dir: t.TempDir()}
	if _, _, err := remote.Open(t.Context(), repo.Pin{}); err == nil || !strings.Contains(err.Error(), "not found") {
		t.Errorf("a private repository without a token gave %v", err)
	}
	installation := must(app.InstallationOn(t.Context(), "acme/shop"))
	remote.Token = func(ctx context.Context) (string, error) { return app.CloneToken(ctx, installation.ID, w.ID) }
	snapshot, pin, err := remote.Open(t.Context(), repo.Pin{})
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Close()
	equal(t, "commit", pin.Commit, pr.Head)
	equal(t, "content", snapshot.Digest(), repo.FromFiles(w.Files(pr.Branch)).Digest())
	equal(t, "signed by GitHub", w.Commit(pr.Head).Signed, true)
}

func TestFromFixToPR(t *testing.T) {
	w := newWorld(t, shop())
	in := w.input()
	review, failed := ghpr.LabelReview, ghpr.LabelFailed
	type row struct {
		Opens, Draft bool
		Labels       []string
	}
	for result, want := range map[audit.Result][2]row{ // risky, then mechanical
		"":              {{}, {}},
		audit.Refused:   {{}, {}},
		audit.Regressed: {{true, true, []string{review, failed}}, {}},
		audit.Unproven:  {{true, true, []string{review}}, {true, true, nil}},
		audit.Passed:    {{true, true, []string{review}}, {true, false, nil}},
	} {
		for i := range in.Changes {
			in.Changes[i].Validation = audit.Validation{Result: result, Reason: "the stated reason"}
			in.Changes[i].Tier, in.Findings[i].Tier = audit.Mechanical, audit.Mechanical // lowers nothing
		}
		var got [2]row
		plan := ghpr.NewPlan(in)
		for i, step := range plan.Steps {
			p := step.Proposal
			got[i] = row{true, p.Draft, p.Marker.Labels}
			equal(t, "the body gives the reason", strings.Contains(p.Text, "the stated reason"), result != audit.Passed)
			equal(t, "failures come first", strings.HasPrefix(p.Text, "> [!CAUTION]"), result == audit.Regressed)
		}
		equal(t, "row "+string(result), got, want)
		for i, f := range in.Findings {
			equal(t, "not proven", plan.Outcomes[f.ID].Kind == ghpr.NotProven, !want[i].Opens)
		}
	}
}
