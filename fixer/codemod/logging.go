package codemod

import (
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// loggingFix keeps a password out of a message, and the rest of the message as it was. That is
// right where the message goes to a log, and each other value in it is one field that is not the password.
func loggingFix() fix.Codemod { return fix.Codemod{Rule: "cleartext-password-logging", Run: redactLog} }

const redacted = "[redacted]"

func redactLog(x *fix.Context) error {
	call := x.Site
	x.Describe("Keep passwords out of the log", "The message now has "+redacted+" in place of the password.", "Clear the logs that already hold passwords.")
	if call.Name() == "print" && !rewrite.Mentions(semantic.Body(call), "request") {
		return fix.Decline("printing may be how this program hands over the password")
	}
	var passwords, others []syntax.Node
	var texts []*rewrite.Text
	for _, value := range loggedValues(call) {
		t := x.ReadText(value, func(string, string) bool { return true })
		for i, c := range t.Cells {
			switch {
			case c.Hole == nil:
			case isPassword(c.Hole.Node) || isPassword(x.Value(c.Hole.Node)):
				passwords = append(passwords, c.Hole.Node)
				t.Put(i, i+1, redacted)
			default:
				others = append(others, c.Hole.Node)
			}
		}
		texts = append(texts, t)
	}
	for _, other := range others {
		if !isOtherField(x, other, passwords, 0) {
			return fix.Decline("%s is logged too, and may hold the password", fix.Label(other))
		}
	}
	for _, password := range passwords {
		if variable := semantic.Target(x.Value(password)); password.Kind() == syntax.Identifier && variable.OK() && len(x.Readers(variable)) == 1 {
			return fix.Decline("%s would be left unused: remove it with the message", variable.Text())
		}
	}
	if len(texts) == 1 && texts[0].IsBare() && len(others) == 0 && call.Parent().Kind() == syntax.ExpressionStatement {
		x.Remove(call.Parent())
		x.Summary = "The line that wrote out the password is gone."
		return nil
	}
	for _, t := range texts {
		if err := t.RewriteGuarding(rewrite.IsLogged); err != nil {
			return err
		}
	}
	return nil
}

// loggedValues lists a call's arguments, and for a dictionary that is written out there, its values.
func loggedValues(call syntax.Node) (values []syntax.Node) {
	for _, a := range call.Arguments() {
		switch {
		case naming.Among(a.Keyword, "exc_info file stacklevel flush"):
		case a.Value.Kind() == syntax.Dict:
			for pair := range a.Value.Each() {
				values = append(values, pair.Children()[len(pair.Children())-1])
			}
		default:
			values = append(values, a.Value)
		}
	}
	return values
}

func isPassword(n syntax.Node) bool {
	return n.Name() != "len" && naming.Among(naming.LastWord(naming.Label(n)), "password passwd pwd pass passphrase secret")
}

// isOtherField reports whether a value is a constant, a number or a named field, and not what a password was read from.
func isOtherField(x *fix.Context, n syntax.Node, passwords []syntax.Node, depth int) bool {
	const wholes = "request req form args values json data body params POST GET headers cookies environ META url full_path query_string payload __dict__ cleaned_data"
	if x.IsConstant(n) || x.IsNumber(n) {
		return true
	}
	holds := slices.ContainsFunc(passwords, func(password syntax.Node) bool {
		return slices.ContainsFunc(append(x.OriginOf(password).Fields, password), func(field syntax.Node) bool {
			return strings.HasPrefix(field.Text(), n.Text()+".") || strings.HasPrefix(field.Text(), n.Text()+"[")
		})
	})
	switch n = n.Unparen(); {
	case holds || isPassword(n) || depth > rewrite.MaxDepth/2:
		return false
	case n.Kind() == syntax.Identifier:
		sources := x.Sources(n)
		function, _ := x.Parameter(n)
		return (len(sources) > 0 || function != nil && !naming.Among(n.Text(), wholes+" self") || n.Enclosing(syntax.Except).First().Field(syntax.FieldAlias).Text() == n.Text()) &&
			!slices.ContainsFunc(sources, func(source syntax.Node) bool { return !isOtherField(x, source, passwords, depth+1) })
	case n.Kind() == syntax.Call && naming.IsTextMethod(n):
		return isOtherField(x, n.First().First(), passwords, depth+1)
	case n.Kind() == syntax.Call:
		_, named := n.Argument(0, "").StringValue()
		return named && strings.HasPrefix(n.Name(), "get") || semantic.Library(x.Callee(n)) == "datetime" || semantic.Library(x.Callee(n)) == "time"
	case n.Kind() == syntax.Subscript:
		_, named := n.Field(syntax.FieldSubscript).StringValue()
		return named
	}
	return n.Kind() == syntax.Attribute && (!naming.Among(n.Name(), wholes) || n.Name() == "data" && n.First().First().Name() == "form")
}
