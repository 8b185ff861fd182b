package ghpr_test

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
	"sentinel/internal/repo"
	"sentinel/internal/track"
)

type files = map[string]string

// The three faults that scan knows, and their fixes.
const (
	unusedImport = "import os\n"
	evalCall     = "eval(text)"
	safeCall     = "int(text)"
	oldPin       = "==1.0"
	newPin       = "==1.2"
)

func shop() files {
	return files{
		"app.py":       "def parse(text):\n    return " + evalCall + "\n",
		"lib/tools.py": unusedImport + "\n\ndef nothing():\n    pass\n",
		"README.md":    "A shop.\n",
	}
}

// one is a repository with one risky fault.
func one() files { return files{"app.py": shop()["app.py"]} }

// The base branch, and the states of a PR.
const (
	main   = githubtest.Main
	open   = githubtest.Open
	closed = githubtest.Closed
)

// scan stands for an audit: each fault in the files is a finding with a change that passed validation.
func scan(content files) ghpr.Input {
	plain := files{}
	for path, text := range content {
		plain[path] = strings.TrimPrefix(strings.TrimPrefix(text, githubtest.Executable), githubtest.Link)
	}
	in := ghpr.Input{
		Limits: ghpr.Limits{OpenPRs: 5, OpenBumps: 2, DailyPRs: 10},
		Look: track.Look{Snapshot: repo.FromFiles(plain), Scope: slices.Sorted(maps.Keys(plain)),
			Checks: []audit.Check{{Name: audit.CheckFlow, Status: audit.OK}, {Name: audit.CheckQuality, Status: audit.OK}, {Name: audit.CheckDependencies, Status: audit.OK}}},
	}
	for _, path := range in.Scope {
		plant(&in, path, plain[path], unusedImport, "", audit.Rule{ID: "unused-import", Analyst: audit.Quality, Title: "Unused import", Severity: audit.Low}.Finding(audit.CheckQuality))
		plant(&in, path, plain[path], evalCall, safeCall, audit.Rule{ID: "code-injection", Analyst: audit.Security, Title: "Code injection", CWE: []int{94}, Severity: audit.High}.Finding(audit.CheckFlow))
		pin := audit.Rule{ID: "vulnerable-dependency", Analyst: audit.Security, Title: "Vulnerable dependency", Severity: audit.Medium}.Finding(audit.CheckDependencies)
		name, _, _ := strings.Cut(plain[path], oldPin)
		pin.Facts.Advisory = &audit.Advisory{ID: "PYSEC-2020-1", Package: name, Version: "1.0", FixedIn: []string{"1.2"}}
		plant(&in, path, plain[path], oldPin, newPin, pin)
	}
	return in
}

func plant(in *ghpr.Input, path, text, fault, fix string, f audit.Finding) {
	at := strings.Index(text, fault)
	if at < 0 {
		return
	}
	f.File, f.Line, f.Subject, f.Evidence, f.Explanation = path, 1+strings.Count(text[:at], "\n"), fault, fault, "It is a fault."
	f.ID, f.Frame = f.Key(), &audit.Frame{FirstLine: 1, Lines: strings.Split(text, "\n")}
	change := audit.Change{
		ID: audit.ChangeID([]string{f.ID}), Findings: []string{f.ID}, Title: "Fix " + path, Summary: "It mends the fault.", Tier: f.Tier,
		Author: audit.ByCodemod, Edits: []audit.Edit{in.Snapshot.Edit(path, audit.Span{Start: at, End: at + len(fault)}, fix)},
		Validation: audit.Validation{Result: audit.Passed},
	}
	if f.Facts.Advisory != nil {
		change.Author, change.Bump = audit.ByBump, &audit.Bump{Package: f.Facts.Advisory.Package, From: "1.0", To: "1.2"}
	}
	in.Findings, in.Changes = append(in.Findings, f), append(in.Changes, change)
}

// together makes all the input's changes one.
func together(in *ghpr.Input) {
	all := in.Changes[0]
	for _, change := range in.Changes[1:] {
		all.Findings, all.Edits = append(all.Findings, change.Findings...), append(all.Edits, change.Edits...)
	}
	all.ID = audit.ChangeID(all.Findings)
	in.Changes = []audit.Change{all}
}

// world is one repository on a server that holds every exchange to GitHub's description.
type world struct {
	t      *testing.T
	server *githubtest.Server
	*githubtest.Repo
	handle *ghpr.Repo
	hooks  ghpr.Hooks
}

func newServer(t *testing.T) *githubtest.Server {
	t.Helper()
	t.Parallel()
	server := githubtest.New(t)
	server.Conform()
	return server
}

// newWorld writes with the maintainer's own token, so that no account tells our acts from a person's.
func newWorld(t *testing.T, content files) *world {
	t.Helper()
	server := newServer(t)
	w := &world{t: t, server: server, Repo: server.AddRepo("acme/shop", content)}
	w.connect(server.Token, server.Options())
	return w
}

func (w *world) connect(token string, options ghpr.Options) {
	w.handle = must(ghpr.NewClient(token, options)).Repo("acme/shop")
}

// asApp writes as the App from now on.
func (w *world) asApp() *ghpr.App {
	app := must(ghpr.NewApp(w.server.CreateApp(""), w.server.Options()))
	w.handle = app.Repo(w.server.Install(w.Repo), ghpr.Repository{ID: w.ID, FullName: w.FullName()})
	return app
}

func (w *world) input(tweaks ...func(*ghpr.Input)) ghpr.Input {
	w.t.Helper()
	in := scan(w.Files(main))
	in.Commit = w.Head(main)
	var err error
	if in.State, err = w.handle.State(w.t.Context(), ""); err != nil {
		w.t.Fatal(err)
	}
	for _, tweak := range tweaks {
		tweak(&in)
	}
	return in
}

// audit runs an audit to its end, and returns each file's outcome.
func (w *world) audit(tweaks ...func(*ghpr.Input)) map[string]ghpr.Kind {
	w.t.Helper()
	return w.apply(w.input(tweaks...))
}

func (w *world) apply(in ghpr.Input) map[string]ghpr.Kind {
	w.t.Helper()
	result, err := w.handle.Apply(w.t.Context(), ghpr.NewPlan(in), w.hooks)
	if err != nil {
		w.t.Fatal(err)
	}
	return kinds(w.t, in, result.Outcomes)
}

// quietly is audit, and fails if anything is written.
func (w *world) quietly(tweaks ...func(*ghpr.Input)) map[string]ghpr.Kind {
	w.t.Helper()
	before := len(w.server.Writes())
	outcomes := w.audit(tweaks...)
	if writes := w.server.Writes()[before:]; len(writes) > 0 {
		w.t.Errorf("the audit wrote %v", writes)
	}
	return outcomes
}

// meanwhile has a person act just before the first request that ends in suffix.
func (w *world) meanwhile(method, suffix string, act func()) {
	var once sync.Once
	w.server.Fail(func(r githubtest.Request) githubtest.Fault {
		if r.Method == method && strings.HasSuffix(r.Path, suffix) {
			once.Do(act)
		}
		return githubtest.Fault{}
	})
}

func (w *world) states() []string {
	var states []string
	for _, pr := range w.PRs() {
		states = append(states, pr.State)
	}
	return states
}

type byFile = map[string]ghpr.Kind

func kinds(t *testing.T, in ghpr.Input, outcomes map[string]ghpr.Outcome) byFile {
	t.Helper()
	got := byFile{}
	for _, f := range in.Findings {
		if outcomes[f.ID].Text == "" || strings.Contains(outcomes[f.ID].Text, "%!") {
			t.Errorf("the outcome of %s is %+v", f.File, outcomes[f.ID])
		}
		got[f.File] = outcomes[f.ID].Kind
	}
	return got
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func changed(base, changes files) files {
	next := maps.Clone(base)
	maps.Copy(next, changes)
	return next
}
