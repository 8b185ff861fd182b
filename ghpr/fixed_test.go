package ghpr_test

import (
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
	"sentinel/internal/track"
)

func TestCouldNotLookIsNeverFixed(t *testing.T) {
	w := newWorld(t, changed(one(), files{"views.py": "text = request.args['q']\n", "other.py": ""}))
	viaViews := func(in *ghpr.Input) { in.Findings[0].Path = []audit.Hop{{File: "views.py"}, {File: "app.py"}} }
	before := w.input(viaViews)
	w.apply(before)
	flow := func(status audit.Status, unread ...string) func(*ghpr.Input) {
		return func(in *ghpr.Input) { in.Checks[0].Status, in.Checks[0].Unread = status, unread }
	}
	state := w.input().State
	for name, c := range map[string]struct {
		tweak func(*ghpr.Input)
		fixed bool
	}{
		"checked":                  {flow(audit.OK), true},
		"another file unread":      {flow(audit.Partial, "other.py"), true},
		"failed":                   {flow(audit.Failed), false},
		"skipped":                  {flow(audit.Skipped), false},
		"partial":                  {flow(audit.Partial), false},
		"its file unread":          {flow(audit.Partial, "app.py"), false},
		"its source unread":        {flow(audit.Partial, "views.py"), false},
		"its check not run":        {func(in *ghpr.Input) { in.Checks = in.Checks[1:] }, false},
		"out of scope":             {func(in *ghpr.Input) { in.Scope = []string{"views.py"} }, false},
		"filtered or dismissed":    {func(in *ghpr.Input) { in.Unreported = before.Findings }, false},
		"its rule turned off":      {func(in *ghpr.Input) { in.Config.Rules = map[string]bool{"code-injection": false} }, false},
		"below the least severity": {func(in *ghpr.Input) { in.Config.MinSeverity = audit.Critical }, false},
		"its twin remains":         {func(in *ghpr.Input) { in.Findings = []audit.Finding{{ID: before.Findings[0].ID + "-2"}} }, false},
	} {
		in := scan(w.Files(main))
		in.Findings, in.Changes = nil, nil
		c.tweak(&in)
		equal(t, name+": gone", in.Standing(before.Findings[0]).Gone(), c.fixed)
		in.State, in.Commit = state, state.Head
		equal(t, name+": closed", len(ghpr.NewPlan(in).Steps) == 1, c.fixed)
		in.Commit = "an older one"
		equal(t, name+": steps when stale", len(ghpr.NewPlan(in).Steps), 0)
	}
}

func TestAPRIsClosedWhenAllOfItIsFixed(t *testing.T) {
	w := newWorld(t, files{"a.py": unusedImport, "b.py": unusedImport, "c.py": ""})
	w.audit(together)
	w.Push(main, files{"a.py": ""})
	w.quietly()
	head := w.Push(main, files{"b.py": githubtest.Deleted})
	w.audit()
	equal(t, "states", w.states(), []string{closed})
	if body := w.PRs()[0].Body; !strings.Contains(body, "no longer found at "+head[:12]) || !strings.Contains(body, "## The fix") {
		t.Errorf("the body is %s", body)
	}
}

func TestASilencedFindingIsNotCalledFixed(t *testing.T) {
	const line = "x = " + evalCall
	w := newWorld(t, files{"app.py": line + "  # type: ignore\n"})
	before := w.input()
	w.apply(before)
	state := w.input().State
	for source, want := range map[string]bool{
		line + "  # nosec\n":                              true,
		"\ufeffimport a\r\n# sentinel: ignore\r\n" + line: true,
		line + "  # type: ignore  # noqa: S307\n":         true,
		"text = '1'\n" + line + "  # type: ignore\n":      false,
		"x = " + safeCall + "  # nosec\n":                 false,
		line + "\ny = 1  # nosec\n":                       false,
	} {
		in := scan(files{"app.py": source})
		in.Findings, in.Changes, in.State, in.Commit = nil, nil, state, state.Head
		equal(t, source, []bool{in.Standing(before.Findings[0]) == track.Silenced, strings.Contains(ghpr.NewPlan(in).Steps[0].Reason, "silenced")}, []bool{want, want})
		in.Unreported = before.Findings // as other tools' findings are
		equal(t, "unreported in "+source, []bool{in.Standing(before.Findings[0]).Gone(), len(ghpr.NewPlan(in).Steps) == 1}, []bool{want, want})
	}
}

func TestAModelsFindingIsFixedOnlyWhenItsEvidenceIsGone(t *testing.T) {
	w := newWorld(t, one())
	before := w.input(func(in *ghpr.Input) {
		in.Findings[0].ByModel, in.Findings[0].Check = true, audit.AgentCheck(audit.Security)
	})
	w.apply(before)
	for _, c := range []struct {
		source string
		fixed  bool
	}{
		{"# Moved.\n" + one()["app.py"], false},
		{"\ufeffdef parse(text):\r\n\treturn eval(\r\n\t\ttext,\r\n\t)\r\n", false},
		{"def parse(text):\n    return float(text)\n", true},
	} {
		w.Push(main, files{"app.py": c.source})
		in := w.input(func(in *ghpr.Input) {
			in.Findings, in.Changes, in.Checks = nil, nil, []audit.Check{{Name: audit.AgentCheck(audit.Security), Status: audit.OK}}
		})
		w.apply(in)
		equal(t, "closed with "+c.source, w.states()[0] == closed, c.fixed)
		equal(t, "gone with "+c.source, in.Standing(before.Findings[0]).Gone(), c.fixed)
		masked := before.Findings[0]
		masked.Evidence = "eval([MASKED])"
		equal(t, "gone with masked evidence", in.Standing(masked).Gone(), false)
	}
}
