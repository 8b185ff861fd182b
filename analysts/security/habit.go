package security

import (
	"strings"

	"sentinel/internal/python/syntax"
)

// habit is a mistake that code tends to repeat.
type habit struct{ rule, subject string }

// ReportHabit is Report for such a mistake. Within a region, the first finding stands for the later ones of the same Subject.
func (p *pass) ReportHabit(region syntax.Node, r report) {
	found := p.finding(r)
	if Suppressed(p.project, found) {
		return
	}
	i, seen := p.habits[habit{found.Rule, found.Subject}]
	if !seen || p.findings[i].Facts.Site.Start < region.Span().Start || p.findings[i].Facts.Site.End > region.Span().End {
		p.add(found)
		return
	}
	first, repeat := &p.findings[i], found.Facts.Site
	if found.Rule == "hardcoded-secret" {
		repeat = found.Facts.Operand // the masker is given the literals
	}
	if first.Facts.Site != found.Facts.Site {
		const more = " Later lines do the same."
		first.Explanation = strings.TrimSuffix(first.Explanation, more) + more
		first.Facts.Repeats = append(first.Facts.Repeats, repeat)
	}
}
