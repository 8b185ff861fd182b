package codemod

import (
	"strings"
)

const regexAtom = `(?:\\[^1-9bBAZ]|\[\^?\]?(?:\\.|[^\]\\])*\]|[^\\\[\]()|*+?{}^$\x00-\x02])`

var (
	// regexPiece matches a repeated group that holds only a repeated character, or else what must be stepped over.
	regexPiece = pattern(`\((\?:|\?P<\w+>)?(?:` + regexAtom + `|\((?:\?:)?` + regexAtom + `\))([+*])\)([+*][?+]?)|` + regexAtom + `|\\.`)
	// regexReference matches what looks back at a group.
	regexReference = pattern(`\\[1-9]|\(\?P=|\(\?\(`)
)

// flattenRepeats rewrites (x+)+ as (x+), and (x+)* as (x+)?, where x is one
// character. Both forms match the same text with the same groups, but only the
// first tries every way to split a run. Other patterns need a person's judgement.
func flattenRepeats(x *fix) error {
	source := x.site.Argument(0, "pattern")
	if compiled := x.value(x.site.First().First()); x.callee(compiled) == "re.compile" {
		source = compiled.Argument(0, "pattern")
	}
	t := x.readText(source, func(string, string) bool { return true })
	if regexReference().MatchString(t.content) {
		return decline("the pattern refers back to its groups")
	}
	for _, at := range regexPiece().FindAllStringSubmatchIndex(t.content, -1) {
		if at[6] < 0 || at[7]-at[6] > 1 {
			continue
		}
		captures := !strings.HasPrefix(t.content[at[0]:], "(?:")
		switch inner, outer := t.content[at[4]], t.content[at[6]]; {
		case inner == '+' && outer == '*':
			t.put(at[6], at[7], "?")
		case inner == '+' || !captures:
			t.put(at[6], at[7], "")
		}
	}
	if t.rewrite(); len(x.Edits) == 0 {
		return decline("no simple pattern is known to match the same text")
	}
	x.describe("Stop a regular expression from backtracking", "The pattern matches the same text with the same groups, "+
		"but no longer tries every way to split a run of characters.")
	return nil
}
