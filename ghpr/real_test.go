package ghpr_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
)

// The test server gives every repository a multi-select custom property, so each test here covers its answers.
func TestAFieldThatWeDoNotReadFailsNoWebhook(t *testing.T) {
	odd := `"custom_properties": {"teams": ["a"]}, "milestone": 7, "comments": [], "closed_at": {}, "app_id": "x"`
	repository := `{"id": 1, "private": true, ` + odd + `}`
	payload := `{"action": "closed", "installation": {"id": 2, ` + odd + `}, "repository": ` + repository + `,
		"pull_request": {"number": 3, "user": {"login": "a"}, "head": {"ref": "sentinel/x", "repo": ` + repository + `}, ` + odd + `}}`
	event, err := ghpr.Delivery{Event: "pull_request", Payload: json.RawMessage(payload)}.Parse()
	equal(t, "event", []any{err, event.Kind, event.Installation.ID}, []any{nil, ghpr.PRChanged, int64(2)})
}

func TestATeamIsAskedOnceTheAppMayReadMembers(t *testing.T) {
	w := newWorld(t, one())
	w.AddCollaborator("acme/security")
	app := w.asApp()
	w.server.SetPermission("members", "")
	team := func(in *ghpr.Input) { in.Config.Reviewers = []string{"acme/security"} }
	result := must(w.handle.Apply(t.Context(), ghpr.NewPlan(w.input(team)), w.hooks))
	equal(t, "warned", []any{len(w.PRs()[0].Reviewers), strings.Contains(strings.Join(result.Warnings, ""), "members: read")}, []any{0, true})
	equal(t, "lacks", must(app.Lacking(t.Context(), false)), map[string]ghpr.Lacks{"acme": {Permissions: []string{"members: read"}}})

	w.server.SetPermission("members", "read")
	w.server.ExpireTokens()
	w.audit(team)
	equal(t, "reviewers", w.PRs()[0].Reviewers, []string{"acme/security"})
	equal(t, "lacks", must(app.Lacking(t.Context(), false)), nil)
}

func TestARerunIsAnsweredThoughNothingChanged(t *testing.T) {
	w := newWorld(t, one())
	w.asApp()
	equal(t, "error", w.handle.PostCheck(t.Context(), w.report(1), "", nil), nil)
	w.Rerun(w.Head(main))
	for range 2 {
		equal(t, "error", w.handle.PostCheck(t.Context(), w.report(1), "", nil), nil)
	}
	equal(t, "runs, and queued", []any{len(w.CheckRuns()), w.Queued(w.Head(main))}, []any{2, false})
}

func TestAFixBringsItsWitnessAndItsTest(t *testing.T) {
	w := newWorld(t, one())
	const path, test = "tests/security/test_parse.py", "def test_parse():\n    pass\n"
	w.audit(func(in *ghpr.Input) {
		in.Findings[0].Witness = &audit.Witness{Status: audit.Shown, Request: "GET /parse?text=marker", Before: "marker", Test: path}
		in.Changes[0].Edits = append(in.Changes[0].Edits, audit.NewFile(path, test))
		in.Changes[0].Validation.Proofs = []audit.Proof{{Name: "witness", Status: audit.OK}}
	})
	pr := w.PRs()[0]
	equal(t, "the test", w.Files(pr.Branch)[path], test)
	equal(t, "the text", []bool{strings.Contains(pr.Body, "`GET /parse?text=marker`"), strings.Contains(pr.Body, "**Proven")}, []bool{true, true})
}

func TestConfidenceDecidesWhoGetsAPR(t *testing.T) {
	w := newWorld(t, files{"a.py": evalCall, "b.py": evalCall, "c.py": evalCall, "d.py": evalCall})
	equal(t, "outcomes", w.audit(func(in *ghpr.Input) {
		in.Limits.OpenPRs = 1
		in.Findings[0].Severity = audit.Critical
		in.Findings[1].Lower("Only an admin reaches it.")
		in.Findings[2].Confidence, in.Findings[3].Confidence = audit.Confirmed, audit.Confirmed
		in.Changes[2].Basis, in.Changes[2].Validation.Result = audit.OnIntent, audit.Unproven
	}), byFile{"a.py": ghpr.Capped, "b.py": ghpr.Withheld, "c.py": ghpr.NotProven, "d.py": ghpr.Opened})
}

func TestARulesetIsSuspectedWhenABranchIsRefused(t *testing.T) {
	w := newWorld(t, one())
	w.Restrict(githubtest.Creations)
	in := w.input()
	outcome := must(w.handle.Apply(t.Context(), ghpr.NewPlan(in), w.hooks)).Outcomes[in.Findings[0].ID]
	equal(t, "outcome", []any{outcome.Kind, strings.Contains(fmt.Sprint(outcome), "exempt sentinel/*")}, []any{ghpr.Unwritable, true})
}

func TestAPRWhoseBranchMayNotMoveKeepsItsText(t *testing.T) {
	w := newWorld(t, one())
	w.audit()
	before := w.PRs()[0]
	w.Restrict(githubtest.Updates, githubtest.Deletions)
	w.Push(main, files{"app.py": "def parse(text):\n    return 1 + eval(text)\n"})
	equal(t, "outcomes", w.audit(func(in *ghpr.Input) { in.Changes[0].Title = "Another fix" }), byFile{"app.py": ghpr.AlreadyOpen})
	equal(t, "the PR", []string{w.PRs()[0].Title, w.PRs()[0].Body, w.PRs()[0].Head}, []string{before.Title, before.Body, before.Head})

	w.Push(main, files{"app.py": "pass\n"})
	w.audit()
	equal(t, "once fixed", []any{w.states(), w.Head(before.Branch)}, []any{[]string{closed}, before.Head})
}
