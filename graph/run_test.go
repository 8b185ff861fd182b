package graph

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/internal/brakes"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/repo"
	"sentinel/internal/track"
)

func TestAResumedAuditEndsAsAnUnbrokenOne(t *testing.T) {
	c := newClub(t)
	server, whole := honest("Real.", purgeLine).serve(t), &saved{}
	graph := func(checkpoints *saved) *Graph {
		g := c.graph(server)
		g.Checkpoints, g.CacheDir = checkpoints, t.TempDir()
		g.Settings.Defaults.Ignore = []string{"mail.py"}
		return g
	}
	want := c.run(graph(whole))
	if len(whole.lines) != len(audit.Nodes()) || len(want.Changes) != 2 {
		t.Fatalf("%d checkpoints for %s", len(whole.lines), encode(want))
	}
	c.Push("main", map[string]string{"members.py": "MOVED = True\n"})
	for done := 1; done <= len(whole.lines); done++ {
		checkpoints := &saved{lines: slices.Clone(whole.lines[:done])}
		before, _ := checkpoints.Load(t.Context())
		calls := len(server.Requests())
		got := c.run(graph(checkpoints))
		if diff := cmp.Diff(encode(want), encode(got)); diff != "" {
			t.Errorf("resumed after %s: %s", before[done-1].Node, diff)
		}
		if paid, left := len(server.Requests())-calls, want.Usage.Calls-StateOf(before).Usage().Calls; paid != left {
			t.Errorf("resumed after %s, it made %d calls and not %d", before[done-1].Node, paid, left)
		}
	}
	other := graph(whole)
	other.Build, other.NoFix = "newer", true
	if got := c.run(other); got.Commit == want.Commit || slices.Contains(rulesOf(got), "sql-injection") {
		t.Errorf("another build resumed at %s", got.Commit)
	}
}

func TestAStoppedAuditKeepsItsFindings(t *testing.T) {
	for name, want := range map[string]error{"interrupt": context.Canceled, "kill switch": brakes.ErrHalted} {
		t.Run(name, func(t *testing.T) {
			c := newClub(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var g *Graph
			g = c.opening(c.graph(llmtest.New(t, func(llmtest.Request) llmtest.Reply {
				if errors.Is(want, context.Canceled) {
					cancel()
				} else if err := brakes.FileSwitch(g.Settings.Home).Set(ctx, true); err != nil {
					t.Error(err)
				}
				return llmtest.Reply{Hang: true}
			})))
			g.Only, g.Checkpoints = []audit.CheckName{audit.CheckFlow}, &saved{}
			state, err := g.Run(ctx)
			r := state.Report()
			if !errors.Is(err, want) || r.Complete || !slices.Contains(rulesOf(r), "sql-injection") || len(c.server.Writes()) > 0 {
				t.Errorf("%v, with %s", err, encode(r))
			}
			stored, _ := g.Checkpoints.Load(ctx)
			if security := StateOf(stored)[audit.NodeSecurity]; security.Done || len(StateOf(stored).candidates()) == 0 {
				t.Errorf("the stopped node's checkpoint is %s", encode(security))
			}
		})
	}
}

func TestAnAuditStoppedWhileFixingResumesWithItsFixes(t *testing.T) {
	c := newClub(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	g := c.graph(nil)
	g.Only, g.Checkpoints = []audit.CheckName{audit.CheckQuality}, &saved{}
	g.Emit = func(e audit.Event) {
		if e.Node == audit.NodePropose && e.Kind == audit.Progress {
			cancel()
		}
	}
	if state, err := g.Run(ctx); !errors.Is(err, context.Canceled) || len(state.outcomes()) == 0 {
		t.Fatalf("%v, with %s", err, encode(state[audit.NodePropose]))
	}
	if r := c.run(g); !r.Complete || len(r.Changes) != 1 || !r.Changes[0].Validation.Holds() {
		t.Error(encode(r))
	}
}

func TestTheSwitchIsCheckedBeforeEachNode(t *testing.T) {
	c := newClub(t)
	for i, last := range []audit.Node{audit.NodeIngest, audit.NodeScope, audit.NodeDiagnose, audit.NodePropose, audit.NodeValidate} {
		g := c.opening(c.graph(nil))
		g.Only = []audit.CheckName{audit.CheckQuality}
		g.Emit = func(e audit.Event) {
			if e.Kind == audit.NodeEnded && e.Node == last {
				_ = brakes.FileSwitch(g.Settings.Home).Set(t.Context(), true)
			}
		}
		state, err := g.Run(t.Context())
		next := []audit.Node{audit.NodeScope, audit.NodeQuality, audit.NodePropose, audit.NodeValidate, audit.NodePR}[i]
		if !errors.Is(err, brakes.ErrHalted) || !state[last].Done || state[next].Done || len(c.server.Writes()) > 0 {
			t.Errorf("switched on after %s: %v", last, err)
		}
	}
}

// faulty is a history that panics on the security analyst's question.
type faulty struct{}

func (faulty) Record(context.Context, repo.Pin, []audit.Finding, func(audit.Finding) track.Standing) error {
	return nil
}

func (faulty) Decided(_ context.Context, _ repo.Pin, findings []audit.Finding) (map[string]string, error) {
	if !slices.ContainsFunc(findings, func(f audit.Finding) bool { return f.Analyst != audit.Security }) {
		panic("the history holds " + secret)
	}
	return nil, nil
}

func TestAFailedAnalystDoesNotStopTheOthers(t *testing.T) {
	c := newClub(t)
	g := c.graph(honest("Real.", purgeLine).serve(t))
	g.History, g.NoFix = faulty{}, true
	r := c.run(g)
	failure := checkNamed(r, "security")
	if r.Complete || failure.Status != audit.Failed || strings.Contains(failure.Reason, secret) || !slices.Equal(rulesOf(r), []string{"unused-import"}) {
		t.Error(encode(r))
	}
}

func TestSinceReportsOnlyWhatIsNew(t *testing.T) {
	c := newClub(t)
	g := c.graph(honest("Real.", purgeLine+1).serve(t))
	g.Since, g.NoFix = c.Head("main"), true
	c.Push("main", map[string]string{
		"app.py":     "import people\n" + strings.Replace(c.files["app.py"], "members.find", "people.find", 1),
		"people.py":  "\n\n" + c.files["members.py"],
		"members.py": "import os\n\nLIMIT = 1\nprint(LIMIT)\n",
	})
	if r := c.run(g); !slices.Equal(rulesOf(r), []string{"unused-import"}) || r.Findings[0].File != "members.py" {
		t.Error(encode(r.Findings))
	}
}

func TestSinceReportsAnotherSecretUnderAnOldName(t *testing.T) {
	c := newClub(t)
	const old, other = "q7Vd2mZx9LkP4tRw8NcB5hYs", "Z8rT3kWq6JmX1vBn5HdC9pLs"
	c.Push("main", map[string]string{"kept.py": `TOKEN = "` + old + `"`, "changed.py": `TOKEN = "` + old + `"`, "deploy.yml": "password: " + old})
	g := c.graph(nil)
	g.Since, g.NoFix, g.Only = c.Head("main"), true, []audit.CheckName{audit.CheckFlow, audit.CheckSecrets}
	c.Push("main", map[string]string{"kept.py": "\nTOKEN = '" + old + "'", "changed.py": `TOKEN = "` + other + `"`, "deploy.yml": "password: " + other})
	r := c.run(g)
	if len(r.Findings) != 2 || slices.ContainsFunc(r.Findings, func(f audit.Finding) bool { return f.File == "kept.py" }) {
		t.Error(encode(r.Findings))
	}
}

func TestSinceReviewsOnlyTheRoutesThatChanged(t *testing.T) {
	c := newClub(t)
	const head = "from django.contrib.auth.decorators import login_required\nfrom django.http import HttpResponse\n\n\n"
	const views = "def wipe(request):\n    return HttpResponse(store.clear())\n\n\ndef ping(request):\n    return HttpResponse('pong')\n"
	c.Push("main", map[string]string{"views.py": head + "@login_required\n" + views,
		"urls.py": "from django.urls import path\n\nimport views\n\nurlpatterns = [path('wipe', views.wipe), path('ping', views.ping)]\n"})
	m := honest("Real.", 0)
	m.hunt = func() object {
		return object{"summary": "Views.", "findings": []object{
			{"rule": "missing-authentication", "file": "views.py", "line": 6, "quote": "HttpResponse(store.clear())", "reason": "Open."},
		}}
	}
	server := m.serve(t)
	g := c.graph(server)
	g.Since, g.NoFix = c.Head("main"), true
	if c.run(g); len(server.Requests()) > 0 {
		t.Errorf("%d calls were paid for with nothing changed", len(server.Requests()))
	}
	c.Push("main", map[string]string{"views.py": head + views})
	if r := c.run(g); !slices.Contains(rulesOf(r), "missing-authentication") {
		t.Errorf("the guard's removal was not reported: %s", encode(r))
	}
	for _, request := range server.Requests() {
		if _, code, _ := strings.Cut(request.Text(), "The code under review"); strings.Contains(code, "pong") || strings.Contains(code, "app.py") {
			t.Errorf("unchanged code was reviewed: %s", code)
		}
	}
}

func TestTheRepositorysSettings(t *testing.T) {
	c := newClub(t)
	g := c.graph(nil)
	g.NoFix = true
	c.Push("next", map[string]string{"scores.py": "TOTAL = 0\n"})
	c.Push("main", map[string]string{".sentinel.yml": "base_branch: next\nmin_severity: medium\nrules: {hardcoded-secret: false}\n"})
	if r := c.run(g); r.Branch != "next" || !slices.Equal(rulesOf(r), []string{"sql-injection"}) {
		t.Errorf("found %v on %s", rulesOf(r), r.Branch)
	}
	c.Push("main", map[string]string{".sentinel.yml": "rules: {sql: false}\n"})
	if _, err := g.Run(t.Context()); !errors.As(err, &ConfigError{}) || !strings.Contains(err.Error(), `.sentinel.yml: "sql" is not a rule`) {
		t.Errorf("a misspelt rule gives %v", err)
	}
}

func TestTheRepositorysSettingsAreReadAgainAndNeverStored(t *testing.T) {
	const secret = "Rr7uT3xQw9LpZ2aB"
	for name, first := range map[string]string{"default branch": "", "base branch": "base_branch: next\n"} {
		t.Run(name, func(t *testing.T) {
			c, checkpoints := newClub(t), &saved{}
			c.Push("next", map[string]string{"scores.py": "TOTAL = 0\n"})
			c.Push("main", map[string]string{".sentinel.yml": first + "rules: {sql-injection: false}\ntest: DB_PASSWORD=" + secret + " pytest\n"})
			g := c.graph(nil)
			g.Only, g.NoFix, g.Checkpoints = []audit.CheckName{audit.CheckFlow}, true, checkpoints
			want := c.run(g)
			if stored, _ := checkpoints.Load(t.Context()); strings.Contains(encode(stored), secret) {
				t.Errorf("the checkpoints hold the secret: %s", encode(stored))
			}
			c.Push("main", map[string]string{".sentinel.yml": ""})
			checkpoints.lines = checkpoints.lines[:1]
			if got := c.run(g); encode(got) != encode(want) || slices.Contains(rulesOf(got), "sql-injection") {
				t.Errorf("resumed after ingest, it found %v and not %v", rulesOf(got), rulesOf(want))
			}
		})
	}
}
