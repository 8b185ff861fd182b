package injection

import (
	"regexp/syntax"
	"slices"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
)

func regexBacktracking() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "regex-backtracking", Title: "Regular expression that can hang", CWE: []int{1333, 400}, Severity: audit.Medium,
			Doc: "Request data is matched against a pattern that repeats a repetition, such as (a+)+. Such a pattern can " +
				"split one text in exponentially many ways, so a short text can keep a worker busy for hours.",
			Advice: "Rewrite the pattern so that each character can be matched in only one way.",
		},
		Aliases: "regex redos",
		Reaches: "a pattern that backtracks exponentially",
		Flow:    flow.Rule{Forms: []string{"compiled"}, Narrow: narrowBacktracking},
	}
}

func narrowBacktracking(u flow.Use) *flow.Value {
	pattern := u.Receiver.Setting("0")
	if u.Form != "compiled" {
		pattern = u.Argument("0", "pattern")
	}
	if pattern == nil {
		return nil
	}
	text, known := pattern.Literal()
	if parsed, ok := flow.ParsePattern(text); !known || !ok || !backtracks(parsed, u.Site.Name() == "fullmatch") {
		return nil
	}
	return u.Operand
}

// backtracks finds a repeated repetition after which the match can still fail. With nothing after it, its first way succeeds.
func backtracks(pattern *syntax.Regexp, mayFail bool) bool {
	if mayFail && repeats(pattern) && mayBeOneRepetition(pattern.Sub[0]) {
		return true
	}
	for _, part := range slices.Backward(pattern.Sub) {
		if backtracks(part, mayFail) {
			return true
		}
		mayFail = mayFail || pattern.Op == syntax.OpConcat && !isOptional(part)
	}
	return false
}

func repeats(pattern *syntax.Regexp) bool {
	return pattern.Op == syntax.OpStar || pattern.Op == syntax.OpPlus || pattern.Op == syntax.OpRepeat && pattern.Max < 0
}

// mayBeOneRepetition reports whether a pattern can match by a repetition alone, with nothing to mark where that ends.
func mayBeOneRepetition(pattern *syntax.Regexp) bool {
	if repeats(pattern) {
		return true
	}
	required := slices.DeleteFunc(slices.Clone(pattern.Sub), isOptional)
	if pattern.Op != syntax.OpConcat || len(required) == 0 {
		return slices.ContainsFunc(pattern.Sub, mayBeOneRepetition)
	}
	return slices.ContainsFunc(pattern.Sub, func(run *syntax.Regexp) bool {
		return mayBeOneRepetition(run) && !slices.ContainsFunc(required, func(mark *syntax.Regexp) bool { return mark != run && !swallows(run, mark) })
	})
}

// swallows reports whether a repetition can also match the character that should mark its end.
func swallows(run, mark *syntax.Regexp) bool {
	if mark.Op == syntax.OpLiteral {
		return !slices.ContainsFunc(mark.Rune, func(r rune) bool { return !flow.Admits(run, r) })
	}
	return mark.Op == syntax.OpCharClass && slices.ContainsFunc(mark.Rune, func(r rune) bool { return flow.Admits(run, r) })
}

func isOptional(pattern *syntax.Regexp) bool {
	return pattern.Op == syntax.OpStar || pattern.Op == syntax.OpQuest || pattern.Op == syntax.OpCapture && isOptional(pattern.Sub[0])
}
