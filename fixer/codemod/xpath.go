package codemod

import (
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
)

var xpathLiteral = fix.Pattern(`'[^']*'|"[^"]*"`)

// xpathFix passes values to lxml as XPath variables. That is right where each one
// stands in a quoted string of the expression.
func xpathFix() fix.Codemod { return fix.Codemod{Rule: "xpath-injection", Run: bindXPath} }

func bindXPath(x *fix.Context) error {
	if x.Site.Name() != "xpath" || rewrite.Spreads(x.Site) {
		return fix.Decline("only lxml's xpath method takes variables")
	}
	t := x.ReadText(x.Operand, func(before, _ string) bool {
		return !strings.ContainsAny(xpathLiteral().ReplaceAllString(before, ""), `'"`)
	})
	taken := []string{"namespaces", "extensions", "smart_strings"}
	for _, a := range x.Site.Arguments() {
		taken = append(taken, a.Keyword)
	}
	ns := fix.NewNames(taken...)
	var variables []string
	for _, at := range xpathLiteral().FindAllStringIndex(t.Content, -1) {
		if holes := x.Untrusted(t, at[0], at[1]); len(holes) > 0 {
			value := t.Expression(t.Cells[at[0]+1 : at[1]-1])
			name, isNew := ns.Of(t.Cells[holes[0]].Hole.Node, value)
			if t.Put(at[0], at[1], "$"+name); isNew {
				variables = append(variables, name+"="+value)
			}
		}
	}
	for i, c := range t.Cells {
		switch {
		case !c.Dropped && len(x.Untrusted(t, i, i+1)) > 0:
			return fix.Decline("%s is not a value in this expression, but a part of its path", naming.Label(c.Hole.Node))
		case c.Dropped && c.Hole != nil && !x.AtHand(c.Hole.Node, x.Site):
			return fix.Decline("%s is not at hand where the expression is evaluated", naming.Label(c.Hole.Node))
		}
	}
	if len(variables) == 0 || x.Site.First().Kind() != syntax.Attribute {
		return nil
	}
	x.Pass(x.Site, variables...)
	x.Describe("Pass XPath variables", "The value is now a variable of the expression and no longer part of its text.")
	return t.RewriteAlone()
}
