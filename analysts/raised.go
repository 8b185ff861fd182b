package analysts

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"sentinel/analysts/security/rules"
	"sentinel/analysts/security/secrets"
	"sentinel/audit"
	"sentinel/internal/inert"
)

// findingsIn turns the claims on some parts into findings, and hides the secrets among them from then on.
func (r *review) findingsIn(parts ...*part) (findings []audit.Finding) {
	for _, p := range parts {
		for _, claim := range r.claims[p] {
			if f, ok := r.finding(claim); ok {
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// raise keeps the findings that are no repeats, and has a fresh conversation try to refute those that are worth a fix.
// One that rests on an assumption stays low unless that conversation quotes a line for it.
func (r *review) raise(ctx context.Context, claimed []audit.Finding) {
	var findings []audit.Finding
	audit.SortFindings(claimed)
	for _, f := range claimed {
		repeats := func(other audit.Finding) bool { return r.isSame(f, other) }
		if !slices.ContainsFunc(r.known, repeats) && !slices.ContainsFunc(r.disputed, repeats) && !slices.ContainsFunc(findings, repeats) {
			findings = append(findings, f)
		}
	}
	isSlight := func(f audit.Finding) bool { return f.Severity.Rank() <= audit.Low.Rank() }
	r.searchProtections(ctx, findings)
	verdicts := r.weigh(ctx, r.refuter, slices.DeleteFunc(slices.Clone(findings), isSlight))
	for _, f := range findings {
		switch v, weighed := verdicts[f.ID]; {
		case isSlight(f):
			f.Lower("The model sees no attack that follows from this alone.")
		case !weighed:
			f.Lower("No second look at the model's finding could be had.")
		case v.Minor != "":
			f.Doubt = ""
			f.Lower("A second look finds it minor: " + v.Minor)
		case v.Dispute != "":
			f.Doubt = ""
			f.Lower("A second look refutes it: " + v.Dispute)
		case v.Unsure:
			f.Lower("A second look could not bear the model's finding out.")
		default:
			v.apply(&f)
		}
		f.ID = ""
		r.findings, r.known = append(r.findings, f), append(r.known, settled([]audit.Finding{f})...)
	}
}

// mergeRepeats returns the model's findings that no tool has. One that repeats a tool's low
// finding supports that instead, since only the tool's has a path and may have a codemod.
func (r *review) mergeRepeats(tools []audit.Finding) (rest []audit.Finding) {
	for _, f := range r.findings {
		i := slices.IndexFunc(tools, func(other audit.Finding) bool { return r.isSame(f, other) })
		switch {
		case i < 0:
			rest = append(rest, f)
		case f.Confidence != audit.LowConfidence:
			verdict{Support: f.Explanation}.apply(&tools[i])
		}
	}
	return rest
}

// isSame reports whether a model's finding is of the same weakness as another, at one of its sites or on its path.
// Rules overlap, so on one line a CWE in common will do.
func (r *review) isSame(f, other audit.Finding) bool {
	if f.Rule != other.Rule {
		return f.File == other.File && f.Line == other.Line && len(other.CWE) > 0 && (slices.Contains(f.CWE, other.CWE[0]) || slices.Contains(other.CWE, f.CWE[0]))
	}
	if slices.ContainsFunc(other.Path, func(hop audit.Hop) bool { return hop.File == f.File && hop.Line == f.Line }) {
		return true
	}
	if f.File != other.File {
		return false
	}
	within := other.Line <= f.Line && f.Line <= other.EndLine || slices.Contains(r.agent.Code.Sites(other), f.Line)
	return within || f.Symbol == other.Symbol && f.Symbol != "" && (len(other.Path) == 0 || max(f.Line-other.EndLine, other.Line-f.Line) <= nearLines)
}

// nearLines is how far from a sink the text that it runs is usually built.
const nearLines = 5

// finding takes from the model its reason, severity, doubt and further CWEs. The tier is the rule's, and the evidence is the file's.
// Its ID serves only until the findings are all known.
func (r *review) finding(claim audit.Claim) (audit.Finding, bool) {
	i := slices.IndexFunc(r.rules, func(rule audit.Rule) bool { return rule.ID == claim.Rule })
	span := lineSpan(r.Project.Code(claim.File), claim.Line)
	if claim.Kind != audit.ClaimFinding || isObjection(claim) || i < 0 || span.End == span.Start {
		return audit.Finding{}, false
	}
	f := r.rules[i].Finding(audit.AgentCheck(r.Analyst))
	f.ByModel, f.Severity, f.Explanation = true, cmp.Or(claim.Severity, f.Severity), inert.Clip(inert.Line(r.Mask.Mask(claim.Reason)), maxReason)
	for _, cwe := range append([]int{claim.CWE}, claim.RelatedCWE...) {
		if cwe > 0 && !slices.Contains(f.CWE, cwe) {
			f.CWE = append(slices.Clip(f.CWE), cwe)
		}
	}
	if claim.Unsure {
		f.Lower("The model assumes something that it was not shown.")
	}
	r.Project.Place(&f, claim.File, span)
	if f.Subject = f.Rule; f.Rule == secrets.Rule().ID {
		placeSecret(&f, r.Project.Code(f.File), claim.Quote)
		HideSecret(r.Mask, r.Project.Code(f.File), f)
		r.agent.Code.Remask()
	}
	f.ID = f.Key() + audit.Hash([]byte(r.Mask.Mask(f.Evidence + f.Explanation)))[:8]
	return f, true
}

// lineSpan finds a line without the space around it.
func lineSpan(content []byte, n int) (span audit.Span) {
	for line := range bytes.Lines(content) {
		if n--; n == 0 {
			span.Start += len(line) - len(bytes.TrimLeft(line, " \t"))
			return audit.Span{Start: span.Start, End: span.Start + len(bytes.TrimSpace(line))}
		}
		span.Start += len(line)
	}
	return audit.Span{}
}

// keepIdentities leaves the worst finding on access in each symbol with no subject. Stored
// decisions and open PRs know such a finding by its place alone, whichever of these rules it has.
func keepIdentities(findings []audit.Finding) {
	audit.SortFindings(findings)
	taken := map[[2]string]bool{}
	for i := range findings {
		f := &findings[i]
		if place := [2]string{f.File, f.Symbol}; !taken[place] && rules.Named(f.Rule).KnownByPlace {
			f.Subject, taken[place] = "", true
		}
	}
}
