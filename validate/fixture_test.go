package validate

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"sentinel/analysts/quality"
	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/project"
	"sentinel/internal/project/projecttest"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
	"sentinel/internal/toolchain"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

// calls is a detector of calls that are easy to seed, which honours "nosec".
type calls map[string]string // rules by callee

func (calls) Name() audit.CheckName { return audit.CheckFlow }

func (c calls) Detect(_ context.Context, p *project.Project) audit.Detection {
	var found []audit.Finding
	unread := map[string]string{}
	for _, file := range p.Focus() {
		m := p.Index.Module(file)
		if m == nil {
			continue
		} else if m.Err() != nil {
			unread[file] = m.Err().Error()
		}
		for call := range m.Root().Find(syntax.Call) {
			rule, line := c[semantic.StaticName(m, call.Field(syntax.FieldFunction))], m.Tree().LineSpan(call.Line())
			if rule != "" && !strings.Contains(m.Tree().Source()[line.Start:line.End], "nosec") {
				f := audit.Rule{ID: rule, Analyst: audit.Security}.Finding(audit.CheckFlow)
				p.Place(&f, file, call.Span())
				f.Subject, f.Path = call.Text(), []audit.Hop{{File: file, Line: f.Line}}
				found = append(found, f)
			}
		}
	}
	return audit.Detection{Check: audit.Checked(audit.CheckFlow, unread), Findings: found}
}

// fixture is a repository with its findings and a validator.
type fixture struct {
	testing.TB
	*Validator
	findings []audit.Finding
}

func archive(t testing.TB, name string) map[string]string {
	return projecttest.Files(t, "testdata/"+name+".txtar")
}

func tools(t testing.TB, offline bool) *toolchain.Tools {
	for _, tool := range []toolchain.Tool{toolchain.Ruff, toolchain.Pytest} {
		if _, err := toolchain.New(config.Default().Tools, false).Path(t.Context(), tool); err != nil {
			t.Fatal(err)
		}
	}
	return toolchain.New(config.Default().Tools, offline)
}

// load works offline unless an adjustment says otherwise.
func load(t testing.TB, snapshot *repo.Snapshot, adjust ...func(*Options)) fixture {
	p, err := project.New(t.Context(), snapshot, config.Repo{}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	o := Options{Project: p, Tools: tools(t, true), Settings: config.Default().Validation}
	o.Settings.WitnessTime = 0 // so that the repository's tests decide
	o.Detectors = []project.Detector{calls{"builtins.eval": "code-injection", "os.system": "command-injection"}, quality.New(o.Tools)}
	for _, change := range adjust {
		change(&o)
	}
	f := fixture{TB: t, Validator: New(o)}
	t.Cleanup(f.Close)
	for _, detector := range o.Detectors {
		f.findings = append(f.findings, detector.Detect(t.Context(), p).Findings...)
	}
	audit.Identify(f.findings)
	return f
}

// change fixes the finding in a symbol, or with a subject, by replacements of
// an old text with a new. An old text that starts with "file: " is in that file.
func (f fixture) change(author audit.Author, which string, oldNew ...string) audit.Change {
	i := slices.IndexFunc(f.findings, func(found audit.Finding) bool { return found.Symbol == which || found.Subject == which })
	if i < 0 {
		f.Fatalf("no finding for %s among %v", which, f.findings)
	}
	change := audit.Change{ID: which, Findings: []string{f.findings[i].ID}, Author: author}
	for pair := range slices.Chunk(oldNew, 2) {
		file, old := f.findings[i].File, pair[0]
		if name, rest, ok := strings.Cut(old, ": "); ok && text(f.Project, name) != "" {
			file, old = name, rest
		}
		start := strings.Index(text(f.Project, file), old)
		if start < 0 {
			f.Fatalf("%s does not hold %q", file, old)
		}
		change.Edits = append(change.Edits, f.Project.Snapshot.Edit(file, audit.Span{Start: start, End: start + len(old)}, pair[1]))
	}
	return change
}

func (f fixture) try(change audit.Change) audit.Validation {
	return f.Try(f.Context(), change, f.findings)
}

// expect checks the result, and that the reason or a proof says something.
func expect(t testing.TB, got audit.Validation, result audit.Result, says string) {
	t.Helper()
	said := got.Reason
	for _, proof := range got.Proofs {
		said += "\n" + proof.Detail
	}
	if got.Result != result || !strings.Contains(said, says) || (got.Reason == "") != (result == audit.Passed) {
		t.Errorf("got %s, want %s with %q:\n%s", got.Result, result, says, said)
	}
}
