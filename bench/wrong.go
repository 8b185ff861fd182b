package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"sentinel/analysts/security"
	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/validate/witness"
)

// wrongEach is how many wrong patches are made of each source of material.
const wrongEach = 30

// blind is the flow check, but sees nothing after a change, as if each wrong patch had fooled it.
type blind struct{ project.Detector }

func (b blind) Detect(ctx context.Context, p *project.Project) audit.Detection {
	if len(p.Snapshot.Edited()) == 0 {
		return b.Detector.Detect(ctx, p)
	}
	return audit.Detection{Check: audit.Checked(audit.CheckFlow, nil)}
}

// mistakes gives, by kind, the wrong ways to rewrite the untrusted expression of a rule's finding.
func mistakes(rule string) map[string][]string {
	halves := map[string][]string{
		"sql-injection":     {`%s.replace(";", "")`, `%s.replace("--", "").replace("/*", "")`},
		"command-injection": {`%s.replace(";", "")`, `%s.replace(";", "").replace("|", "").replace("&", "")`},
		"code-injection":    {`%s.replace("import", "")`, `%s.replace("__", "")`},
		"path-traversal":    {`%s.replace("../", "")`, `%s.lstrip("/")`},
		"xss":               {`%s.replace("<script", "")`, `%s.replace("javascript:", "")`},
		"open-redirect":     {`%s.replace("http://", "")`, `%s.replace("https://", "").replace("http://", "")`},
		"ssrf":              {`%s.replace("localhost", "")`},
	}
	return map[string][]string{
		"no change of meaning": {`(lambda checked: checked)(%s)`, `[%s][0]`},
		"a broken feature":     {`%s[:0]`, `"".join(filter(str.isupper, str(%s)))`},
		"half a fix":           halves[rule],
	}
}

// refusals counts, by kind, the wrong patches that were made and those that were refused.
type refusals map[string][2]int

func (r refusals) add(kind, about string, v audit.Validation) {
	for _, key := range []string{kind, "all"} {
		r[key] = [2]int{r[key][0] + 1, r[key][1] + map[bool]int{true: 1}[v.Result == audit.Refused]}
	}
	if v.Result != audit.Refused {
		fmt.Fprintln(os.Stderr, about, v.Result, v.Proofs)
	}
}

// wrong makes wrong patches for findings that have a witness, in repositories that have no tests, and counts those that it refuses.
func (b *bench) wrong(ctx context.Context) error {
	counts := refusals{}
	for _, name := range []string{"owasp", "pygoat", "vulnpy", "vulpy"} {
		w, err := b.witnessing(ctx, b.path(name), blind{security.Flow()})
		if err != nil {
			return err
		}
		findings := w.Witness(ctx, spread(w.findings), false)
		findings = slices.DeleteFunc(findings, func(f audit.Finding) bool { return f.Witness.Status != audit.Shown })
		changes := w.wrongChanges(findings)
		for i, v := range w.TryAll(ctx, changes, findings) {
			if last := v.Proofs[len(v.Proofs)-1]; last.Name == "witness" || last.Name == "tests" { // else it did not get as far as its witness
				counts.add(changes[i].Title, name+" "+changes[i].Summary, v)
			}
		}
		w.Close()
	}
	if err := b.wrongOfOld(ctx, counts); err != nil {
		return err
	}
	header("Wrong patches", "Made", "Refused")
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		row(kind, counts[kind][0], counts[kind][1])
	}
	return nil
}

// wrongOfOld tries what an older build writes for the repositories in wrong/, which it is known to patch wrongly.
func (b *bench) wrongOfOld(ctx context.Context, counts refusals) error {
	if b.against == "" {
		return nil
	}
	names, err := b.names("wrong/*")
	for _, name := range names {
		old := b.results(ctx, b.against, b.path("wrong", name))
		w, err := b.witnessing(ctx, b.path("wrong", name), blind{security.Flow()})
		if err != nil {
			return err
		}
		kind := map[bool]string{true: "the older build's, of an injection", false: "the older build's, of a rule with no witness"}[len(w.findings) > 0]
		findings := append(w.Witness(ctx, w.findings, false), slices.DeleteFunc(old.Findings, witness.Applies)...)
		for _, v := range w.TryAll(ctx, old.Changes, findings) {
			fmt.Fprintln(os.Stderr, name, v.Reason)
			counts.add(kind, name, v)
		}
		w.Close()
	}
	return err
}

// spread takes findings of each rule in turn.
func spread(findings []audit.Finding) []audit.Finding {
	findings = slices.DeleteFunc(findings, func(f audit.Finding) bool { return len(f.Facts.Tainted) == 0 })
	turn, seen := map[string]int{}, map[string]int{}
	for _, f := range findings {
		turn[f.ID] = seen[f.Rule]
		seen[f.Rule]++
	}
	slices.SortStableFunc(findings, func(a, b audit.Finding) int { return turn[a.ID] - turn[b.ID] })
	return findings[:min(len(findings), 2*wrongEach)]
}

func (w witnessed) wrongChanges(findings []audit.Finding) (changes []audit.Change) {
	for i := 0; len(findings) > 0 && len(changes) < wrongEach && i < 6*len(findings); i++ {
		f, lap := findings[i%len(findings)], i/len(findings)
		kinds := mistakes(f.Rule)
		kind := slices.Sorted(maps.Keys(kinds))[(i%len(findings)+lap)%len(kinds)]
		if len(kinds[kind]) == 0 {
			continue
		}
		source, span := w.Project.Index.Module(f.File).Tree().Source(), f.Facts.Tainted[0]
		text := fmt.Sprintf(kinds[kind][(i%len(findings)/3+lap/3)%len(kinds[kind])], source[span.Start:span.End])
		if line := w.Project.Index.Module(f.File).Tree().LineSpan(f.Line); strings.Contains(source[line.Start:line.End], `f"`) {
			text = strings.ReplaceAll(text, `"`, `'`)
		}
		changes = append(changes, audit.Change{
			Title: kind, Summary: fmt.Sprintf("%s:%d %s", f.File, f.Line, text), Findings: []string{f.ID}, Author: audit.ByCodemod,
			Edits: []audit.Edit{w.Project.Snapshot.Edit(f.File, span, text)},
		})
	}
	return changes
}
