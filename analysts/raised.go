package analysts

import (
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// raised turns the claims that stand into findings: the worst for each symbol,
// since that is all of such a finding's identity.
func (a *analyst) raised(batches []*batch) (findings []audit.Finding) {
	for _, b := range batches {
		for _, claim := range b.result.Claims {
			if f, ok := a.finding(claim); ok {
				findings = append(findings, f)
			}
		}
	}
	audit.SortFindings(findings)
	seen := map[string]bool{}
	return slices.DeleteFunc(findings, func(f audit.Finding) bool {
		repeated := seen[f.Key()]
		seen[f.Key()] = true
		return repeated
	})
}

// finding takes only the reason from the model. Severity and tier are the
// rule's, and the evidence is the file's.
func (a *analyst) finding(claim audit.Claim) (audit.Finding, bool) {
	rules := ModelRules()
	i := slices.IndexFunc(rules, func(r audit.Rule) bool { return r.ID == claim.Rule && r.Analyst == a.Analyst })
	m := a.Project.Index.Module(claim.File)
	if claim.Kind != audit.ClaimFinding || i < 0 || m == nil || m.Tree() == nil || a.Project.Index.IsTest(claim.File) {
		return audit.Finding{}, false
	}
	span := m.Tree().LineSpan(claim.Line)
	line := m.Tree().Source()[span.Start:span.End]
	span.Start += len(line) - len(strings.TrimLeft(line, " \t"))
	span.End = span.Start + len(strings.TrimSpace(line))

	f := rules[i].Finding(audit.AgentCheck(a.Analyst))
	f.ByModel, f.Explanation = true, inert.Clip(inert.Line(a.Mask.Mask(claim.Reason)), maxReason)
	a.Project.Place(&f, claim.File, span)
	return f, span.End > span.Start
}
