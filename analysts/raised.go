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

// raise turns the claims on some parts into findings, and has a fresh conversation try to refute each.
func (r *review) raise(ctx context.Context, parts []*part) {
	var findings []audit.Finding
	for _, p := range parts {
		for _, claim := range r.claims[p] {
			f, ok := r.finding(claim)
			repeats := func(other audit.Finding) bool { return isSame(f, other) }
			if ok && !slices.ContainsFunc(r.known, repeats) && !slices.ContainsFunc(findings, repeats) {
				findings = append(findings, f)
			}
		}
	}
	sure := slices.DeleteFunc(slices.Clone(findings), func(f audit.Finding) bool { return f.Confidence == audit.LowConfidence })
	verdicts := r.weigh(ctx, r.refuter, sure)
	for _, f := range findings {
		switch v, weighed := verdicts[f.ID]; {
		case !weighed:
			f.Lower("No second look at the model's finding could be had.")
		case v.Dispute != "":
			f.Lower("A second look refutes it: " + v.Dispute)
		case v.Unsure:
			f.Lower("A second look could not bear the model's finding out.")
		}
		f.ID = ""
		r.findings = append(r.findings, f)
	}
}

// mergeRepeats returns the model's findings that no tool has. One that repeats a tool's low
// finding supports that instead, since only the tool's has a path and may have a codemod.
func mergeRepeats(own, tools []audit.Finding) (rest []audit.Finding) {
	for _, f := range own {
		i := slices.IndexFunc(tools, func(other audit.Finding) bool { return isSame(f, other) })
		switch {
		case i < 0:
			rest = append(rest, f)
		case f.Confidence != audit.LowConfidence && tools[i].Dispute == "":
			verdict{Support: f.Explanation}.apply(&tools[i])
		}
	}
	return rest
}

// isSame reports whether a model's finding is of the same weakness as another, at its place or on its path.
func isSame(f, other audit.Finding) bool {
	near := other.Line-1 <= f.Line && f.Line <= max(other.Line, other.EndLine)+1
	ofFunction := other.Symbol != "" && len(other.Path) == 0 // as a missing check is
	return f.Rule == other.Rule && (f.File == other.File && f.Symbol == other.Symbol && (near || ofFunction) ||
		slices.ContainsFunc(other.Path, func(hop audit.Hop) bool { return hop.File == f.File && hop.Line == f.Line }))
}

// finding takes from the model its reason, severity and doubt. The tier is the rule's, and the evidence is the file's.
// Its ID serves only until the findings are all known.
func (r *review) finding(claim audit.Claim) (audit.Finding, bool) {
	i := slices.IndexFunc(r.rules, func(rule audit.Rule) bool { return rule.ID == claim.Rule })
	span := lineSpan(r.Project.Code(claim.File), claim.Line)
	if claim.Kind != audit.ClaimFinding || i < 0 || span.End == span.Start {
		return audit.Finding{}, false
	}
	f := r.rules[i].Finding(audit.AgentCheck(r.Analyst))
	f.ByModel, f.Severity, f.Explanation = true, cmp.Or(claim.Severity, f.Severity), inert.Clip(inert.Line(r.Mask.Mask(claim.Reason)), maxReason)
	if f.Rule == secrets.Rule().ID { // its reason may repeat a value that no mask knows
		f.Explanation = "A model reads a credential in this line."
	}
	if claim.Unsure {
		f.Lower("The model assumes something that it was not shown.")
	}
	r.Project.Place(&f, claim.File, span)
	f.Subject = f.Rule
	f.ID = f.Key() + audit.Hash([]byte(f.Evidence + f.Explanation))[:8]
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
