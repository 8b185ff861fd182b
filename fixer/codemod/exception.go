package codemod

import (
	"slices"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

const genericError = "internal error"

// hideException sends the client a fixed message in place of an unexpected
// exception's text, and logs the exception if its handler does not. It is safe
// where the text is only turned into a string.
func hideException(x *fix) error {
	handler := x.site.Enclosing(syntax.Except)
	if !handler.OK() || x.site.Kind() == syntax.ExpressionStatement && x.site.First().Kind() == syntax.Assignment {
		return decline("the exception reaches the response in a way that the codemod cannot follow")
	}
	caught := handler.First().Field(syntax.FieldAlias).Text()
	var uses []syntax.Node
	logged := false
	for n := range handler.Child(syntax.Block).Find(syntax.Identifier, syntax.Call) {
		logged = logged || n.Kind() == syntax.Call && naming.Among(n.Name(), "exception error warning critical print print_exc capture_exception")
		if n.Text() == caught && x.file.IsUse(n) || x.callee(n) == "traceback.format_exc" {
			uses = append(uses, n)
		}
	}
	keepsName := false
	for _, use := range uses {
		if !x.site.Contains(use) || use.Role() == syntax.FieldCause || isTested(use) {
			keepsName = keepsName || use.Text() == caught
		} else if err := x.hideUse(use); err != nil {
			return err
		}
	}
	if !logged {
		x.before(x.site, x.use(x.site, "logging", "getLogger")+"(__name__).exception("+x.file.str("Request failed")+")")
	}
	if caught != "" && !keepsName {
		x.replace(handler.First(), handler.First().First().Text())
	}
	x.describe("Keep exceptions from the client", `The response now says "`+genericError+`", and the exception goes to the log.`)
	return nil
}

// isTested reports whether a value only decides something.
func isTested(n syntax.Node) bool {
	for ; n.OK() && n != n.Statement(); n = n.Parent() {
		if n.Kind() == syntax.Comparison || n.Role() == syntax.FieldCondition {
			return true
		}
	}
	return false
}

func (x *fix) hideUse(use syntax.Node) error {
	if call := use.Parent().Parent(); naming.Among(x.callee(call), "builtins.str builtins.repr") {
		use = call
	} else if use.Kind() == syntax.Identifier && enclosingText(use) == use {
		return decline("the response is made from parts of the exception")
	}
	if variable := target(enclosingText(use)); variable.OK() && slices.ContainsFunc(x.readers(variable), func(n syntax.Node) bool { return isTested(n) || isLogged(n) }) {
		return decline("%s is also tested or logged, which needs the exception's own text", variable.Text())
	}
	t := x.readText(enclosingText(use), func(string, string) bool { return false })
	for i, c := range t.cells {
		if c.hole != nil && c.hole.node == use {
			t.put(i, i+1, genericError)
		}
	}
	t.rewrite()
	return nil
}
