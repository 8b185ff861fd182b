package secrets

import (
	"slices"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func exceptionExposure() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "exception-exposure", Title: "Exception sent to the client", CWE: []int{209, 200, 497}, Severity: audit.Low,
			Doc: "A response holds a traceback, or the text of whatever exception was raised. These show queries, paths and " +
				"settings to anyone who can cause an error. Exceptions of one expected type, whose messages are usually " +
				"written for the client, are not reported.",
			Advice: "Log the exception, and answer with a fixed message.",
		},
		MendedByRemoval: true,
		On:              []syntax.Kind{syntax.Except, syntax.Call, syntax.Decorator},
		Check:           checkException,
	}
}

func checkException(p *rule.Pass, n syntax.Node) {
	var exposed []syntax.Node
	switch n.Kind() {
	case syntax.Call:
		if naming.Among(p.Callee(n), "traceback.format_exc traceback.format_exception traceback.format_tb") {
			exposed = append(exposed, n)
		}
	case syntax.Except:
		if caught := n.First(); caught.Kind() == syntax.AsPattern && isUnexpected(caught.First()) {
			exposed = p.UsesWithin(n, caught.Field(syntax.FieldAlias).Text())
		}
	case syntax.Decorator:
		handler := n.Parent().Field(syntax.FieldDefinition)
		if naming.Among(n.Name(), "errorhandler app_errorhandler exception_handler") && n.First().Argument(0, "").Text() == "Exception" && len(handler.Parameters()) > 0 {
			exposed = p.UsesWithin(handler, handler.Parameters()[len(handler.Parameters())-1].Name.Text())
		}
	}
	for _, value := range exposed {
		if site := p.SentAt(value); site.OK() && !isForStaff(p, value) &&
			(value.Kind() == syntax.Call || !rule.IsAskedFor(value, "isinstance")) {
			p.ReportHabit(p.Module.Root(), rule.Report{Site: site, Subject: "exception", Explanation: "The text of an unexpected exception is sent to the client.",
				Doubt: rule.When(value.Kind() != syntax.Call, "The message may be shown on purpose, and no traceback goes with it.")})
			return
		}
	}
}

// isForStaff reports whether a value is made, or its variable is used, only in debug mode or for administrators.
func isForStaff(p *rule.Pass, value syntax.Node) bool {
	isOpen := func(n syntax.Node) bool { return !rule.IsAskedFor(n, "debug superuser staff admin") }
	if assignment := value.Parent(); assignment.Kind() == syntax.Assignment && assignment.First().Kind() == syntax.Identifier && isOpen(value) {
		uses := p.UsesWithin(assignment.Enclosing(syntax.Block), assignment.First().Text())
		return len(uses) > 0 && !slices.ContainsFunc(uses, isOpen)
	}
	return !isOpen(value)
}

func isUnexpected(types syntax.Node) bool {
	for id := range types.Find(syntax.Identifier) {
		if naming.Among(id.Text(), "Exception BaseException SQLAlchemyError DatabaseError OperationalError ProgrammingError sqlite3 psycopg2 pymysql") {
			return true
		}
	}
	return false
}
