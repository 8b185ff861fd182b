package codemod

import (
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

var xpathLiteral = pattern(`'[^']*'|"[^"]*"`)

// bindXPath passes values to lxml as XPath variables. It is safe where each one
// stands in a quoted string of the expression.
func bindXPath(x *fix) error {
	if x.site.Name() != "xpath" || spreads(x.site) {
		return decline("only lxml's xpath method takes variables")
	}
	t := x.readText(x.operand, func(before, _ string) bool {
		return !strings.ContainsAny(xpathLiteral().ReplaceAllString(before, ""), `'"`)
	})
	ns := newNames("namespaces", "extensions", "smart_strings")
	for _, a := range x.site.Arguments() {
		ns.taken[a.Keyword] = true
	}
	var variables []string
	for _, at := range xpathLiteral().FindAllStringIndex(t.content, -1) {
		if holes := t.untrusted(at[0], at[1]); len(holes) > 0 {
			value := t.expression(t.cells[at[0]+1 : at[1]-1])
			name, isNew := ns.of(t.cells[holes[0]].hole.node, value)
			if t.put(at[0], at[1], "$"+name); isNew {
				variables = append(variables, name+"="+value)
			}
		}
	}
	for i, c := range t.cells {
		switch {
		case !c.dropped && len(t.untrusted(i, i+1)) > 0:
			return decline("%s is not a value in this expression, but a part of its path", naming.Label(c.hole.node))
		case c.dropped && c.hole != nil && !x.atHand(c.hole.node, x.site):
			return decline("%s is not at hand where the expression is evaluated", naming.Label(c.hole.node))
		}
	}
	if len(variables) == 0 || x.site.First().Kind() != syntax.Attribute {
		return nil
	}
	x.pass(x.site, variables...)
	x.describe("Pass XPath variables", "The value is now a variable of the expression and no longer part of its text.")
	return t.rewriteAlone()
}
