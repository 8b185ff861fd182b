package security

import (
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

// misuseRules lists the rules about misused libraries and frameworks' settings.
func misuseRules() []rule {
	return []rule{
		weakHash(), weakCipher(), weakRandom(), tlsVerification(), jwtVerification(), hardcodedSecret(),
		cleartextPasswordStorage(), cleartextPasswordLogging(), exceptionExposure(), insecureTempFile(),
		debugEnabled(), insecureCookie(), csrfDisabled(), permissiveCORS(), autoescapeOff(), allowedHosts(),
		clientSideAuthorization(), worldWritableFile(), browserProtectionOff(), passwordInResponse(),
		cleartextPersonalData(), userEnumeration(), unrestrictedUpload(), timingUnsafeComparison(), pickledSession(),
	}
}

// ReportHabit is Report for a mistake that code tends to repeat. Within a region,
// the first finding stands for the later ones of the same Subject.
func (p *pass) ReportHabit(region syntax.Node, r report) {
	p.Report(r)
	last := len(p.findings) - 1
	found := p.findings[last]
	if Suppressed(p.project, found) {
		p.findings = p.findings[:last]
		return
	}
	repeat := found.Facts.Site
	if found.Rule == "hardcoded-secret" {
		repeat = found.Facts.Operand // the masker is given the literals
	}
	for i, f := range slices.Backward(p.findings[:last]) {
		if f.Rule != found.Rule || f.Subject != found.Subject || f.Facts.Site.Start < region.Span().Start || f.Facts.Site.End > region.Span().End {
			continue
		}
		if f.Facts.Site != found.Facts.Site {
			const more = " Later lines do the same."
			p.findings[i].Explanation = strings.TrimSuffix(f.Explanation, more) + more
			p.findings[i].Facts.Repeats = append(f.Facts.Repeats, repeat)
		}
		p.findings = p.findings[:last]
		return
	}
}
