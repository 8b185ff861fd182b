package codemod

import (
	"slices"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/stdlib"
	"sentinel/internal/python/syntax"
)

// exceptionFix sends the client a fixed message in place of an exception's text, and logs the
// exception if its handler does not. That is right where the response says that the server
// failed, the text goes into it whole, and the code that is tried raises no message of its own.
func exceptionFix() fix.Codemod {
	return fix.Codemod{Rule: "exception-exposure", Basis: audit.OnIntent, Run: hideException}
}

const genericError = "internal error"

func hideException(x *fix.Context) error {
	handler := x.Site.Enclosing(syntax.Except)
	if !handler.OK() || semantic.Body(x.Site) != semantic.Body(handler) || !x.Site.Statement().Is(syntax.Return, syntax.Raise) && !naming.Among(x.Site.Statement().First().Name(), "abort") {
		return fix.Decline("the exception reaches the response in a way that the codemod cannot follow, or is shown as a message for the user")
	}
	caught := handler.First().Field(syntax.FieldAlias).Text()
	var uses []syntax.Node
	logged, traced := false, false
	for n := range handler.Child(syntax.Block).Find(syntax.Identifier, syntax.Call) {
		logged = logged || n.Kind() == syntax.Call && naming.Among(n.Name(), "exception print_exc capture_exception")
		if isTrace := x.Callee(n) == "traceback.format_exc"; isTrace || n.Text() == caught && x.File.IsUse(n) {
			uses, logged = append(uses, n), logged || rewrite.IsLogged(n) && !x.Site.Statement().Contains(n)
			traced = traced || isTrace && x.Site.Contains(n)
		}
	}
	if !traced {
		if raise := ownMessage(x, handler.Parent().First(), map[syntax.Node]bool{}); raise.OK() {
			return fix.Advise("line %d of %s raises a message that may be meant for the user: catch that apart from unexpected exceptions", raise.Line(), x.FileOf(raise).Path)
		}
		if !answersServerError(x.Site.Statement()) {
			return fix.Decline("the response does not say that the server failed, so the text may be meant for the user")
		}
	}
	keepsName := false
	for _, use := range uses {
		if !x.Site.Contains(use) || use.Role() == syntax.FieldCause {
			keepsName = keepsName || use.Text() == caught
		} else if err := hideUse(x, use); err != nil {
			return err
		}
	}
	if !logged {
		x.Before(x.Site, x.Use(x.Site, "logging", "getLogger")+"(__name__).exception("+x.File.Str("Request failed")+")")
	}
	if caught != "" && !keepsName && !slices.ContainsFunc(x.Finding.Facts.Repeats, func(s audit.Span) bool { return s != x.Site.Span() && handler.Contains(x.File.Tree().At(s)) }) {
		x.Replace(handler.First(), handler.First().First().Text())
	}
	x.Describe("Keep exceptions from the client", `The response now says "`+genericError+`", and the exception goes to the log.`)
	return nil
}

// answersServerError reports whether a statement gives a status from 500 up, and no other.
func answersServerError(statement syntax.Node) (found bool) {
	for n := range statement.Find(syntax.Integer, syntax.Identifier) {
		switch status, _ := semantic.Literal(n).(int64); {
		case status >= 100 && status < 500:
			return false
		case status >= 500 && status < 600, naming.Among(n.Text(), "HTTP_500_INTERNAL_SERVER_ERROR INTERNAL_SERVER_ERROR HttpResponseServerError InternalServerError HTTPInternalServerError"):
			found = true
		}
	}
	return found
}

// ownMessage returns a place where some code, or a function of the repository that it may call, raises with words of its own.
func ownMessage(x *fix.Context, code syntax.Node, seen map[syntax.Node]bool) syntax.Node {
	if seen[code] {
		return syntax.Node{}
	}
	seen[code] = true
	for n := range code.Find(syntax.Raise, syntax.Assert, syntax.Call) {
		if n.Kind() == syntax.Raise && n.First().OK() || n.Kind() == syntax.Assert && n.First().Next().OK() || n.Name() == "abort" {
			return n
		}
		var callees []syntax.Node
		if definition := x.Definition(n.First()); n.Kind() == syntax.Call && definition != nil {
			callees = []syntax.Node{definition.Node}
		} else if n.Kind() == syntax.Call && n.First().Kind() == syntax.Attribute && !stdlib.Has(semantic.Library(x.Callee(n))) && !rewrite.IsRequestField(n) {
			callees = methodsNamed(x)[n.Name()]
		}
		for _, callee := range callees {
			if raise := ownMessage(x, callee, seen); raise.OK() {
				return raise
			}
		}
	}
	return syntax.Node{}
}

func methodsNamed(x *fix.Context) map[string][]syntax.Node {
	type key struct{}
	return rewrite.Once(x.Workspace, key{}, func() map[string][]syntax.Node {
		methods := map[string][]syntax.Node{}
		for function := range x.Nodes(syntax.Function) {
			if semantic.Body(function).Kind() == syntax.Class {
				methods[function.Name()] = append(methods[function.Name()], function)
			}
		}
		return methods
	})
}

// hideUse replaces a use whose whole text goes straight into the response.
func hideUse(x *fix.Context, use syntax.Node) error {
	if call := use.Parent().Parent(); naming.Among(x.Callee(call), "builtins.str builtins.repr") {
		use = call
	}
	text := rewrite.EnclosingText(use)
	whole := use.Kind() != syntax.Identifier || text != use
	for holder := text.Parent(); whole && holder != text.Statement(); holder = holder.Parent() {
		whole = holder.Is(syntax.Pair, syntax.Dict, syntax.List, syntax.Tuple, syntax.ExpressionList, syntax.Parenthesized, syntax.KeywordArgument, syntax.ArgumentList, syntax.Call, syntax.Await)
	}
	t := x.ReadExpression(text)
	if at := slices.IndexFunc(t.Cells, func(c *rewrite.Cell) bool { return c.Hole != nil && c.Hole.Node == use }); !whole || at < 0 {
		return fix.Decline("the response is made from parts of the exception, or depends on its text")
	}
	for i, c := range t.Cells {
		if c.Hole != nil && c.Hole.Node == use {
			t.Put(i, i+1, genericError)
		}
	}
	t.Rewrite()
	return nil
}
