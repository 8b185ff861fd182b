package codemod

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/project"
	"sentinel/internal/project/projecttest"
	"sentinel/internal/toolchain"
)

var update = flag.Bool("update", false, "rewrite the golden diffs")

// fixture is an archive in testdata: a repository, and a check.py for run.py. Its
// header names the rules under test. Every finding of those must be fixed as the
// .diff beside it shows, unless its line says "# declined: words of the reason",
// or "# advice: words" where no model may try either.
type fixture struct {
	name  string
	rules []string
	files map[string]string
	check string
}

func fixtures(t testing.TB) []fixture {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.txtar")
	var all []fixture
	for _, path := range paths {
		files, header := projecttest.Archive(t, path)
		f := fixture{name: strings.TrimSuffix(filepath.Base(path), ".txtar"), files: files, rules: strings.Fields(strings.TrimPrefix(header, "rule:"))}
		f.check = f.files["check.py"]
		delete(f.files, "check.py")
		all = append(all, f)
	}
	return all
}

func tools() *toolchain.Tools { return toolchain.New(config.Default().Tools, false) }

// detect returns the real detectors' findings of some rules.
func detect(t testing.TB, p *project.Project, rules ...string) []audit.Finding {
	t.Helper()
	var findings []audit.Finding
	for _, detector := range detectorsFor(rules) {
		detection := detector.Detect(t.Context(), p.Focused(p.Files))
		if detection.Check.Status != audit.OK {
			t.Fatalf("%s: %s", detection.Check.Name, detection.Check.Reason)
		}
		for _, f := range detection.Findings {
			if slices.Contains(rules, f.Rule) && !slices.ContainsFunc(findings, func(g audit.Finding) bool {
				return g.Check != f.Check && g.File == f.File && g.Line == f.Line && g.Rule == f.Rule
			}) {
				findings = append(findings, f)
			}
		}
	}
	audit.SortFindings(findings)
	audit.Identify(findings)
	return findings
}

func patched(t testing.TB, p *project.Project, results ...Result) *project.Project {
	t.Helper()
	next, err := p.With(t.Context(), editsOf(results))
	if err != nil {
		t.Fatal(err)
	}
	return next
}

func editsOf(results []Result) []audit.Edit {
	var edits []audit.Edit
	for _, r := range results {
		edits = append(edits, r.Patch.Edits...)
	}
	return edits
}

func contents(p *project.Project) map[string]string {
	files := map[string]string{}
	for _, f := range p.Snapshot.Files() {
		content, _ := p.Snapshot.Read(f.Path)
		files[f.Path] = string(content)
	}
	return files
}

func TestFixtures(t *testing.T) {
	for _, f := range fixtures(t) {
		t.Run(f.name, func(t *testing.T) {
			p := projecttest.Open(t, f.files)
			results := FixAll(t.Context(), p, detect(t, p, f.rules...))
			declined := f.checkDeclines(t, results)
			f.checkGolden(t, p, results)

			after := patched(t, p, results...)
			left := detect(t, after, f.rules...)
			if len(left) != declined {
				for _, finding := range left {
					t.Logf("%s:%d %s", finding.File, finding.Line, finding.Evidence)
				}
				t.Errorf("%d findings are left, and %d were declined", len(left), declined)
			}
			if again := editsOf(FixAll(t.Context(), after, left)); len(again) > 0 {
				t.Errorf("a second pass changes %s", again[0].Path)
			}
		})
	}
}

var mark = regexp.MustCompile(`# (declined|advice): (.*)`)

func (f fixture) checkDeclines(t *testing.T, results []Result) (declined int) {
	marked := map[string]int{}
	for _, r := range results {
		finding := r.Findings[0]
		want := mark.FindStringSubmatch(strings.Split(f.files[finding.File], "\n")[finding.Line-1])
		switch {
		case r.Declined == nil && want == nil:
			if r.Patch.Title == "" || r.Patch.Summary == "" {
				t.Errorf("%s:%d: the patch has no words", finding.File, finding.Line)
			}
			continue
		case r.Declined == nil:
			t.Errorf("%s:%d is fixed, want %s", finding.File, finding.Line, want[0])
			continue
		case want == nil || !strings.Contains(r.Declined.Reason, want[2]) || r.Declined.Final != (want[1] == "advice"):
			t.Errorf("%s:%d is declined: %+v", finding.File, finding.Line, *r.Declined)
		}
		declined++
		marked[finding.File]++
	}
	for name, content := range f.files {
		if want := len(mark.FindAllString(content, -1)); marked[name] < want {
			t.Errorf("%s has %d marks and %d declined findings", name, want, marked[name])
		}
	}
	return declined
}

func (f fixture) checkGolden(t *testing.T, p *project.Project, results []Result) {
	got, err := p.Snapshot.Patch(editsOf(results))
	if err != nil {
		t.Fatal(err)
	}
	if (got == "") != (f.check == "") {
		t.Error("a fixture has a check.py if, and only if, something in it is fixed")
	}
	if got == "" {
		return
	}
	path := filepath.Join("testdata", f.name+".diff")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, _ := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("the fixes differ from %s (-want +got):\n%s", path, diff)
	}
}
