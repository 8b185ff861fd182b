package semgrep

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"sentinel/analysts/security"
	"sentinel/audit"
	"sentinel/internal/inert"
	"sentinel/internal/project"
	"sentinel/internal/repo"
)

// Rules lists the catalogue's entries that only this detector reports. Other matches go under the flow check's rules.
func Rules() []audit.Rule {
	return []audit.Rule{{
		ID: "untrusted-code", Analyst: audit.Security, Title: "Build runs untrusted code", CWE: []int{829, 494}, Severity: audit.High,
		Doc:    "A Dockerfile or workflow runs code that a stranger can choose, with the build's own rights and secrets.",
		Advice: "Fetch over HTTPS and check a hash; build pull requests only in workflows that have no secrets.",
	}, {
		ID: containerAsRoot, Analyst: audit.Security, Title: "Container runs as root", CWE: []int{250}, Severity: audit.Low,
		Doc:    "A Dockerfile's last USER is root, so a flaw in the application gives root in the container.",
		Advice: "End with a USER that has no privileges.",
	}, other()}
}

const containerAsRoot = "container-as-root"

func other() audit.Rule {
	return audit.Rule{
		ID: "semgrep-rule", Analyst: audit.Security, Title: "Match of a semgrep rule", CWE: []int{}, Severity: audit.Medium,
		Doc:    "A semgrep rule of the repository or the operator matched, and names no CWE that another entry has.",
		Advice: "Follow the rule's message, or mark the line with `nosemgrep`.",
	}
}

func report(p *project.Project, matches []match) []audit.Finding {
	if len(matches) == 0 {
		return nil
	}
	catalogue := slices.Concat(security.Rules(), Rules())
	var findings []audit.Finding
	for _, m := range matches {
		f := m.finding(catalogue)
		if p.Place(&f, m.File, m.Span); !security.Suppressed(p, f) {
			if strings.HasPrefix(f.Evidence, "HEALTHCHECK") {
				f.Lower("A health check only calls its own container.")
			}
			if content, _ := p.Snapshot.Read(m.File); f.Rule == containerAsRoot && bytes.Contains(content, []byte("ENTRYPOINT")) {
				f.Lower("The entry point may give up root once it has set the container up.")
			}
			findings = append(findings, f)
		}
	}
	return findings
}

func (m match) finding(catalogue []audit.Rule) audit.Finding {
	entry, mapped := byCWE(catalogue, m.CWE)
	f := entry.Finding(audit.CheckSemgrep)
	f.Subject, f.Explanation = m.Rule, inert.Line(m.Message)+" (semgrep's rule "+m.Rule+")"
	if !mapped {
		f.Title, f.CWE = "Match of "+m.Rule, append([]int{}, m.CWE...)
	}
	level := strings.NewReplacer("ERROR", "high", "WARNING", "medium", "INFO", "low").Replace(m.Severity)
	severity, _ := audit.ParseSeverity(level)
	f.Severity = cmp.Or(severity, f.Severity)
	if !repo.IsPython(m.File) && (strings.HasPrefix(m.File, ".github/") || entry.ID != "xss") {
		f.Facts.NoFix = "Sentinel does not edit workflows, builds or configuration"
	}
	return f
}

// byCWE prefers the entry for which a CWE is the most specific one.
func byCWE(catalogue []audit.Rule, cwes []int) (audit.Rule, bool) {
	for _, most := range []int{1, len(catalogue)} {
		for _, cwe := range cwes {
			for _, entry := range catalogue {
				if slices.Contains(entry.CWE[:min(most, len(entry.CWE))], cwe) {
					return entry, true
				}
			}
		}
	}
	return other(), false
}

// distinct keeps one finding where several rules see one weakness at one place.
func distinct(findings []audit.Finding) []audit.Finding {
	audit.SortFindings(findings)
	type place struct {
		file, title string
		start       int
	}
	seen := map[place]bool{}
	return slices.DeleteFunc(findings, func(f audit.Finding) bool {
		key := place{f.File, f.Title, f.Facts.Site.Start}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
