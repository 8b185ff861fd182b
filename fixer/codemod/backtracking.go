package codemod

import (
	"strings"

	"sentinel/fixer/codemod/fix"
)

const regexAtom = `(?:\\[^1-9bBAZ]|\[\^?\]?(?:\\.|[^\]\\])*\]|[^\\\[\]()|*+?{}^$\x00-\x02])`

var (
	// regexPiece matches a repeated group that holds only a repeated character, or else what must be stepped over.
	regexPiece = fix.Pattern(`\((\?:|\?P<\w+>)?(?:` + regexAtom + `|\((?:\?:)?` + regexAtom + `\))([+*])\)([+*][?+]?)|` + regexAtom + `|\\.`)
	// regexReference matches what looks back at a group.
	regexReference = fix.Pattern(`\\[1-9]|\(\?P=|\(\?\(`)
)

// backtrackingFix rewrites (x+)+ as (x+), and (x+)* as (x+)?, where x is one
// character. Both forms match the same text with the same groups, but only the
// first tries every way to split a run. Other patterns need a person's judgement.
func backtrackingFix() fix.Codemod {
	return fix.Codemod{Rule: "regex-backtracking", Run: flattenRepeats}
}

func flattenRepeats(x *fix.Context) error {
	source := x.Site.Argument(0, "pattern")
	if compiled := x.Value(x.Site.First().First()); x.Callee(compiled) == "re.compile" {
		source = compiled.Argument(0, "pattern")
	}
	t := x.ReadText(source, func(string, string) bool { return true })
	if regexReference().MatchString(t.Content) {
		return fix.Decline("the pattern refers back to its groups")
	}
	for _, at := range regexPiece().FindAllStringSubmatchIndex(t.Content, -1) {
		if at[6] < 0 || at[7]-at[6] > 1 {
			continue
		}
		captures := !strings.HasPrefix(t.Content[at[0]:], "(?:")
		switch inner, outer := t.Content[at[4]], t.Content[at[6]]; {
		case inner == '+' && outer == '*':
			t.Put(at[6], at[7], "?")
		case inner == '+' || !captures:
			t.Put(at[6], at[7], "")
		}
	}
	if t.Rewrite(); len(x.Edits) == 0 {
		return fix.Decline("no simple pattern is known to match the same text")
	}
	x.Describe("Stop a regular expression from backtracking", "The pattern matches the same text with the same groups, "+
		"but no longer tries every way to split a run of characters.")
	return nil
}
