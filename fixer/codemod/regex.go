package codemod

import (
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// regexFix makes a value within a regular expression match only itself. That
// is right where the code's own pattern surrounds the value, outside a repeat count or a set.
func regexFix() fix.Codemod { return fix.Codemod{Rule: "regex-injection", Run: escapePattern} }

func escapePattern(x *fix.Context) error {
	t := x.ReadText(x.Operand, func(string, string) bool { return false })
	if t.IsBare() {
		return fix.Decline("the whole pattern comes from outside, and may be meant as one")
	}
	for _, i := range x.Untrusted(t, 0, len(t.Cells)) {
		value, before := t.Cells[i].Hole.Node, t.Current(i)
		if origin := x.OriginOf(value); naming.SpeaksOf(naming.Label(value), "pattern regex regexp re") || origin.Adds(`|*+?[(\^$`) || origin.Unknown() != "" ||
			strings.LastIndex(before, "[") > strings.LastIndex(before, "]") ||
			strings.LastIndex(before, "{") > strings.LastIndex(before, "}") {
			return fix.Decline("%s seems meant as a part of the pattern", fix.Label(value))
		}
		t.Wrap(i, x.Use(value, "re", "escape"))
	}
	x.Describe("Escape text in a regular expression", "The value now matches only itself, so it cannot change the pattern or make it slow.")
	return t.RewriteGuarding(func(use syntax.Node) bool {
		return rewrite.IsShown(use) || semantic.Library(x.Callee(rewrite.Receiver(use))) == "re"
	})
}
