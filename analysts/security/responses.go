package security

import (
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func (p *pass) usesWithin(region syntax.Node, name string) (uses []syntax.Node) {
	for id := range p.Scan(region).Find(syntax.Identifier) {
		if id.Text() == name && p.Module.IsUse(id) {
			uses = append(uses, id)
		}
	}
	return uses
}

// sentAt returns the statement that sends a value to the client, through at most some variables.
func (p *pass) sentAt(n syntax.Node, variables int) syntax.Node {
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
			if isRoute(parent.Enclosing(syntax.Function)) {
				return parent
			}
			return syntax.Node{}
		case syntax.Assignment, syntax.AugmentedAssignment:
			return p.variableSentAt(parent, parent.First(), variables)
		case syntax.Absent, syntax.Block, syntax.Comparison, syntax.Raise:
			return syntax.Node{}
		}
	}
}

// variableSentAt returns an assignment if the variable that it fills is sent afterwards.
func (p *pass) variableSentAt(assignment, variable syntax.Node, variables int) syntax.Node {
	if variable.Kind() == syntax.Subscript {
		variable = variable.First()
	}
	if variables == 0 || variable.Kind() != syntax.Identifier {
		return syntax.Node{}
	}
	for _, use := range p.usesWithin(regionOf(assignment), variable.Text()) {
		if use.Span().Start > assignment.Span().End && p.sentAt(use, variables-1).OK() {
			return assignment
		}
	}
	return syntax.Node{}
}

// responds reports whether a call makes or writes a response.
func (p *pass) responds(call syntax.Node) bool {
	name := call.Name()
	if naming.Among(call.First().Dotted(), "self.write self.finish self.render self.wfile.write self.send_error") {
		return p.Imports("tornado http BaseHTTPServer")
	}
	library := packageOf(p.Callee(call)) // the responses of Tornado and http are those that a client receives
	return naming.Among(library, webFrameworks) && !naming.Among(library, "tornado http") &&
		(strings.Contains(name, "Response") || naming.Among(name, "jsonify make_response json_response abort flash render render_template render_template_string HTTPException"))
}

// isRoute knows a function that answers requests by its decorators or its first parameter.
func isRoute(function syntax.Node) bool {
	return function.Field(syntax.FieldParameters).First().Text() == "request" || slices.ContainsFunc(function.Decorators(), func(d syntax.Node) bool {
		return naming.Among(d.Name(), "route get post put patch delete api_route api_view expose errorhandler app_errorhandler")
	})
}
