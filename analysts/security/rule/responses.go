package rule

import (
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// UsesWithin lists the reads of a variable in some code.
func (p *Pass) UsesWithin(region syntax.Node, name string) (uses []syntax.Node) {
	for id := range p.Scan(region).Find(syntax.Identifier) {
		if id.Text() == name && p.Module.IsUse(id) {
			uses = append(uses, id)
		}
	}
	return uses
}

// SentAt returns, for a value that is sent to the client, the statement that sends it or that first stores it on its way.
func (p *Pass) SentAt(value syntax.Node) syntax.Node {
	sent := false
	p.Scan(Region(value))
	semantic.Onward(p.Module, value, func(taker syntax.Node) bool {
		switch call := taker.Parent(); taker.Kind() {
		case syntax.Attribute:
			return naming.Among(taker.Name(), "args message orig encode format replace strip split splitlines")
		case syntax.Subscript:
			key, isFixed := taker.Field(syntax.FieldSubscript).StringValue()
			return !isFixed || value.Kind() != syntax.Pair || isUnder(value, key)
		case syntax.ArgumentList:
			sent = sent || p.responds(call)
			return semantic.Converts(call) || semantic.Assembles(call) || call.Name() == "append"
		case syntax.Return:
			sent = sent || IsRoute(taker.Enclosing(syntax.Function))
		}
		return !sent && !taker.Is(syntax.Return, syntax.Yield, syntax.Comparison, syntax.Raise)
	})
	switch statement := value.Statement(); {
	case !sent:
		return syntax.Node{}
	case statement.First().Is(syntax.Assignment, syntax.AugmentedAssignment) && !slices.ContainsFunc(slices.Collect(statement.Find(syntax.Call)), p.responds):
		return statement.First()
	default:
		return statement
	}
}

// isUnder reports whether an entry, or one that holds it, has a key.
func isUnder(entry syntax.Node, key string) bool {
	return entry.OK() && (semantic.SettingAt(entry).Name == key || isUnder(entry.Enclosing(syntax.Pair), key))
}

// responds reports whether a call makes or writes a response.
func (p *Pass) responds(call syntax.Node) bool {
	name := call.Name()
	if naming.Among(call.First().Dotted(), "self.write self.finish self.render self.wfile.write self.send_error") {
		return p.Imports("tornado http BaseHTTPServer")
	}
	library := semantic.Library(p.Callee(call)) // the responses of Tornado and http are those that a client receives
	return naming.Among(library, WebFrameworks) && !naming.Among(library, "tornado http") &&
		(strings.Contains(name, "Response") || naming.Among(name, "jsonify make_response json_response abort flash render render_template render_template_string HTTPException"))
}

// IsRoute knows a function that answers requests by its decorators or its first parameter.
func IsRoute(function syntax.Node) bool {
	return function.Field(syntax.FieldParameters).First().Text() == "request" || slices.ContainsFunc(function.Decorators(), func(d syntax.Node) bool {
		return naming.Among(d.Name(), "route get post put patch delete api_route api_view expose errorhandler app_errorhandler")
	})
}
