package ci

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/internal/project/projecttest"
	"sentinel/internal/repo"
)

func repositories(t testing.TB) map[string]map[string]string {
	all := map[string]map[string]string{}
	for name, content := range projecttest.Files(t, "testdata/jobs.txtar") {
		top, file, _ := strings.Cut(name, "/")
		if all[top] == nil {
			all[top] = map[string]string{}
		}
		all[top][file] = content
	}
	return all
}

func describe(job Job) string {
	text := job.Source + "\n"
	line := func(name string, values any) {
		if list := strings.Trim(fmt.Sprint(values), "[]"); list != "" {
			text += name + " " + list + "\n"
		}
	}
	line("python", job.Pythons)
	line("vars", job.Vars)
	line("services", job.Services)
	line("lacking", job.Lacking)
	line("installs", slices.Concat(job.Installs.Files, job.Installs.Sets, job.Installs.Packages))
	for _, step := range job.Steps {
		text += "step " + step.Dir + ": " + step.Script + "\n"
	}
	line("test "+job.Test.Dir+":", job.Test.Args)
	return text
}

func TestJobsAreLearntHoweverTheirFilesAreSaved(t *testing.T) {
	for name, files := range repositories(t) {
		saved := map[string]string{}
		for file, content := range files {
			saved[file] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n") + "\r\n"
		}
		for _, version := range []map[string]string{files, saved} {
			got := ""
			if jobs := Learn(repo.FromFiles(version), []string{"."}); len(jobs) > 0 {
				got = describe(jobs[0])
			}
			if diff := cmp.Diff(files["want"], got); diff != "" {
				t.Errorf("%s: %s", name, diff)
			}
		}
	}
}

func TestExpressions(t *testing.T) {
	c := contexts{"matrix.db": "MySQL", "job.services.db.ports.5432": "5433"}
	for source, want := range map[string]string{
		"matrix.db == 'mysql' && 'it''s' || 'no'": "it's", "!(matrix.db != 'mysql')": "true", "secrets.A || 'none'": "none",
		"job.services['db'].ports[5432]": "5433", "startsWith(matrix.db, 'my') && !cancelled()": "true", "((": "", "contains(": "true",
	} {
		if got := c.value(source); got != want {
			t.Errorf("%s is %q, want %q", source, got, want)
		}
	}
}

func script(text string) map[string]string {
	return map[string]string{".github/workflows/a.yml": "jobs: {test: {steps: [{run: sh run.sh}, {run: pytest}]}}", "run.sh": text}
}

func TestHostileFilesAreReadWithinBounds(t *testing.T) {
	axes := strings.Repeat("x: [1,2,3,4,5,6,7,8,9], ", 30)
	for name, files := range map[string]map[string]string{
		"a script that calls itself":   script(strings.Repeat("sh run.sh\n", 1000)),
		"a value that doubles":         script("A=aaaa\n" + strings.Repeat("A=$A$A$A\n", 1000)),
		"arguments that double":        script(`f() { f "$@" "$@"; f "$@$@"; }; f a`),
		"nested folders":               script("A=" + strings.Repeat(`$(dirname "`, 1000) + "a" + strings.Repeat(`")`, 1000)),
		"a command that uses itself":   {".circleci/config.yml": "commands: {a: {steps: [a, a, a, a, a, a, a, a]}}\njobs: {t: {steps: [{run: pytest}, a]}}"},
		"braces":                       script("touch {1..999999999}" + strings.Repeat("{a,b}", 60)),
		"nesting":                      script(strings.Repeat("$(", 16_000)),
		"blocks":                       script(strings.Repeat("{ ", 6_000) + "touch a" + strings.Repeat("; }", 6_000)),
		"a chain":                      script(strings.Repeat("a | ", 8_000) + "b"),
		"a workflow that calls itself": {".github/workflows/a.yml": "jobs: {a: {uses: ./.github/workflows/a.yml, strategy: {matrix: {" + axes + "}}}}"},
		"a Makefile that doubles":      {"Makefile": "A = $(A)$(A)$(A)$(A)$(A)$(A)$(A)$(A)\ntest:\n\t$(A) make test\n\tmake test\n\tmake test\n"},
		"paths that lead out":          script("cd ../../..\ncd /etc\nsource /etc/environment\npip install -r ../../secret\ntouch a"),
	} {
		for _, job := range Learn(repo.FromFiles(files), []string{"."}) {
			if text := describe(job); len(text) > 1<<20 || job.Test.Dir != "." || len(job.Installs.Files) > 0 {
				t.Errorf("%s gave %.300s", name, text)
			}
		}
	}
}

func FuzzLearn(f *testing.F) {
	f.Add("\v: test\n")
	for _, files := range repositories(f) {
		for _, content := range files {
			f.Add(content)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, files := range []map[string]string{script(text), {".github/workflows/a.yml": text}, {"Makefile": text}, {"tox.ini": text}, {"compose.yml": text}} {
			for _, job := range Learn(repo.FromFiles(files), []string{"."}) {
				for _, step := range append(job.Steps, Step{Dir: job.Test.Dir, Vars: job.Vars}) {
					if strings.HasPrefix(step.Dir+"/", "../") || strings.HasPrefix(step.Dir, "/") || strings.Contains(strings.Join(step.Vars, ""), "\x00") {
						t.Errorf("got %+v", step)
					}
				}
			}
		}
	})
}

func TestDotenvFillsInEarlierVariables(t *testing.T) {
	got := Dotenv("DB=pg\nHOST=${DB}\nURL=\"//${HOST}:${PORT:-5432}\"\nKEY='${DB}'\nNONE=${UNSET}\n")
	if diff := cmp.Diff([]string{"DB=pg", "HOST=pg", "URL=//pg:5432", "KEY=${DB}"}, got); diff != "" {
		t.Error(diff)
	}
}
