package security

import (
	"cmp"
	"slices"

	"sentinel/audit"
	"sentinel/internal/python/flow"
)

// merge makes one finding of each weakness, whichever modules lead to it.
func merge(units []unit) []audit.Finding {
	var candidates []candidate
	passed := map[flow.Position]bool{}
	for _, u := range units {
		candidates = append(candidates, u.Candidates...)
		for parameter, open := range u.Passed {
			passed[parameter] = passed[parameter] || open
		}
	}
	slices.SortStableFunc(candidates, mostTellingFirst)
	var findings []audit.Finding
	taken, holders := map[claim]bool{}, map[claim]int{}
	for _, c := range candidates {
		f := c.Finding
		site, function := claim{f.Rule, f.File, "", flow.Position{Offset: f.Line}}, claim{rule: f.Rule, file: f.File, symbol: f.Symbol}
		source := claim{f.Rule, f.File, f.Symbol, c.Item}
		open, called := passed[c.Start]
		if i, held := holders[source]; held && c.Once && !c.Minor && !taken[site] {
			findings[i].Facts.Others = append(slices.Clip(findings[i].Facts.Others), audit.Facts{Site: f.Facts.Site, Operand: f.Facts.Operand, Tainted: f.Facts.Tainted})
		}
		if taken[site] || c.Minor && taken[function] || c.Once && taken[source] || c.Unseen && called && (!open || c.Uncalled) {
			continue
		}
		taken[site], taken[function], taken[source] = true, true, true
		holders[source], findings = len(findings), append(findings, f)
	}
	return findings
}

// claim is a line, a function, or a source within a function, that has a finding of a rule.
type claim struct {
	rule, file, symbol string
	at                 flow.Position
}

func mostTellingFirst(a, b candidate) int {
	rank := func(c candidate) int {
		switch {
		case c.Minor:
			return 2
		case c.Unseen:
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Finding.Line, b.Finding.Line),
		cmp.Compare(len(a.Finding.Path), len(b.Finding.Path)))
}
