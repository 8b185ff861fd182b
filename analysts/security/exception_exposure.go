package security

import (
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func exceptionExposure() rule {
	return rule{
		Rule: audit.Rule{
			ID: "exception-exposure", Title: "Exception sent to the client", CWE: []int{209, 200, 497}, Severity: audit.Low,
			Doc: "A response holds a traceback, or the text of whatever exception was raised. These show queries, paths and " +
				"settings to anyone who can cause an error. Exceptions of one expected type, whose messages are usually " +
				"written for the client, are not reported.",
			Advice: "Log the exception, and answer with a fixed message.",
		},
		On:    []syntax.Kind{syntax.Except, syntax.Call, syntax.Decorator},
		Check: checkException,
	}
}

func checkException(p *pass, n syntax.Node) {
	var exposed []syntax.Node
	switch n.Kind() {
	case syntax.Call:
		if naming.Among(p.Callee(n), "traceback.format_exc traceback.format_exception traceback.format_tb") {
			exposed = append(exposed, n)
		}
	case syntax.Except:
		if caught := n.First(); caught.Kind() == syntax.AsPattern && isUnexpected(caught.First()) {
			exposed = p.usesWithin(n, caught.Field(syntax.FieldAlias).Text())
		}
	case syntax.Decorator:
		handler := n.Parent().Field(syntax.FieldDefinition)
		if naming.Among(n.Name(), "errorhandler app_errorhandler exception_handler") && n.First().Argument(0, "").Text() == "Exception" && len(handler.Parameters()) > 0 {
			exposed = p.usesWithin(handler, handler.Parameters()[len(handler.Parameters())-1].Name.Text())
		}
	}
	for _, value := range exposed {
		const maxVariables = 2
		if site := p.sentAt(value, maxVariables); site.OK() && !p.IsUndeployed(value) && !p.IsAskedFor(value, "isinstance debug") {
			p.ReportHabit(p.Module.Root(), report{Site: site, Subject: "exception", Explanation: "The text of an unexpected exception is sent to the client."})
			return
		}
	}
}

func isUnexpected(types syntax.Node) bool {
	for id := range types.Find(syntax.Identifier) {
		if naming.Among(id.Text(), "Exception BaseException SQLAlchemyError DatabaseError OperationalError ProgrammingError sqlite3 psycopg2 pymysql") {
			return true
		}
	}
	return false
}

func (p *pass) usesWithin(region syntax.Node, name string) (uses []syntax.Node) {
	for id := range region.Find(syntax.Identifier) {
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
			return p.variableSentAt(parent, variables)
		case syntax.Absent, syntax.Block, syntax.Comparison, syntax.Raise:
			return syntax.Node{}
		}
	}
}

func (p *pass) variableSentAt(assignment syntax.Node, variables int) syntax.Node {
	variable := assignment.First()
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
	return naming.Among(packageOf(p.Callee(call)), webFrameworks) &&
		(strings.Contains(name, "Response") || naming.Among(name, "jsonify make_response json_response abort flash render render_template render_template_string HTTPException HTTPError"))
}

// isRoute knows a function that answers requests by its decorators.
func isRoute(function syntax.Node) bool {
	return slices.ContainsFunc(function.Decorators(), func(d syntax.Node) bool {
		return naming.Among(d.Name(), "route get post put patch delete api_route api_view expose errorhandler app_errorhandler")
	})
}

// servesRequests also knows one by its use of the request.
func servesRequests(function syntax.Node) bool {
	return isRoute(function) || strings.Contains(function.Text(), "request.")
}
