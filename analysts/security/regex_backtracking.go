package security

import (
	"regexp/syntax"
	"slices"

	"sentinel/audit"
	"sentinel/internal/python/flow"
)

func regexBacktracking() rule {
	return rule{
		Rule: audit.Rule{
			ID: "regex-backtracking", Title: "Regular expression that can hang", CWE: []int{1333, 400}, Severity: audit.Medium,
			Doc: "Request data is matched against a pattern that repeats a repetition, such as (a+)+. Such a pattern can " +
				"split one text in exponentially many ways, so a short text can keep a worker busy for hours.",
			Advice: "Rewrite the pattern so that each character can be matched in only one way.",
		},
		Reaches: "a pattern that backtracks exponentially",
		Flow:    flow.Rule{Narrow: narrowBacktracking},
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
	text, _ := pattern.Constant().(string)
	if parsed, ok := flow.ParsePattern(text); !ok || !backtracks(parsed) {
		return nil
	}
	return u.Operand
}

func backtracks(pattern *syntax.Regexp) bool {
	return repeats(pattern) && mayBeOneRepetition(pattern.Sub[0]) || slices.ContainsFunc(pattern.Sub, backtracks)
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
	if pattern.Op == syntax.OpConcat && len(required) > 0 {
		return len(required) == 1 && mayBeOneRepetition(required[0])
	}
	return slices.ContainsFunc(pattern.Sub, mayBeOneRepetition)
}

func isOptional(pattern *syntax.Regexp) bool {
	return pattern.Op == syntax.OpStar || pattern.Op == syntax.OpQuest || pattern.Op == syntax.OpCapture && isOptional(pattern.Sub[0])
}
