package flow

import (
	"regexp/syntax"
	"strings"

	"sentinel/internal/python/flow/model"
	node "sentinel/internal/python/syntax"
)

// ParsePattern reads a Python regular expression, if it needs nothing that Go's lack.
func ParsePattern(pattern string) (*syntax.Regexp, bool) {
	parsed, err := syntax.Parse(strings.ReplaceAll(pattern, `\Z`, `\z`), syntax.Perl)
	return parsed, err == nil
}

// proof is what a check shows of a text.
type proof struct {
	safe   ruleSet
	traits traits
}

func (f *frame) proven(v *Value, p proof) *Value { return f.knowing(v, p.traits).safeFor(p.safe) }

func (f *frame) prove(n node.Node, p proof) {
	f.refine(n, func(v *Value) *Value { return f.proven(v, p) })
}

// provenBy says what holds of a text that matches a pattern from its start.
func (f *frame) provenBy(pattern string, whole bool) proof {
	pattern = strings.TrimPrefix(pattern, "^")
	if strings.HasPrefix(pattern, "/(?!") {
		return proof{safe: f.redirects}
	}
	parsed, ok := ParsePattern(pattern)
	if !ok {
		return proof{}
	}
	var p proof
	if whole || strings.HasSuffix(pattern, "$") || strings.HasSuffix(pattern, `\Z`) {
		p = f.provenWithout(func(r rune) bool { return Admits(parsed, r) }, func(r rune) bool { return mayStart(parsed, r) })
	}
	if parsed.Op == syntax.OpConcat && parsed.Sub[0].Op == syntax.OpLiteral {
		if lead, next := string(parsed.Sub[0].Rune), parsed.Sub[1]; FixesHost(lead) {
			p.safe |= f.urls
		} else if lead == "/" && isClassOnly(next) && !Admits(next, '/') {
			p.safe |= f.redirects
		}
	}
	if !mayStart(parsed, '-') {
		p.safe |= f.options
	}
	return p
}

// provenWithout says what holds of a text, by the characters that it may hold and that it may start with.
func (f *frame) provenWithout(admitted, first func(rune) bool) proof {
	p := proof{safe: allRules}
	if strings.ContainsFunc("'\"<;|`$(\\\n", admitted) {
		p.safe = 0
	}
	set := func(rules ruleSet, safe bool) {
		if p.safe &^= rules; safe {
			p.safe |= rules
		}
	}
	slash, dot := admitted('/'), admitted('.')
	set(f.paths, !slash && (!dot || !first('.')) || !dot && !first('/'))
	set(f.urls, p.safe&f.urls != 0 && (!slash || !dot))
	set(f.options, !first('-'))
	set(f.markup, !admitted('<'))
	set(f.headers, !admitted('\n'))
	if !slash {
		p.traits |= noSlash
	}
	if !dot {
		p.traits |= noDots
	}
	for _, quote := range "'\"`" {
		if !admitted(quote) && p.safe&f.quotable == 0 {
			p.traits |= lacking(string(quote))
		}
	}
	return p
}

// mayStart reports whether a match of the pattern can start with a character.
func mayStart(pattern *syntax.Regexp, r rune) bool {
	if pattern.Op == syntax.OpLiteral {
		return pattern.Rune[0] == r
	}
	for _, sub := range pattern.Sub {
		if mayStart(sub, r) {
			return true
		}
		if pattern.Op == syntax.OpConcat && !mayBeEmpty(sub) {
			break
		}
	}
	return pattern.Sub == nil && Admits(pattern, r)
}

func mayBeEmpty(pattern *syntax.Regexp) bool {
	switch pattern.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return false
	case syntax.OpPlus, syntax.OpCapture:
		return mayBeEmpty(pattern.Sub[0])
	case syntax.OpRepeat:
		return pattern.Min == 0 || mayBeEmpty(pattern.Sub[0])
	}
	return true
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
	case !known && name != "sub":
		f.mayCheck(c, unknownCallee)
	case !known || first >= len(c.args):
	case name == "sub":
		if subject := c.arg(first + 1); subject.form == str && subject.Tainted() && !c.arg(first).Tainted() {
			result = subject
		}
		if class, ok := ParsePattern(text); ok && isClassOnly(class) && !c.arg(first).Tainted() {
			left := func(r rune) bool { return !Admits(class, r) || strings.ContainsRune(c.arg(first).Text(), r) }
			return f.proven(result, f.provenWithout(left, left))
		}
	case name != "search" || strings.HasPrefix(text, "^"):
		proven, subject := f.provenBy(text, name == "fullmatch"), c.args[first].node
		f.vouch(c.node, func() { f.prove(subject, proven) })
		return f.proven(result, f.provenBy(text, true))
	}
	return result
}

func isClassOnly(pattern *syntax.Regexp) bool {
	return pattern.Op == syntax.OpCharClass || pattern.Op == syntax.OpPlus && isClassOnly(pattern.Sub[0])
}
