package main

import (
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

func (b *bench) witnessing(ctx context.Context, dir string, detector project.Detector) (witnessed, error) {
	snapshot, err := repo.Open(ctx, dir)
	if err != nil {
		return witnessed{}, err
	}
	p, err := project.New(ctx, snapshot, config.Repo{}, b.fresh())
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

// witnessApps counts the findings of the labelled apps that match a true label.
func (b *bench) witnessApps(ctx context.Context) error {
	apps, err := b.names("labels/*.json")
	if err != nil {
		return err
	}
	header("Labelled app", "True findings", "Confirmed", "Only shown", "Patched", "Proven", "With a test")
	for _, app := range apps {
		labels, err := trueLabels(b.path("labels", app+".json"))
		if err != nil {
			return err
		}
		if err := b.witnessRow(ctx, app, b.path(app), func(f audit.Finding) bool {
			return slices.ContainsFunc(labels, func(l label) bool { return l.matches(alarm{file: f.File, line: f.Line, cwes: f.CWE}) })
		}); err != nil {
			return err
		}
	}
	return nil
}

// witnessFlaws counts the findings of published flaws, as the part cves matches them.
func (b *bench) witnessFlaws(ctx context.Context) error {
	lists, err := b.names("cves/*.tsv")
	if err != nil {
		return err
	}
	header("Real project", "True findings", "Confirmed", "Only shown", "Patched", "Proven", "With a test")
	for _, list := range lists {
		flaws, err := b.flaws(b.path("cves", list+".tsv"))
		if err != nil {
			return err
		}
		for _, flaw := range flaws {
			if err := b.witnessRow(ctx, path.Base(flaw.tree), flaw.tree, func(f audit.Finding) bool {
				return flaw.isAt(f.CWE, f.File, f.Line) || slices.ContainsFunc(f.Path, func(hop audit.Hop) bool { return flaw.isAt(f.CWE, hop.File, hop.Line) })
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// witnessRow witnesses a project's true findings, has the codemods fix them, and validates the patches.
func (b *bench) witnessRow(ctx context.Context, name, dir string, isTrue func(audit.Finding) bool) error {
	w, err := b.witnessing(ctx, dir, security.Flow())
	if err != nil {
		return err
	}
	defer w.Close()
	findings := w.Witness(ctx, slices.DeleteFunc(w.findings, func(f audit.Finding) bool { return !isTrue(f) }), false)
	var confirmed, shown, patched, proven, tested int
	for _, f := range findings {
		if f.Confidence == audit.Confirmed {
			confirmed++
			continue
		} else if f.Witness.Status == audit.Shown {
			shown++
		}
		fmt.Fprintf(os.Stderr, "%s %s:%d %s %s %s\n", name, f.File, f.Line, f.Rule, f.Witness.Status, f.Witness.Reason)
	}
	var changes []audit.Change
	for _, r := range codemod.FixAll(ctx, w.Project, findings) {
		if c := (audit.Change{Title: r.Patch.Title, Author: audit.ByCodemod, Edits: r.Patch.Edits}); r.Declined == nil {
			for _, f := range r.Findings {
				c.Findings = append(c.Findings, f.ID)
			}
			changes = append(changes, c)
		}
	}
	for i, v := range w.TryAll(ctx, changes, findings) {
		if patched += len(changes[i].Findings); !v.Validated() {
			fmt.Fprintln(os.Stderr, name, changes[i].Title, v.Result, v.Proofs[max(0, len(v.Proofs)-2):])
			continue
		}
		proven += len(changes[i].Findings)
		tested += len(slices.DeleteFunc(v.Witnessed, func(seen audit.Witnessed) bool { return seen.Test == "" }))
	}
	if len(findings) > 0 {
		row(name, len(findings), confirmed, shown, patched, proven, tested)
	}
	return nil
}

// witnessJudged counts the findings on maintained applications that are confirmed, by the verdict that they were given.
func (b *bench) witnessJudged(ctx context.Context) error {
	content, err := os.ReadFile(b.path("verdicts.tsv"))
	if err != nil {
		return err
	}
	verdicts := map[string]map[string]string{} // by tree, and by rule and place
	for line := range strings.Lines(string(content)) {
		if c := strings.Split(line, "\t"); len(c) > 5 && c[5] != "trivial" && path.Ext(c[3]) == ".py" && witness.Applies(audit.Finding{Rule: c[2]}) {
			tree := strings.Replace(c[0], "/", "+", 1) + "@" + c[1]
			if verdicts[tree] == nil {
				verdicts[tree] = map[string]string{}
			}
			verdicts[tree][strings.Join(c[2:5], " ")] = c[5]
		}
	}
	header("Application", "True, still found", "Confirmed", "False, still found", "Confirmed")
	for _, tree := range slices.Sorted(maps.Keys(verdicts)) {
		w, err := b.witnessing(ctx, b.path("trees", tree), security.Flow())
		if err != nil {
			return err
		}
		verdict := func(f audit.Finding) string { return verdicts[tree][fmt.Sprint(f.Rule, " ", f.File, " ", f.Line)] }
		found, confirmed := map[string]int{}, map[string]int{}
		for _, f := range w.Witness(ctx, slices.DeleteFunc(w.findings, func(f audit.Finding) bool { return verdict(f) == "" }), false) {
			fmt.Fprintf(os.Stderr, "%s %s:%d %+v\n", verdict(f), f.File, f.Line, *f.Witness)
			if found[verdict(f)]++; f.Confidence == audit.Confirmed {
				confirmed[verdict(f)]++
			}
		}
		w.Close()
		row(tree, found["true"], confirmed["true"], found["false"], confirmed["false"])
	}
	return nil
}
