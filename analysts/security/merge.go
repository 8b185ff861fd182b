package security

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/templates"
)

// merge makes one finding of each weakness, whichever modules lead to it. Each path is weighed first, so that a doubted one hides no surer one.
func merge(app *rule.Application, candidates []candidate) []audit.Finding {
	for i := range candidates {
		weigh(app, &candidates[i].Finding)
	}
	slices.SortStableFunc(candidates, mostTellingFirst)
	var findings []audit.Finding
	holders, reaching := map[claim]int{}, map[int][]candidate{}
	used := map[claim]bool{} // the causes that surely reach more than a minor sink
	dispatches := dispatchers(candidates)
	causeOf := func(c candidate) claim {
		return claim{rule: c.Finding.Rule, symbol: cmp.Or(c.handler(dispatches), c.builder()), at: c.Item}
	}
	for _, c := range candidates {
		used[causeOf(c)] = used[causeOf(c)] || !c.Minor && c.Finding.Confidence != audit.LowConfidence
	}
	for _, c := range candidates {
		f := c.Finding
		site, function := claim{f.Rule, f.File, "", flow.Position{Offset: f.Line}}, claim{rule: f.Rule, file: f.File, symbol: f.Symbol}
		cause := causeOf(c)
		rule.Lower(&f, rule.When(c.Minor && !used[cause], "The value is not seen to be used for more than a look-up."))
		first, isRepeat := holders[cause]
		_, hasOther := holders[function]
		i, isKnown := holders[site]
		switch {
		case isKnown && reaching[i][0].isParameter() && c.isPlain(): // the sender tells more than the nearer parameter
			f.Facts.Others = findings[i].Facts.Others
			findings[i], reaching[i][0], c = f, c, reaching[i][0]
		case isKnown:
		case c.Minor && hasOther:
			continue
		case c.Once && isRepeat:
			if kept := &findings[first]; !c.Minor && kept.File == f.File && kept.Symbol == f.Symbol &&
				!slices.ContainsFunc(kept.Facts.Others, func(other audit.Facts) bool { return other.Site == f.Facts.Site }) {
				kept.Facts.Others = append(slices.Clip(kept.Facts.Others), audit.Facts{Site: f.Facts.Site, Operand: f.Facts.Operand, Tainted: f.Facts.Tainted})
			}
			continue
		default:
			i, findings = len(findings), append(findings, f)
			holders[site], holders[function] = i, i
		}
		findings[i].Facts.Aside = findings[i].Facts.Aside && f.Facts.Aside
		if reaching[i] = append(reaching[i], c); !isRepeat {
			holders[cause] = i
		}
	}
	for i := range findings {
		findings[i].Facts.Sources = sourcesOf(reaching[i])
	}
	return findings
}

// standing lists the candidates of all modules, without those that another module's code rules out.
func standing(units []unit, filled filledFields) (candidates []candidate) {
	passed := map[flow.Position]bool{}
	for _, u := range units {
		candidates = append(candidates, u.Candidates...)
		for parameter, open := range u.Passed {
			passed[parameter] = passed[parameter] || open
		}
	}
	traced := map[claim]bool{} // the statements that have a finding whose source is known
	statement := func(c candidate) claim {
		return claim{rule: c.Finding.Rule, file: c.Finding.File, at: flow.Position{Offset: c.Statement}}
	}
	for _, c := range candidates {
		traced[statement(c)] = traced[statement(c)] || !c.Unseen && c.Field == nil && !rule.From(&c.Finding, flow.Untraced)
	}
	return slices.DeleteFunc(candidates, func(c candidate) bool {
		untraced := rule.From(&c.Finding, flow.Untraced)
		open, called := passed[c.Start]
		return untraced && traced[statement(c)] || (c.Unseen || untraced) && called && !open || c.Field != nil && !slices.Contains(filled[c.Field.Name], c.Field.Record)
	})
}

// sourcesOf gives one source for each entry point of the paths to a sink. A helper that reads the
// data is no entry point if it is seen to be called, and a bare parameter is none beside outside data.
func sourcesOf(paths []candidate) (sources []audit.Source) {
	called, known := map[flow.Position]bool{}, map[[2]string]bool{}
	for _, c := range paths {
		called[c.Start] = called[c.Start] || c.Relayed
	}
	for _, c := range paths {
		if c.Finding.Facts.Sources == nil || called[c.Start] && !c.Relayed || sources != nil && c.isParameter() && !paths[0].isParameter() {
			continue
		}
		if source := c.Finding.Facts.Sources[0]; !known[[2]string{source.File, source.Symbol}] {
			known[[2]string{source.File, source.Symbol}], sources = true, append(sources, source)
		}
	}
	return sources
}

// isParameter reports whether a path starts at a value that no outsider is seen to send.
func (c candidate) isParameter() bool {
	return c.Unseen || rule.From(&c.Finding, flow.Untraced) || rule.From(&c.Finding, flow.Public)
}

// isPlain reports whether a path brings outside data with no doubt.
func (c candidate) isPlain() bool {
	return len(c.Finding.Facts.Sources) > 0 && !c.isParameter() && c.Finding.Confidence != audit.LowConfidence
}

// dispatchers finds the calls that send data to functions of several names, as one through a table of handlers does.
// Only one of them runs, and each has its own mistake. The overrides of a method share a name, and their caller's mistake.
func dispatchers(candidates []candidate) map[flow.Position]bool {
	callees, several := map[flow.Position]string{}, map[flow.Position]bool{}
	for _, c := range candidates {
		for _, call := range c.Calls {
			if other, ok := callees[call.End]; ok && other != call.Callee {
				several[call.End] = true
			}
			callees[call.End] = call.Callee
		}
	}
	return several
}

// handler names the function that the first dispatcher on a path of outside data chooses, if there is one.
func (c candidate) handler(dispatches map[flow.Position]bool) string {
	if i := slices.IndexFunc(c.Calls, func(call flow.Call) bool { return dispatches[call.End] }); i >= 0 && !c.isParameter() {
		return c.Calls[i].Callee
	}
	return ""
}

// builder names the function that puts a caller's argument into a command or into code. Each one that does has its own mistake.
func (c candidate) builder() string {
	if rule.From(&c.Finding, flow.Public) && c.Finding.Severity == audit.Critical {
		return c.Finding.File + ":" + c.Finding.Symbol
	}
	return ""
}

// claim is a line, a function, or an item of data in one handler, that has a finding of a rule.
type claim struct {
	rule, file, symbol string
	at                 flow.Position
}

func mostTellingFirst(a, b candidate) int {
	isLow := func(c candidate) bool { return c.Finding.Confidence == audit.LowConfidence }
	return cmp.Or(compareFlags(isLow(a), isLow(b)), compareFlags(a.Unseen, b.Unseen),
		cmp.Compare(len(a.Calls), len(b.Calls)), compareFlags(a.Minor, b.Minor), cmp.Compare(a.Finding.Line, b.Finding.Line),
		cmp.Compare(len(a.Finding.Path), len(b.Finding.Path)))
}

// compareFlags puts false first.
func compareFlags(a, b bool) int {
	if a == b {
		return 0
	} else if b {
		return -1
	}
	return 1
}

// foldRepeats lets the first of some sorted findings stand for the later places in its template that show the same value.
func foldRepeats(findings []audit.Finding) (folded []audit.Finding) {
	type cause struct {
		file, subject string
		confidence    audit.Confidence
		source        audit.Source
	}
	const more = " Later lines do the same."
	first := map[cause]int{}
	for _, f := range findings {
		if templates.IsTemplate(f.File) && len(f.Facts.Sources) > 0 {
			c := cause{f.File, f.Subject, f.Confidence, f.Facts.Sources[0]}
			if i, isRepeat := first[c]; isRepeat {
				folded[i].Explanation = strings.TrimSuffix(folded[i].Explanation, more) + more
				folded[i].Facts.Repeats = append(folded[i].Facts.Repeats, f.Facts.Site)
				continue
			}
			first[c] = len(folded)
		}
		folded = append(folded, f)
	}
	return folded
}
