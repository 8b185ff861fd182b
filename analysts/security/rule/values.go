package rule

import (
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// WebFrameworks are the packages that show that a module serves requests.
const WebFrameworks = "flask quart django rest_framework ninja fastapi starlette aiohttp tornado bottle cherrypy falcon pyramid sanic " +
	"werkzeug litestar connexion flask_restful flask_restx graphene strawberry ariadne http BaseHTTPServer"

// SettingsAnd lists the kinds of node that are settings, and some more.
func SettingsAnd(more ...syntax.Kind) []syntax.Kind {
	return append(more, syntax.Assignment, syntax.KeywordArgument, syntax.Pair)
}

// Name is semantic.Name.
func (p *Pass) Name(n syntax.Node) string {
	if n != p.named {
		p.named, p.name = n, semantic.Name(p.Module, n)
	}
	return p.name
}

// Callee is the Name of what a call calls.
func (p *Pass) Callee(call syntax.Node) string { return p.Name(call.First()) }

// Owner is semantic.Setting.Owner.
func (p *Pass) Owner(s semantic.Setting) string { return s.Owner(p.Module) }

// Origin is semantic.Origin.
func (p *Pass) Origin(n syntax.Node) syntax.Node { return semantic.Origin(p.Module, n) }

// Fallback is semantic.Fallback.
func (p *Pass) Fallback(n syntax.Node) syntax.Node { return semantic.Fallback(p.Module, n) }

// IsLookup reports whether an expression reads a setting from outside the source.
func (p *Pass) IsLookup(n syntax.Node) bool {
	return semantic.LookupAt(p.Module, n).Supplier != semantic.NoSupplier
}

// Constant is semantic.Reader.Constant.
func (p *Pass) Constant(n syntax.Node) any { return p.reader.Constant(p.Module, n) }

// Text gives the string that an expression always is, or "".
func (p *Pass) Text(n syntax.Node) string {
	text, _ := p.reader.Text(p.Module, n)
	return text
}

// IsOff is semantic.Reader.IsOff.
func (p *Pass) IsOff(n syntax.Node) bool { return p.reader.IsOff(p.Module, n) }

// IsOn is semantic.Reader.IsOn.
func (p *Pass) IsOn(n syntax.Node) bool { return p.reader.IsOn(p.Module, n) }

// Definition returns the function or class of the repository that an expression names, or nil.
func (p *Pass) Definition(n syntax.Node) *index.Symbol { return p.reader.Definition(p.Module, n) }

// Ancestry is semantic.Reader.Ancestry.
func (p *Pass) Ancestry(class *index.Symbol) (own []*index.Symbol, foreign []string) {
	return p.reader.Ancestry(class)
}

// Imports reports whether the module imports from one of some top-level packages.
func (p *Pass) Imports(packages string) bool { return semantic.Imports(p.Module, packages) }

// Region is the function that holds a node, or else its statement.
func Region(n syntax.Node) syntax.Node {
	if function := n.Enclosing(syntax.Function); function.OK() {
		return function
	}
	return n.Statement()
}

// ItemWith returns a list, tuple or set's string that is one of some words, or the expression if it is such a string itself.
func (p *Pass) ItemWith(n syntax.Node, words string) syntax.Node {
	n = p.Origin(p.Fallback(n))
	if n.Kind() == syntax.Call && n.Name() == "split" {
		n = p.Fallback(n.First().First())
	}
	items := []syntax.Node{n}
	if n.Is(syntax.List, syntax.Tuple, syntax.Set) {
		items = n.Children()
	}
	for _, item := range items {
		if text, _ := item.StringValue(); naming.Among(strings.ToLower(text), words) {
			return item
		}
	}
	return syntax.Node{}
}

// Uses reports whether some code has a name, an attribute, a keyword or a whole string that is exactly one of some.
func Uses(code syntax.Node, names string) bool {
	for n := range code.Find(syntax.Identifier, syntax.String) {
		if naming.Among(strings.Trim(n.Text(), `"'`), names) {
			return true
		}
	}
	return false
}

// HasText reports whether a string in some code, other than a docstring, holds a text.
func HasText(code syntax.Node, text string) bool {
	for n := range code.Find(syntax.String) {
		if n.Parent().Kind() != syntax.ExpressionStatement && strings.Contains(n.Text(), text) {
			return true
		}
	}
	return false
}
