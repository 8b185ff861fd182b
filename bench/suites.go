package main

import (
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"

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
	header("Project", "Audit", "Complete", "Security findings", "Validated changes", "Passing before", "Newly failing")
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
			before, lost, err := b.beforeAndAfter(ctx, dir, filepath.Join(patches, report.AllPatch))
			if passing, broken = fmt.Sprint(before), fmt.Sprint(len(lost), " ", inert.Code(inert.Clip(fmt.Sprint(lost), 200))); err != nil {
				passing, broken = "could not run", inert.Cell(inert.Code(inert.Clip(err.Error(), 300)))
			}
		}
		row(project, o, r.Complete, len(security), len(validated), passing, broken)
	}
	return nil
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
	if _, err := b.tools.RunUV(ctx, "", "pip", "install", "--python", python, "pytest<9", "--editable", dir+"[test,tests,testing]"); err != nil {
		return "", err
	}
	for _, group := range []string{"test", "tests"} { // most projects have neither
		_, _ = b.tools.RunUV(ctx, "", "pip", "install", "--python", python, "--group", dir+"/pyproject.toml:"+group)
	}
	return python, nil
}

// passing runs pytest with no network but loopback, and returns the tests that pass.
func (b *bench) passing(ctx context.Context, python, dir string) (map[string]bool, error) {
	results := filepath.Join(b.fresh(), "results.xml")
	c := command{dir: dir, allowed: []int{1}, args: []string{
		"unshare", "--map-root-user", "--net", "sh", "-c", `ip link set lo up; exec "$@"`, "sh", "timeout", "300",
		python, "-m", "pytest", "-q", "--override-ini=addopts=", "--continue-on-collection-errors", "--junitxml", results,
	}}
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
