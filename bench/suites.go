package main

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/inert"
	"sentinel/internal/report"
)

// suites checks Sentinel's patches without Sentinel's validation: each project
// is installed as its developers would, and its tests run before and after.
func (b *bench) suites(ctx context.Context) error {
	projects, err := b.names("projects/*")
	if err != nil {
		return err
	}
	header("Project", "Audit", "Complete", "Security findings", "Validated changes", "Sentinel's own test proofs", "Passing before", "Newly failing")
	for _, project := range projects {
		dir, patches := b.path("projects", project), b.fresh()
		r, o, err := reportOf(ctx, b.audit(dir, b.fresh(), "--only", "flow,secrets,semgrep,quality,tests", "--format", "json", "--patches", patches))
		if err != nil {
			return err
		}
		security := slices.DeleteFunc(r.Findings, func(f audit.Finding) bool { return f.Analyst != audit.Security })
		validated := slices.DeleteFunc(r.Changes, func(c audit.Change) bool { return !c.Validation.Validated() })
		passing, broken := "", ""
		if len(validated) > 0 {
			passing, broken = suiteCells(b.beforeAndAfter(ctx, dir, filepath.Join(patches, report.AllPatch)))
		}
		row(project, o, r.Complete, len(security), len(validated), testProofs(validated), passing, broken)
	}
	return nil
}

func suiteCells(before int, lost []string, err error) (passing, broken string) {
	switch {
	case err != nil:
		_, cause, _ := strings.Cut(err.Error(), "]: ") // after the command line
		return "could not run", inert.Cell(inert.Code(inert.Clip(cmp.Or(cause, err.Error()), 300)))
	case before == 0:
		return "0", "nothing to compare"
	case len(lost) == 0:
		return fmt.Sprint(before), "0"
	}
	slices.Sort(lost)
	return fmt.Sprint(before), fmt.Sprint(len(lost), " ", inert.Cell(inert.Code(inert.Clip(strings.Join(lost, " "), 200))))
}

func testProofs(changes []audit.Change) string {
	var details []string
	for _, c := range changes {
		for _, proof := range c.Validation.Proofs {
			if proof.Name == "tests" {
				details = append(details, proof.Detail)
			}
		}
	}
	return inert.Cell(inert.Clip(strings.Join(details, " "), 300))
}

func (b *bench) beforeAndAfter(ctx context.Context, project, patch string) (passing int, lost []string, err error) {
	dir, err := b.copyOf(ctx, project)
	if err != nil {
		return 0, nil, err
	}
	python, err := b.install(ctx, dir)
	if err != nil {
		return 0, nil, err
	}
	before, err := b.passing(ctx, python, dir)
	if err != nil {
		return 0, nil, err
	}
	if _, err := (command{args: []string{"git", "apply", patch}, dir: dir}).run(ctx); err != nil {
		return 0, nil, err
	}
	after, err := b.passing(ctx, python, dir)
	for test := range before {
		if !after[test] {
			lost = append(lost, test)
		}
	}
	return len(before), lost, err
}

func (b *bench) install(ctx context.Context, dir string) (python string, err error) {
	base, err := b.tools.Python(ctx)
	if err != nil {
		return "", err
	}
	env := b.fresh()
	python = filepath.Join(env, "bin", "python")
	if _, err := b.tools.RunUV(ctx, "", "venv", "--python", base, env); err != nil {
		return "", err
	}
	if _, err := b.tools.RunUV(ctx, "", "pip", "install", "--python", python, "pytest<9"); err != nil {
		return "", err
	}
	// A project that today's tools cannot build is still imported from its folder.
	_, _ = b.tools.RunUV(ctx, "", "pip", "install", "--python", python, "pytest<9", "--editable", dir+"[test,tests,testing]")
	for _, group := range []string{"test", "tests"} { // most projects have neither
		_, _ = b.tools.RunUV(ctx, "", "pip", "install", "--python", python, "--group", dir+"/pyproject.toml:"+group)
	}
	for _, pattern := range []string{"requirements/*test*.txt", "*test*requirements.txt", "requirements*test*.txt", "tests/requirements.txt"} {
		files, _ := filepath.Glob(filepath.Join(dir, pattern))
		for _, file := range files { // a file that no longer resolves shows as fewer passing tests
			_, _ = b.tools.RunUV(ctx, "", "pip", "install", "--python", python, "--requirements", file)
		}
	}
	return python, nil
}

// testCommand is pytest, collecting unittest's file names too, with a Django app's test settings.
func (b *bench) testCommand(ctx context.Context, python, dir string) ([]string, error) {
	args := []string{python, "-m", "pytest", "-q", "--override-ini=addopts=", "--continue-on-collection-errors",
		"--override-ini=python_files=test*.py *_test.py *tests.py"}
	if _, err := os.Stat(filepath.Join(dir, "tests", "settings.py")); err != nil {
		return args, nil
	}
	_, err := b.tools.RunUV(ctx, "", "pip", "install", "--python", python, "pytest-django")
	return append(args, "--ds=tests.settings"), err
}

// passing runs pytest with no network but loopback, and returns the tests that pass.
func (b *bench) passing(ctx context.Context, python, dir string) (map[string]bool, error) {
	results := filepath.Join(b.fresh(), "results.xml")
	pytest, err := b.testCommand(ctx, python, dir)
	if err != nil {
		return nil, err
	}
	const failed, noTests = 1, 5
	isolated := []string{"unshare", "--map-root-user", "--net", "sh", "-c", `ip link set lo up; exec "$@"`, "sh", "timeout", "300"}
	c := command{dir: dir, allowed: []int{failed, noTests}, args: slices.Concat(isolated, pytest, []string{"--junitxml", results})}
	if _, err := c.run(ctx); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(results)
	if err != nil {
		return nil, err
	}
	var suite struct {
		Cases []struct {
			Class   string    `xml:"classname,attr"`
			Name    string    `xml:"name,attr"`
			Failure *struct{} `xml:"failure"`
			Error   *struct{} `xml:"error"`
			Skipped *struct{} `xml:"skipped"`
		} `xml:"testsuite>testcase"`
	}
	err = xml.Unmarshal(content, &suite)
	passed := map[string]bool{}
	for _, c := range suite.Cases {
		if c.Failure == nil && c.Error == nil && c.Skipped == nil {
			passed[c.Class+"."+c.Name] = true
		}
	}
	return passed, err
}
