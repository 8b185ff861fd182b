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

// SentAt returns the statement that sends a value to the client, through at most some variables.
func (p *Pass) SentAt(n syntax.Node, variables int) syntax.Node {
	for ; ; n = n.Parent() {
		switch parent := n.Parent(); parent.Kind() {
		case syntax.Attribute:
			if !naming.Among(parent.Name(), "args message orig encode format replace") {
				return syntax.Node{}
			}
		case syntax.ArgumentList:
			if call := parent.Parent(); p.responds(call) {
				return call.Statement()
			} else if !naming.Among(call.Name(), "str repr format join dumps dict escape bytes") {
				return syntax.Node{}
			}
		case syntax.Return:
			if IsRoute(parent.Enclosing(syntax.Function)) {
				return parent
			}
			return syntax.Node{}
		case syntax.Assignment, syntax.AugmentedAssignment:
			return p.VariableSentAt(parent, parent.First(), variables)
		case syntax.Absent, syntax.Block, syntax.Comparison, syntax.Raise:
			return syntax.Node{}
		}
	}
}

// VariableSentAt returns an assignment if the variable that it fills is sent afterwards.
func (p *Pass) VariableSentAt(assignment, variable syntax.Node, variables int) syntax.Node {
	if variable.Kind() == syntax.Subscript {
		variable = variable.First()
	}
	if variables == 0 || variable.Kind() != syntax.Identifier {
		return syntax.Node{}
	}
	for _, use := range p.UsesWithin(Region(assignment), variable.Text()) {
		if use.Span().Start > assignment.Span().End && p.SentAt(use, variables-1).OK() {
			return assignment
		}
	}
	return syntax.Node{}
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
