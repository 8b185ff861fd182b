package flow

import (
	"regexp/syntax"
	"strings"

	"sentinel/internal/python/flow/model"
)

// ParsePattern reads a Python regular expression, if it needs nothing that Go's lack.
func ParsePattern(pattern string) (*syntax.Regexp, bool) {
	parsed, err := syntax.Parse(strings.ReplaceAll(pattern, `\Z`, `\z`), syntax.Perl)
	return parsed, err == nil
}

// provenBy gives the rules for which a text is safe once it matches a pattern from its start.
func (f *frame) provenBy(pattern string, whole bool) ruleSet {
	pattern = strings.TrimPrefix(pattern, "^")
	if strings.HasPrefix(pattern, "/(?!") {
		return f.redirects
	}
	parsed, ok := ParsePattern(pattern)
	if !ok {
		return 0
	}
	var proven ruleSet
	if parsed.Op == syntax.OpConcat && parsed.Sub[0].Op == syntax.OpLiteral {
		if lead, next := string(parsed.Sub[0].Rune), parsed.Sub[1]; FixesHost(lead) {
			proven = f.urls
		} else if lead == "/" && isClassOnly(next) && !Admits(next, '/') {
			proven = f.redirects
		}
	}
	if !whole && !strings.HasSuffix(pattern, "$") && !strings.HasSuffix(pattern, `\Z`) {
		return proven
	}
	return proven | f.provenWithout(func(r rune) bool { return Admits(parsed, r) })
}

// provenWithout gives the rules for which a text is safe, by the characters that it may hold.
func (f *frame) provenWithout(admitted func(rune) bool) ruleSet {
	switch {
	case strings.ContainsFunc("'\"<;|`$(\\\n", admitted):
		return 0
	case admitted('/') && admitted('.'):
		return allRules &^ (f.paths | f.urls)
	}
	return allRules
}

// Admits reports whether a wildcard or class of the pattern matches a character.
func Admits(pattern *syntax.Regexp, r rune) bool {
	switch pattern.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return true
	case syntax.OpCharClass:
		for i := 0; i < len(pattern.Rune); i += 2 {
			if pattern.Rune[i] <= r && r <= pattern.Rune[i+1] {
				return true
			}
		}
	}
	for _, sub := range pattern.Sub {
		if Admits(sub, r) {
			return true
		}
	}
	return false
}

// regexCall applies what a function of the re module, or a compiled pattern's method, proves or removes.
func (f *frame) regexCall(at *model.Member, c *call, result *Value) *Value {
	pattern, first := c.arg(0), 1
	if compiled := c.receiver.value.Setting("0"); compiled != nil {
		pattern, first = compiled, 0
	}
	text, known := pattern.Literal()
	name := at.Name[strings.LastIndex(at.Name, ".")+1:]
	switch {
	case !known || first >= len(c.args):
	case name == "sub":
		if subject := c.arg(first + 1); subject.form == str && subject.Tainted() && !c.arg(first).Tainted() {
			result = subject
		}
		if class, ok := ParsePattern(text); ok && isClassOnly(class) && !c.arg(first).Tainted() {
			return result.safeFor(f.provenWithout(func(r rune) bool { return !Admits(class, r) }))
		}
	case name != "search" || strings.HasPrefix(text, "^"):
		proven, subject := f.provenBy(text, name == "fullmatch"), c.args[first].node
		f.vouch(c.node, func() { f.clear(subject, proven) })
		return result.safeFor(f.provenBy(text, true))
	}
	return result
}

func isClassOnly(pattern *syntax.Regexp) bool {
	return pattern.Op == syntax.OpCharClass || pattern.Op == syntax.OpPlus && isClassOnly(pattern.Sub[0])
}
