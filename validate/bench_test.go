package validate

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
	"sentinel/validate/suite"
)

func material(b *testing.B, name string) *repo.Snapshot {
	dir := os.Getenv("SENTINEL_BENCH_MATERIAL")
	if dir == "" {
		b.Fatal("set SENTINEL_BENCH_MATERIAL to the folder of unpacked projects")
	}
	snapshot, err := repo.Open(b.Context(), filepath.Join(dir, name))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = snapshot.Close() })
	return snapshot
}

// seed puts `eval("0")` at the top of n functions, spread evenly over the package.
func seed(b *testing.B, snapshot *repo.Snapshot, folder string, n int) *repo.Snapshot {
	p, err := project.New(b.Context(), snapshot, config.Repo{}, "")
	if err != nil {
		b.Fatal(err)
	}
	var functions []*index.Symbol
	for _, m := range p.Index.Modules() {
		for _, s := range m.Symbols() {
			if strings.HasPrefix(m.Path, folder) && !s.IsClass() && len(s.Node.Field(syntax.FieldBody).Children()) > 2 && m.Symbol(s.Name) == s {
				functions = append(functions, s)
			}
		}
	}
	var edits []audit.Edit
	for i := range n {
		s := functions[i*len(functions)/n]
		at := s.Node.Field(syntax.FieldBody).Children()[1]
		indent := strings.Repeat(" ", at.Span().Start-s.Module.Tree().LineSpan(at.Line()).Start)
		edits = append(edits, snapshot.Edit(s.Module.Path, audit.Span{Start: at.Span().Start, End: at.Span().Start}, "eval(\"0\")\n"+indent))
	}
	seeded, err := snapshot.With(edits)
	if err != nil {
		b.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range seeded.Files() {
		content, _ := seeded.Read(file.Path)
		files[file.Path] = string(content)
	}
	return repo.FromFiles(files)
}

func (f fixture) replace(found audit.Finding, with string) audit.Change {
	return audit.Change{Findings: []string{found.ID}, Author: codemod, Edits: []audit.Edit{f.Project.Snapshot.Edit(found.File, found.Facts.Site, with)}}
}

// BenchmarkFlask validates twenty seeded fixes, baseline and joint run included,
// against the time of one whole suite for each. Then it tries three bad ones among them.
func BenchmarkFlask(b *testing.B) {
	const fixes = 20
	f := load(b, seed(b, material(b, "flask"), "src/flask/", fixes), func(o *Options) {
		o.Tools, o.Detectors = tools(b, false), []project.Detector{calls{"builtins.eval": "code-injection"}}
	})
	var changes []audit.Change
	var seeded []audit.Finding
	for _, found := range f.findings {
		if found.Subject == `eval("0")` {
			changes, seeded = append(changes, f.replace(found, `int("0")`)), append(seeded, found)
		}
	}
	whole, wholeCPU := f.wholeSuiteTime()
	start, startCPU := time.Now(), cpuTime()
	changes = f.Together(b.Context(), changes, f.findings)
	took, tookCPU := time.Since(start), cpuTime()-startCPU
	var executed []int
	for i, change := range changes {
		if !change.Validation.Holds() || len(changes) != fixes {
			b.Errorf("%s: %s", seeded[i].Symbol, change.Validation.Reason)
		} else if change.Validation.Result == audit.Passed {
			executed = append(executed, i)
		}
	}
	bad := []int{executed[0], executed[len(executed)/2], executed[len(executed)-1]}
	for _, i := range bad {
		changes[i] = f.replace(seeded[i], fmt.Sprintf(`int("bad %d")`, i))
	}
	caught := 0
	for i, change := range f.Together(b.Context(), changes, f.findings) {
		if planted := i == bad[0] || i == bad[1] || i == bad[2]; planted == change.Validation.Holds() {
			b.Errorf("%s: %s: %s", seeded[i].Symbol, change.Validation.Result, change.Validation.Reason)
		} else if planted && strings.Contains(change.Validation.Reason, "::test_") {
			caught++
		}
	}
	b.ReportMetric(whole.Seconds(), "s/suite")
	b.ReportMetric(took.Seconds(), "s/20-fixes")
	b.ReportMetric(fixes*whole.Seconds()/took.Seconds(), "times-faster")
	b.ReportMetric(fixes*wholeCPU.Seconds()/tookCPU.Seconds(), "times-less-cpu")
	b.ReportMetric(float64(len(executed)), "fixes-executed")
	b.ReportMetric(float64(caught), "bad-caught")
}

// wholeSuiteTime times the suite on a fresh copy, as a validator without selection would run it.
func (f fixture) wholeSuiteTime() (wall, cpu time.Duration) {
	runner := suite.NewRunner(f.builder, "", f.Mask)
	defer runner.Close()
	setup, err := runner.Prepare(f.Context(), f.suites()["."].Suite, f.Project.Snapshot, f.manifests())
	if err != nil {
		f.Fatal(err)
	}
	start, startCPU := time.Now(), cpuTime()
	report, err := runner.Run(f.Context(), setup, suite.Request{Snapshot: f.Project.Snapshot, Explain: true})
	if err != nil || len(report.Passing()) == 0 {
		f.Fatalf("%v: %s", err, report.Problem())
	}
	f.Logf("%d of %d tests pass", len(report.Passing()), len(report.Tests))
	return time.Since(start), cpuTime() - startCPU
}

func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// BenchmarkSuites reports how many real projects' suites run without any help.
func BenchmarkSuites(b *testing.B) {
	entries, err := os.ReadDir(filepath.Join(os.Getenv("SENTINEL_BENCH_MATERIAL"), "projects"))
	if err != nil {
		b.Fatalf("set SENTINEL_BENCH_MATERIAL to the folder of unpacked projects: %v", err)
	}
	for _, entry := range entries {
		b.Run(entry.Name(), func(b *testing.B) {
			f := load(b, material(b, filepath.Join("projects", entry.Name())), func(o *Options) {
				o.Tools, o.Detectors, o.Settings.TestTimeout = tools(b, false), nil, 6*time.Minute
			})
			s, ok := f.suites()["."]
			if !ok {
				b.Log("no tests")
				return
			}
			base := f.baseline(b.Context(), s)
			why := map[string]int{}
			for _, test := range base.Tests {
				if test.Outcome == suite.Failed {
					why[test.Message]++
				}
			}
			maps.DeleteFunc(why, func(_ string, count int) bool { return count < 3 })
			b.Log(s.Name(), base.cannot, base.Problem(), base.Env.Notes, why)
			b.ReportMetric(float64(len(base.Tests)), "tests")
			b.ReportMetric(float64(len(base.Passing())), "passing")
		})
	}
}
