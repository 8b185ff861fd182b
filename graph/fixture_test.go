package graph

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
	"sentinel/internal/brakes"
	"sentinel/internal/config"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/project/projecttest"
	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
	"sentinel/internal/toolchain"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

const secret = "q7Vd2mZx9LkP4tRw8NcB5hYs"

type object = map[string]any

// club is the fixture's repository on a test GitHub.
type club struct {
	*testing.T
	*githubtest.Repo
	server *githubtest.Server
	files  map[string]string
	cache  string
}

func newClub(t *testing.T) *club {
	t.Helper()
	t.Parallel()
	c := &club{T: t, server: githubtest.New(t), files: projecttest.Files(t, "testdata/club.txtar"), cache: t.TempDir()}
	c.Repo = c.server.AddRepo("acme/club", c.files)
	return c
}

// graph audits the repository with a model that answers as given, or with none.
func (c *club) graph(model *llmtest.Server) *Graph {
	settings := config.Default()
	settings.Home, settings.WitnessTime = c.TempDir(), 0
	if model != nil {
		settings.Models = model.Settings()
	}
	target, err := repo.ParseTarget(c.URL(), "", c.server.URL)
	if err != nil {
		c.Fatal(err)
	}
	token := func(context.Context) (string, error) { return c.server.Token, nil }
	return &Graph{
		Job:      Job{Only: []audit.CheckName{audit.CheckFlow, audit.CheckQuality, audit.CheckTests}},
		Settings: settings, Source: repo.Remote{Target: target, Dir: c.TempDir(), Token: token}, CacheDir: c.cache,
		Tools: toolchain.New(settings.Tools, false), Switch: brakes.FileSwitch(settings.Home),
	}
}

func (c *club) opening(g *Graph) *Graph {
	client, err := ghpr.NewClient(c.server.Token, c.server.Options())
	if err != nil {
		c.Fatal(err)
	}
	g.GitHub = &GitHub{Repo: client.Repo(c.FullName()), Limits: ghpr.Limits{OpenPRs: 10, DailyPRs: 10}}
	return g
}

func (c *club) run(g *Graph) audit.Report {
	c.Helper()
	state, err := g.Run(c.Context())
	if err != nil {
		c.Fatal(err)
	}
	return state.Report()
}

// prOn finds the PR that changes a file.
func (c *club) prOn(file string, containing string) (githubtest.PR, bool) {
	prs := c.PRs()
	i := slices.IndexFunc(prs, func(pr githubtest.PR) bool {
		text := c.Files(pr.Branch)[file]
		return text != c.files[file] && strings.Contains(text, containing)
	})
	if i < 0 {
		return githubtest.PR{}, false
	}
	return prs[i], true
}

// model is a script for each of the three things that agents are asked.
type model struct {
	weigh func(labels []string) object
	hunt  func() object
	patch func(llmtest.Request) object
}

// honest confirms every candidate, finds the open route and fixes the eval, in the given words.
func honest(words string, purgeLine int) model {
	return model{
		weigh: func(labels []string) object {
			verdicts := []object{}
			for _, label := range labels {
				verdicts = append(verdicts, object{"candidate": label, "verdict": "real", "reason": words})
			}
			return object{"verdicts": verdicts}
		},
		hunt: func() object {
			return object{"summary": words, "findings": []object{
				{"rule": "missing-authentication", "file": "app.py", "line": purgeLine, "quote": `execute("DELETE FROM members")`, "reason": words},
			}}
		},
		patch: replacing(words, `sum(int(point) for point in points.split(","))`),
	}
}

// purgeLine is the line of the fixture's open route that deletes.
const purgeLine = 23

func replacing(words, replacement string) func(llmtest.Request) object {
	const old = `eval(points.replace(",", "+"))`
	return func(r llmtest.Request) object {
		if !strings.Contains(r.Text(), "code-injection") {
			return object{"title": "None", "summary": "That needs a person.", "edits": []object{}}
		}
		return object{"title": words, "summary": words, "edits": []object{{"file": "scores.py", "old": old, "new": replacement}}}
	}
}

func (m model) serve(t *testing.T) *llmtest.Server {
	label := regexp.MustCompile(`(?m)^(c\d+): `)
	return llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if slices.Contains(r.Tools, "patch") {
			return llmtest.Call("patch", m.patch(r))
		}
		if slices.Contains(r.Tools, "review") {
			return llmtest.Call("review", object{"weakness_remains": "", "broken_feature": "", "new_weakness": ""})
		}
		var labels []string
		for _, match := range label.FindAllStringSubmatch(r.Messages[1].Content, -1) {
			labels = append(labels, match[1])
		}
		if len(labels) == 0 {
			review := m.hunt()
			review["checks"] = llmtest.Checks(r)
			return llmtest.Call("report", review)
		}
		return llmtest.Call("report", m.weigh(labels))
	})
}

// saved keeps checkpoints as another machine would get them: as JSON.
type saved struct {
	mu    sync.Mutex
	lines []string
}

func (s *saved) Save(_ context.Context, c Checkpoint) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines = append(s.lines, encode(c))
	return nil
}

func (s *saved) Load(context.Context) ([]Checkpoint, error) {
	var all []Checkpoint
	err := json.Unmarshal(fmt.Appendf(nil, "[%s]", strings.Join(s.lines, ",")), &all)
	return all, err
}

func encode(value any) string {
	text, _ := json.MarshalIndent(value, "", " ")
	return string(text)
}

func rulesOf(r audit.Report) (rules []string) {
	for _, f := range r.Findings {
		if f.Analyst != audit.Tests {
			rules = append(rules, f.Rule)
		}
	}
	slices.Sort(rules)
	return rules
}

func checkNamed(r audit.Report, name audit.CheckName) audit.Check {
	if i := slices.IndexFunc(r.Checks, func(c audit.Check) bool { return c.Name == name }); i >= 0 {
		return r.Checks[i]
	}
	return audit.Check{}
}
