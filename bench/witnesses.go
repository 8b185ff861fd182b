package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"sentinel/analysts/security"
	"sentinel/audit"
	"sentinel/fixer/codemod"
	"sentinel/internal/config"
	"sentinel/internal/project"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
	"sentinel/validate"
	"sentinel/validate/witness"
)

// owaspRules are the rules of the Benchmark's categories that have witnesses.
func owaspRules() map[string]string {
	return map[string]string{
		"sqli": "sql-injection", "cmdi": "command-injection", "codeinj": "code-injection", "pathtraver": "path-traversal",
		"xss": "xss", "redirect": "open-redirect", "xxe": "xxe", "deserialization": "unsafe-deserialization",
	}
}

// witnessed is a project with the findings to which a witness applies.
type witnessed struct {
	*validate.Validator
	findings []audit.Finding
}

// witnessing takes low findings like the rest, so that each true finding gets a whole search and a fix.
func (b *bench) witnessing(ctx context.Context, dir string, detector project.Detector) (witnessed, error) {
	snapshot, err := repo.Open(ctx, dir)
	if err != nil {
		return witnessed{}, err
	}
	p, err := project.New(ctx, snapshot, config.Repo{MinConfidence: audit.LowConfidence}, cmp.Or(b.kept, b.fresh()))
	if err != nil {
		return witnessed{}, err
	}
	findings := slices.DeleteFunc(detector.Detect(ctx, p).Findings, func(f audit.Finding) bool { return !witness.Applies(f) })
	audit.Identify(findings)
	settings := config.Default().Validation
	settings.WitnessTime = settings.TestTimeout
	return witnessed{validate.New(validate.Options{Project: p, Tools: b.tools, Settings: settings, Detectors: []project.Detector{detector}}), findings}, nil
}

// witnessOWASP runs a witness on each real case's findings, and forces one on each safe case.
func (b *bench) witnessOWASP(ctx context.Context) error {
	content, err := os.ReadFile(b.path("owasp", "expectedresults-0.1.csv"))
	if err != nil {
		return err
	}
	reader := csv.NewReader(strings.NewReader(string(content)))
	reader.Comment = '#'
	cases, err := reader.ReadAll()
	if err != nil {
		return err
	}
	w, err := b.witnessing(ctx, b.path("owasp"), security.Flow())
	if err != nil {
		return err
	}
	defer w.Close()
	var findings []audit.Finding
	for _, c := range cases {
		file, rule := "testcode/"+c[0]+".py", owaspRules()[c[1]]
		if c[2] == "true" {
			findings = append(findings, slices.DeleteFunc(slices.Clone(w.findings), func(f audit.Finding) bool { return f.File != file || f.Rule != rule })...)
		} else {
			findings = append(findings, w.forced(file, rule)...)
		}
	}
	confirmed, why := map[string]bool{}, map[string]string{}
	for _, f := range w.Witness(ctx, findings, false) {
		name := strings.TrimSuffix(path.Base(f.File), ".py")
		confirmed[name], why[name] = confirmed[name] || f.Confidence == audit.Confirmed, fmt.Sprintf("%+v", *f.Witness)
	}
	counts := map[[2]string][2]int{}
	for _, c := range slices.DeleteFunc(cases, func(c []string) bool { return owaspRules()[c[1]] == "" }) {
		if confirmed[c[0]] != (c[2] == "true") {
			fmt.Fprintln(os.Stderr, c[:3], why[c[0]])
		}
		for _, key := range [][2]string{{c[1], c[2]}, {"all", c[2]}} {
			counts[key] = [2]int{counts[key][0] + 1, counts[key][1] + map[bool]int{true: 1}[confirmed[c[0]]]}
		}
	}
	header("OWASP Benchmark", "Real", "Confirmed", "Safe", "Confirmed")
	for _, category := range append(slices.Sorted(maps.Keys(owaspRules())), "all") {
		vulnerable, safe := counts[[2]string{category, "true"}], counts[[2]string{category, "false"}]
		row(category, vulnerable[0], vulnerable[1], safe[0], safe[1])
	}
	return nil
}

// forced makes up findings that span a file's last function: one for each sink of the rule that is found elsewhere and that it names.
func (w witnessed) forced(file, rule string) (findings []audit.Finding) {
	m := w.Project.Index.Module(file)
	if m == nil || rule == "" {
		return nil
	}
	functions := slices.Collect(m.Root().Find(syntax.Function))
	function := functions[len(functions)-1]
	sinks := map[string]bool{}
	for _, f := range w.findings {
		last := f.Facts.Callee[strings.LastIndex(f.Facts.Callee, ".")+1:]
		if f.Rule == rule && !sinks[last] && (len(findings) == 0 || strings.Contains(function.Text(), last+"(") && rule == "path-traversal") {
			sinks[last] = true
			findings = append(findings, audit.Finding{
				ID: file + last, Rule: rule, File: file, Symbol: function.Name(), Line: function.Line(), EndLine: function.EndLine(),
				Facts: audit.Facts{Callee: f.Facts.Callee},
			})
		}
	}
	return findings
}

// truth is a project, with a test of whether a finding in it is a known weakness.
type truth struct {
	name, dir string
	holds     func(audit.Finding) bool
}

// labelledApps takes a finding for true if it matches a true label.
func (b *bench) labelledApps() (all []truth, err error) {
	apps, err := b.names("labels/*.json")
	for _, app := range apps {
		labels, err := trueLabels(b.path("labels", app+".json"))
		if err != nil {
			return nil, err
		}
		all = append(all, truth{app, b.path(app), func(f audit.Finding) bool {
			return slices.ContainsFunc(labels, func(l label) bool { return l.matches(alarm{file: f.File, line: f.Line, cwes: f.CWE}) })
		}})
	}
	return all, err
}

// flawedProjects takes a finding for true as the part cves does.
func (b *bench) flawedProjects() (all []truth, err error) {
	lists, err := b.names("cves/*.tsv")
	for _, list := range lists {
		flaws, err := b.flaws(b.path("cves", list+".tsv"))
		if err != nil {
			return nil, err
		}
		for _, flaw := range flaws {
			all = append(all, truth{path.Base(flaw.tree), flaw.tree, func(f audit.Finding) bool {
				return flaw.isAt(f.CWE, f.File, f.Line) || slices.ContainsFunc(f.Path, func(hop audit.Hop) bool { return flaw.isAt(f.CWE, hop.File, hop.Line) })
			}})
		}
	}
	return all, err
}

func (b *bench) witnessApps(ctx context.Context) error { return b.witnessTable(ctx, b.labelledApps) }

func (b *bench) witnessFlaws(ctx context.Context) error { return b.witnessTable(ctx, b.flawedProjects) }

func (b *bench) witnessTable(ctx context.Context, list func() ([]truth, error)) error {
	projects, err := list()
	if err != nil {
		return err
	}
	header("Project", "True findings", "Confirmed", "Only shown", "Patched", "Proven", "With a test")
	var all tally
	for _, t := range projects {
		w, err := b.trueFindings(ctx, t)
		if err != nil {
			return err
		}
		if before := all; len(w.findings) > 0 {
			all.add(ctx, t.name, w)
			all.row(t.name, before)
		}
		w.Close()
	}
	all.row("all", tally{})
	return nil
}

func (b *bench) trueFindings(ctx context.Context, t truth) (witnessed, error) {
	w, err := b.witnessing(ctx, t.dir, security.Flow())
	w.findings = slices.DeleteFunc(w.findings, func(f audit.Finding) bool { return !t.holds(f) })
	return w, err
}

// tally counts findings by how far they got.
type tally struct{ found, confirmed, shown, patched, proven, tested int }

func (t *tally) row(name string, since tally) {
	row(name, t.found-since.found, t.confirmed-since.confirmed, t.shown-since.shown, t.patched-since.patched, t.proven-since.proven, t.tested-since.tested)
}

// add witnesses a project's findings, has the codemods fix them, and validates the patches.
func (t *tally) add(ctx context.Context, name string, w witnessed) {
	findings := w.Witness(ctx, w.findings, false)
	for _, f := range findings {
		if t.found++; f.Confidence == audit.Confirmed {
			t.confirmed++
		} else if f.Witness.Status == audit.Shown {
			t.shown++
		}
		explain(name, f)
	}
	var changes []audit.Change
	for _, r := range codemod.FixAll(ctx, w.Project, findings) {
		if c := (audit.Change{Title: r.Patch.Title, Author: audit.ByCodemod, Edits: r.Patch.Edits}); r.Declined == nil {
			for _, f := range r.Findings {
				c.Findings = append(c.Findings, f.ID)
			}
			changes = append(changes, c)
		} else {
			fmt.Fprintf(os.Stderr, "%s %s:%d has no patch: %v\n", name, r.Findings[0].File, r.Findings[0].Line, r.Declined)
		}
	}
	for i, v := range w.TryAll(ctx, changes, findings) {
		if t.patched += len(changes[i].Findings); !v.Validated() {
			fmt.Fprintln(os.Stderr, name, changes[i].Title, v.Result, v.Reason, v.Proofs[max(0, len(v.Proofs)-2):])
			continue
		}
		t.proven += len(changes[i].Findings)
		t.tested += len(slices.DeleteFunc(v.Witnessed, func(seen audit.Witnessed) bool { return seen.Test == "" }))
	}
}

func explain(about string, f audit.Finding) {
	fmt.Fprintf(os.Stderr, "%s %s:%d %s, %s: %s %s %s %s\n", about, f.File, f.Line, f.Rule, f.Confidence, f.Witness.Status, f.Witness.Request, f.Witness.Reason, f.Doubt)
}

// witnessJudged counts the findings on maintained applications that are confirmed, by the verdict that they were given,
// and the patches of the true ones that are proven.
func (b *bench) witnessJudged(ctx context.Context) error {
	lists, err := b.names("verdicts/*.tsv")
	if err != nil {
		return err
	}
	header("Application", "True, still found", "Confirmed", "Only shown", "Patched", "Proven", "With a test", "Trivial", "Confirmed", "False", "Confirmed")
	for _, list := range lists {
		trees, err := readVerdicts(b.path("verdicts", list+".tsv"))
		if err != nil {
			return err
		}
		for _, tree := range slices.Sorted(maps.Keys(trees)) {
			if err := b.judgedRow(ctx, tree, trees[tree]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) judgedRow(ctx context.Context, tree string, verdicts []judged) error {
	verdict := func(f audit.Finding) string {
		if i := slices.IndexFunc(verdicts, func(j judged) bool { return j.covers(f) }); i >= 0 {
			return verdicts[i].verdict
		}
		return ""
	}
	w, err := b.trueFindings(ctx, truth{tree, b.path("verdicts", tree), func(f audit.Finding) bool { return verdict(f) != "" }})
	if err != nil {
		return err
	}
	defer w.Close()
	found, confirmed := map[string]int{}, map[string]int{}
	for _, f := range w.Witness(ctx, w.findings, false) {
		if verdict(f) != "true" {
			explain(verdict(f), f)
		}
		if found[verdict(f)]++; f.Confidence == audit.Confirmed {
			confirmed[verdict(f)]++
		}
	}
	w.findings = slices.DeleteFunc(w.findings, func(f audit.Finding) bool { return verdict(f) != "true" })
	var t tally
	t.add(ctx, "true", w)
	row(tree, t.found, t.confirmed, t.shown, t.patched, t.proven, t.tested, found["trivial"], confirmed["trivial"], found["false"], confirmed["false"])
	return nil
}
