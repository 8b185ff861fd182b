package security

import (
	"path"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

const webFrameworks = "flask quart django rest_framework ninja fastapi starlette aiohttp tornado bottle cherrypy falcon pyramid sanic " +
	"werkzeug litestar connexion flask_restful flask_restx graphene strawberry ariadne http BaseHTTPServer"

// IsUndeployed reports whether code is an example, a library's table of defaults, or meant for development or tests only.
func (p *pass) IsUndeployed(n syntax.Node) bool {
	const stages = "dev develop development local test tests testing ci"
	folder, file := path.Split(p.Module.Path)
	for name := range strings.SplitSeq(folder, "/") {
		if naming.Among(name, "example examples docs doc") {
			return true
		}
	}
	if naming.SpeaksOf(file, stages+" example sample global") {
		return true
	}
	for ; n.OK(); n = n.Parent() {
		switch parent := n.Parent(); {
		case n.Kind() == syntax.Class && naming.SpeaksOf(n.Name(), stages),
			n.Kind() == syntax.Assignment && n.Field(syntax.FieldRight).Is(syntax.Dict, syntax.Call) && naming.SpeaksOf(n.First().Text(), "default defaults example examples"),
			naming.Among(settingAt(n).name, "example examples"),
			n.Role() == syntax.FieldConsequence && affirms(parent.First(), stages+" debug"),
			n.Kind() == syntax.Else && parent.Kind() == syntax.If && affirms(parent.First(), "prod production"):
			return true
		}
	}
	return false
}

// affirms reports whether a condition speaks of some words and is no negation.
func affirms(condition syntax.Node, words string) bool {
	return condition.Kind() != syntax.Not && condition.Operator() != "!=" && naming.SpeaksOf(condition.Text(), words)
}

// IsAskedFor reports whether code runs only under a condition that speaks of some words, which makes it its user's choice.
func (p *pass) IsAskedFor(n syntax.Node, words string) bool {
	for n = n.Enclosing(syntax.If, syntax.Elif, syntax.Conditional); n.OK(); n = n.Enclosing(syntax.If, syntax.Elif, syntax.Conditional) {
		condition := n.First()
		if n.Kind() == syntax.Conditional {
			condition = condition.Next()
		}
		if naming.SpeaksOf(condition.Text(), words) {
			return true
		}
	}
	return false
}
