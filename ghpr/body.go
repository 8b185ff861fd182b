package ghpr

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
)

const (
	// maxText leaves room beside the largest marker for reviewers and a closing note.
	maxText = maxBody - maxMarker - 4000
	// inFull is how many findings are told at length; the rest get a line each.
	inFull = 3
	// maxHops is how much of a long path is shown, half from each end.
	maxHops = 12
)

// description is the text of one PR.
type description struct {
	quoter
	change   audit.Change
	findings []audit.Finding
	state    State
	risky    bool
}

// describe writes a PR's body, with what a reviewer must know first.
func describe(q quoter, change audit.Change, findings []audit.Finding, state State, risky bool) string {
	d := description{quoter: q, change: change, findings: findings, state: state, risky: risky}
	top := fit(slices.Concat(d.failures(), d.beforeMerge()), maxText/4)
	bottom := fit(slices.Concat(d.fix(), d.validation(), d.verdict()), maxText/2) + d.footer()
	return top + fit(d.found(), maxText-len(top)-len(bottom)) + bottom
}

// fit joins whole blocks of Markdown, leaving out those that would pass the limit in bytes.
func fit(blocks []string, limit int) string {
	const note = "_Some detail is left out for length. The audit's report has all of it._\n\n"
	var out strings.Builder
	cut := false
	for _, block := range blocks {
		if out.Len()+len(block)+2+len(note) > limit {
			cut = true
		} else if block != "" {
			out.WriteString(strings.TrimRight(block, "\n") + "\n\n")
		}
	}
	if cut {
		out.WriteString(note)
	}
	return out.String()
}

func (d description) failures() []string {
	v := d.change.Validation
	if v.Result != audit.Regressed {
		return nil
	}
	blocks := []string{"> [!CAUTION]\n> **Validation failed. Do not merge this as it is.** " + d.prose(v.Reason)}
	for _, proof := range v.Proofs {
		if proof.Status == audit.Failed {
			blocks = append(blocks, "**"+d.proofName(proof)+"**\n"+d.block("text", proof.Detail, 2000))
		}
	}
	return blocks
}

func (d description) beforeMerge() []string {
	var items []string
	for _, item := range d.change.BeforeMerge {
		items = append(items, "- [ ] "+d.prose(item))
	}
	if v := d.change.Validation; v.Result == audit.Unproven {
		items = append(items, "- [ ] **Try it yourself: this fix is not proven.** "+d.prose(v.Reason))
	}
	if slices.ContainsFunc(d.findings, func(f audit.Finding) bool { return f.ByModel }) {
		items = append(items, "- [ ] Check that the problem is real. Only a model saw it, so no rule can confirm that it is gone.")
	}
	if d.risky {
		items = append(items, "- [ ] Review this as a security change, then mark it ready.")
	}
	if len(items) == 0 {
		return nil
	}
	if list := strings.Join(items, "\n"); len(list) < maxText/8 {
		items = []string{list}
	}
	return append([]string{"## Before you merge"}, items...)
}

func (d description) found() []string {
	blocks := []string{"## What was found"}
	full := d.findings[:min(len(d.findings), inFull)]
	if len(d.findings) > inFull && !d.risky {
		full = nil // many findings of one mechanical rule read best as a list
	}
	for _, f := range full {
		blocks = append(blocks, d.heading(f), d.prose(f.Explanation), d.evidence(f), d.path(f), d.witness(f.Witness))
	}
	for group := range slices.Chunk(d.findings[len(full):], 20) {
		var list strings.Builder
		for _, f := range group {
			fmt.Fprintf(&list, "- %s at %s: %s\n", d.prose(f.Title), d.at(f.File, f.Line), d.code(f.Subject))
		}
		blocks = append(blocks, list.String())
	}
	return blocks
}

func (d description) at(file string, line int) string { return d.place(d.state.Prefix+file, line) }

func (d description) heading(f audit.Finding) string {
	facts := []string{d.at(f.File, f.Line), d.prose(string(f.Severity)) + " severity", d.code(f.Rule)}
	if f.Symbol != "" {
		facts[0] += " in " + d.code(f.Symbol)
	}
	for _, cwe := range f.CWE[:min(len(f.CWE), 3)] {
		facts = append(facts, fmt.Sprintf("[CWE-%d](https://cwe.mitre.org/data/definitions/%[1]d.html)", cwe))
	}
	if advisory := f.Facts.Advisory; advisory != nil && advisory.ID != "" && slug(advisory.ID) == strings.ToLower(advisory.ID) {
		facts = append(facts, fmt.Sprintf("[%s](https://osv.dev/vulnerability/%[1]s)", advisory.ID))
	}
	return "### " + d.prose(f.Title) + "\n\n" + strings.Join(facts, " · ")
}

func (d description) evidence(f audit.Finding) string {
	if f.Evidence == "" {
		return ""
	}
	language := "text"
	if repo.IsPython(f.File) {
		language = "python"
	} else if path.Ext(f.File) == ".toml" {
		language = "toml"
	}
	return d.block(language, f.Evidence, 1500)
}

func (d description) path(f audit.Finding) string {
	if len(f.Path) < 2 {
		return ""
	}
	hops := f.Path
	if len(hops) > maxHops {
		hops = slices.Concat(hops[:maxHops/2], []audit.Hop{{}}, hops[len(hops)-maxHops/2:])
	}
	list := "How the data gets there:\n\n"
	for i, hop := range hops {
		if hop.File == "" {
			list += fmt.Sprintf("%d. _%d more steps_\n", i+1, len(f.Path)-maxHops)
		} else {
			list += fmt.Sprintf("%d. %s %s<br>%s\n", i+1, d.at(hop.File, hop.Line), d.prose(hop.Note), d.code(hop.Code))
		}
	}
	return list
}

func (d description) footer() string {
	return fmt.Sprintf("---\n\n<sub>Opened by Sentinel at %.12s. It never merges. Close this PR and it will not propose "+
		"these fixes again; push to this branch and it will leave the branch to you.</sub>\n", d.state.Head)
}
