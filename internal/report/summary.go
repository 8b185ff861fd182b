package report

import (
	"fmt"
	"strings"

	"sentinel/audit"
	"sentinel/internal/osv"
	"sentinel/internal/python/manifest"
)

// entry is what a reader takes in as one item: a finding, or the findings
// that share a change or a vulnerable package.
type entry struct {
	findings []audit.Finding // worst first
	change   *audit.Change
	repeated bool // an earlier entry has the same change, as when one bump raises several packages
}

const shownAbove = "Its diff and proofs are above."

// entries groups the report's findings, and sets apart the untested functions.
func entries(r audit.Report) (list []entry, untested []audit.Finding) {
	changes := changesByID(r)
	position, shown := map[string]int{}, map[string]bool{}
	counted, _ := r.Counted()
	for _, f := range counted {
		if f.Analyst == audit.Tests {
			untested = append(untested, f)
			continue
		}
		key := "finding " + f.ID
		if a := f.Facts.Advisory; a != nil {
			key = "package " + f.File + " " + a.Package
		} else if f.Fix != nil && f.Fix.Change != "" {
			key = "change " + f.Fix.Change
		}
		if _, ok := position[key]; !ok {
			position[key] = len(list)
			list = append(list, entry{})
		}
		e := &list[position[key]]
		e.findings = append(e.findings, f)
		if f.Fix != nil && e.change == nil {
			change, patched := changes[f.Fix.Change]
			if !patched { // only a suggested diff
				change = audit.Change{Title: f.Fix.Title, Diff: f.Fix.Diff, Validation: audit.Validation{Result: f.Fix.Result}}
			}
			e.change = &change
		}
	}
	for i, e := range list {
		if e.change != nil && e.change.ID != "" {
			list[i].repeated, shown[e.change.ID] = shown[e.change.ID], true
		}
	}
	return list, untested
}

func changesByID(r audit.Report) map[string]audit.Change {
	changes := map[string]audit.Change{}
	for _, change := range r.Changes {
		changes[change.ID] = change
	}
	return changes
}

// tally says how many findings there are, such as "3 findings: 1 high, 2 low".
func tally(findings []audit.Finding, noun string) string {
	if len(findings) == 0 {
		return "No " + noun + "s"
	}
	return count(len(findings), noun, noun+"s") + ": " + audit.Tally(findings)
}

// headline is the report in a line, which never calls an incomplete audit clean, nor the code under a clean change.
func headline(r audit.Report) string {
	counted, below := r.Counted()
	noun := "finding"
	if r.Since != nil {
		noun = "new finding"
	}
	line := tally(counted, noun)
	if !r.Complete {
		line = "Incomplete audit. " + line
		if len(counted) == 0 {
			line += " in what was checked"
		}
	}
	if confirmed, _ := (audit.Report{Findings: counted, MinConfidence: audit.Confirmed}).Counted(); len(confirmed) > 0 {
		line += fmt.Sprintf("; %d confirmed by a test", len(confirmed))
	}
	results := map[audit.Result]int{}
	for _, change := range r.Changes {
		results[change.Validation.Result]++
	}
	if n := results[audit.Passed]; n > 0 {
		line += ". " + count(n, "proven fix", "proven fixes")
	}
	if n := results[audit.Unproven]; n > 0 {
		line += ". " + count(n, "fix is", "fixes are") + " unproven"
	}
	if n := len(r.Changes) - results[audit.Passed] - results[audit.Unproven]; n > 0 {
		line += ". " + count(n, "fix fails", "fixes fail") + " checks"
	}
	if below > 0 {
		line += ". " + count(below, "finding", "findings") + " of lower confidence not shown"
	}
	return line + "."
}

// leftOut counts the files that were not audited, such as "Left out: 12 test files, 1 ignored file."
func leftOut(r audit.Report) string {
	var parts []string
	for _, left := range r.LeftOut {
		kind := strings.TrimSuffix(string(left.Reason), "s")
		parts = append(parts, count(left.Count, kind+" file", kind+" files"))
	}
	if len(parts) == 0 {
		return ""
	}
	return "Left out: " + strings.Join(parts, ", ") + ". The JSON report lists them."
}

func spending(r audit.Report) string {
	if r.Model == "" {
		return "Rules alone, with no model: $0"
	}
	return fmt.Sprintf("%s: %s, %d tokens, $%.4f", r.Model, count(r.Usage.Calls, "call", "calls"),
		r.Usage.InputTokens+r.Usage.OutputTokens, r.CostUSD)
}

// outcome says what became of an entry, less what would only repeat its fix's proofs.
func (e entry) outcome() string {
	if e.change != nil && len(e.change.Validation.Proofs) > 0 {
		return strings.TrimSpace(strings.TrimPrefix(e.findings[0].Outcome, e.change.Validation.Outcome()))
	}
	return e.findings[0].Outcome
}

// advice is the first finding's, or for a package that of the advisory which was fixed last.
func (e entry) advice() string {
	advice, needed := e.findings[0].Advice, ""
	var unfixed []string
	for _, f := range e.findings {
		switch a := f.Facts.Advisory; {
		case a == nil:
		case len(a.FixedIn) == 0:
			unfixed = append(unfixed, advisoryName(a))
		case needed == "" || manifest.Compare(a.FixedIn[0], needed) > 0:
			advice, needed = f.Advice, a.FixedIn[0]
		}
	}
	if needed != "" && len(unfixed) > 0 {
		advice += " No release is known to fix " + strings.Join(unfixed, ", ") + "."
	}
	return advice
}

// memberLabel tells a finding from the others of its entry. A package's advisories all have one place.
func memberLabel(f audit.Finding) string {
	if a := f.Facts.Advisory; a != nil {
		return fmt.Sprintf("%s (%s)", advisoryName(a), f.Severity)
	}
	return place(f)
}

func advisoryName(a *audit.Advisory) string {
	return osv.Preferred(append([]string{a.ID}, a.Aliases...), "CVE-", "GHSA-")
}

// proofText is a proof's detail, which names its check itself unless the check was not made.
func proofText(p audit.Proof) string {
	if p.Status == audit.OK {
		return p.Detail
	}
	return p.Name + ": " + p.Detail
}

func place(f audit.Finding) string {
	text := f.File
	if f.Line > 0 {
		text += fmt.Sprintf(":%d", f.Line)
	}
	return text
}

func ruleLabel(f audit.Finding) string {
	label := f.Rule
	if len(f.CWE) > 0 {
		label += fmt.Sprintf(", CWE-%d", f.CWE[0])
	}
	return label + map[audit.Confidence]string{audit.Confirmed: ", confirmed", audit.LowConfidence: ", low confidence"}[f.Confidence]
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
