package policy

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// sieve rules out, at the speed of a substring search, texts that lack the
// literals that a pattern needs. The zero value passes every text.
type sieve struct {
	literal    string
	all, oneOf []sieve
}

func sieveOf(re *syntax.Regexp) (s sieve) {
	var subs []sieve
	for _, sub := range re.Sub {
		subs = append(subs, sieveOf(sub))
	}
	switch re.Op {
	case syntax.OpLiteral:
		s.literal = string(re.Rune)
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		s.all = subs
	case syntax.OpAlternate:
		s.oneOf = subs
	}
	return s
}

func (s sieve) passes(text string) bool {
	return strings.Contains(text, s.literal) &&
		!slices.ContainsFunc(s.all, func(part sieve) bool { return !part.passes(text) }) &&
		(s.oneOf == nil || slices.ContainsFunc(s.oneOf, func(part sieve) bool { return part.passes(text) }))
}
