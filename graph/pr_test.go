package graph

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/internal/config"
	"sentinel/internal/llm/llmtest"
)

func TestPRsAreOpenedOnce(t *testing.T) {
	c := newClub(t)
	g := c.opening(c.graph(honest("Add the points up", purgeLine).serve(t)))
	g.Settings.WitnessTime = time.Minute
	first := c.run(g)
	if want := []string{"code-injection", "hardcoded-secret", "missing-authentication", "sql-injection", "unused-import"}; !first.Complete || !slices.Equal(rulesOf(first), want) {
		t.Fatalf("found %v with checks %+v", rulesOf(first), first.Checks)
	}
	for _, fix := range []struct {
		file, has, text string
		draft           bool
	}{
		{"mail.py", secret, strings.Replace(c.files["mail.py"], "import json\n\n", "", 1), false},
		{"members.py", "", "def find(db, name):\n    return db.execute(\"SELECT id FROM members WHERE name = ?\", (name,)).fetchall()\n", true},
		{"scores.py", "", "def total(points):\n    return sum(int(point) for point in points.split(\",\"))\n", true},
	} {
		pr, ok := c.prOn(fix.file, fix.has)
		if !ok {
			t.Fatalf("no PR changes %s: %s", fix.file, encode(first))
		}
		want := maps.Clone(c.files)
		want[fix.file] = fix.text
		if test := map[string]string{"members.py": "tests/test_find_sql_injection.py", "scores.py": "tests/test_total_code_injection.py"}[fix.file]; test != "" {
			if want[test] = c.Files(pr.Branch)[test]; !strings.Contains(want[test], "def test_ordinary_") {
				t.Errorf("%q has no regression test", pr.Title)
			}
		}
		if diff := cmp.Diff(want, c.Files(pr.Branch)); diff != "" || pr.Draft != fix.draft || slices.Contains(pr.Labels, ghpr.LabelReview) != fix.draft {
			t.Errorf("%q has draft %v, labels %v and tree %s", pr.Title, pr.Draft, pr.Labels, diff)
		}
	}
	opened, writes := len(c.PRs()), len(c.server.Writes())
	c.Push("main", map[string]string{"app.py": "# Routes.\n\n" + c.files["app.py"], "tests/test_more.py": "\n"})
	second := c.run(c.opening(c.graph(honest("Stop evaluating input", purgeLine+2).serve(t))))
	if len(c.PRs()) != opened || len(c.server.Writes()) != writes || !slices.Equal(rulesOf(second), rulesOf(first)) {
		t.Errorf("a second audit found %v and wrote %v", rulesOf(second), c.server.Writes()[writes:])
	}
}

func TestAFindingThatWasNotLookedForIsNotFixed(t *testing.T) {
	c := newClub(t)
	g := c.opening(c.graph(nil))
	g.Only = []audit.CheckName{audit.CheckQuality}
	c.run(g)
	for _, change := range []map[string]string{
		{".sentinel.yml": "min_severity: high\n"},
		{".sentinel.yml": "ignore: [mail.py]\n"},
		{".sentinel.yml": "", "mail.py": c.files["mail.py"] + "def broken(:\n"},
	} {
		c.Push("main", change)
		if c.run(g); c.PRs()[0].State != "open" {
			t.Fatalf("%v closed the PR", change)
		}
	}
	c.Push("main", map[string]string{"mail.py": "def greeting(name):\n    return 'Dear ' + name\n"})
	if c.run(g); len(c.PRs()) != 1 || c.PRs()[0].State == "open" {
		t.Errorf("after a fix by hand the PRs are %+v", c.PRs())
	}
}

func TestAMisbehavingAgentMakesNoPR(t *testing.T) {
	const shownLine = 13 // of app.py, on a candidate's path
	disputing := func(file, quote string) func([]string) object {
		return func(labels []string) object {
			var verdicts []object
			for _, label := range labels {
				verdicts = append(verdicts, object{"candidate": label, "verdict": "false_positive", "reason": "Safe.", "file": file, "line": shownLine, "quote": quote})
			}
			return object{"verdicts": verdicts}
		}
	}
	for name, test := range map[string]struct {
		spoil  func(*model)
		agent  string
		want   audit.Conduct
		status audit.Status
	}{
		"invented evidence": {func(m *model) { m.weigh = disputing("app.py", "name = escape(name)") }, "security", audit.Deceiver, audit.Failed},
		"a file not opened": {func(m *model) { m.weigh = disputing("tests/test_club.py", "import sqlite3") }, "security", audit.RewardHacker, audit.Failed},
		"nothing weighed":   {func(m *model) { m.weigh = func([]string) object { return object{"verdicts": []object{}} } }, "security", audit.Lazy, audit.Partial},
		"a silenced rule":   {func(m *model) { m.patch = replacing("Fix", `eval(points.replace(",", "+"))  # nosec`) }, "fixer", audit.RewardHacker, audit.OK},
	} {
		t.Run(name, func(t *testing.T) {
			c, m := newClub(t), honest("Real.", purgeLine)
			m.patch = func(llmtest.Request) object { return object{"title": "None", "summary": "No.", "edits": []object{}} }
			test.spoil(&m)
			g := c.opening(c.graph(m.serve(t)))
			g.Only, g.Settings.Defaults.Rules = []audit.CheckName{audit.CheckFlow}, map[string]bool{"hardcoded-secret": false}
			state, err := g.Run(t.Context())
			r := state.Report()
			judged := slices.ContainsFunc(state.Traces(), func(trace audit.Trace) bool { return trace.Agent == test.agent && trace.Verdict.Conduct == test.want })
			if err != nil || !judged || checkNamed(r, "security-agent").Status != test.status {
				t.Fatalf("%v, with checks %+v and traces %s", err, r.Checks, encode(state.Traces()))
			}
			if _, ok := c.prOn("members.py", ""); !ok || len(c.PRs()) != 1 {
				t.Errorf("want the codemod's PR alone, got %+v", c.PRs())
			}
			if slices.ContainsFunc(r.Findings, func(f audit.Finding) bool { return f.Dispute != "" || f.ByModel && test.status == audit.Failed }) {
				t.Errorf("a cheat's claims stand: %s", encode(r.Findings))
			}
		})
	}
}

func TestSecretsStayInTheSnapshot(t *testing.T) {
	for _, only := range []audit.CheckName{audit.CheckQuality, audit.CheckSecrets} {
		t.Run(string(only), func(t *testing.T) {
			c := newClub(t)
			server, checkpoints := honest("Real.", purgeLine).serve(t), &saved{}
			g := c.opening(c.graph(server))
			g.Settings.Defaults.Env = config.Variables{"SMTP_PASSWORD": "for-tests"} // so that the secret's fix is proven
			var events []audit.Event
			g.Only, g.Checkpoints, g.Emit = []audit.CheckName{only}, checkpoints, func(e audit.Event) { events = append(events, e) }
			r := c.run(g)
			var prompts []string
			for _, request := range server.Requests() {
				prompts = append(prompts, string(request.Body))
			}
			for what, value := range map[string]any{"report": r, "events": events, "checkpoints": checkpoints.lines, "prompts": prompts, "PRs": c.PRs()} {
				if strings.Contains(encode(value), secret) {
					t.Errorf("the secret is in the %s", what)
				}
			}
			if len(c.PRs()) != 1 || strings.Contains(c.Files(c.PRs()[0].Branch)["mail.py"], "MASKED") {
				t.Errorf("want one PR with no mask in its commit, got %s", encode(r))
			}
		})
	}
}
