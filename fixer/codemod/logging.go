package codemod

import (
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

const redacted = "[redacted]"

// redactLog keeps a password out of a message, and the rest of the message as it
// was. It is safe where the message goes to a log, and is not the program's way to
// hand the password to its user.
func redactLog(x *fix) error {
	call := x.site
	x.describe("Keep passwords out of the log", "The message now has "+redacted+" in place of the password.",
		"Clear the logs that already hold passwords.")
	if call.Name() == "set_trace_callback" && call.Parent().Kind() == syntax.ExpressionStatement {
		x.remove(call.Parent())
		x.Summary = "SQLite's trace wrote out every statement with its values, and is now off."
		return nil
	}
	if call.Name() == "print" && !naming.SpeaksOf(body(call).Text(), "request") {
		return decline("printing may be how this program hands over the password")
	}
	arguments := call.Arguments()
	if len(arguments) == 1 && arguments[0].Value.Is(syntax.Identifier, syntax.Attribute, syntax.Subscript) && call.Parent().Kind() == syntax.ExpressionStatement {
		if variable := target(x.value(arguments[0].Value)); variable.OK() && len(x.readers(variable)) == 1 {
			return decline("the message is built in a variable that would be left unused")
		}
		x.remove(call.Parent())
		x.Summary = "The line that wrote out the password is gone."
		return nil
	}
	for _, a := range arguments {
		if holder := x.value(a.Value); a.Value.Contains(x.operand) && (a.Keyword == "extra" || holder.Kind() == syntax.Dict && strings.Contains(call.Text(), "%(")) {
			return x.redactEntries(holder)
		}
		t := &text{x: x, read: map[syntax.Node]bool{}}
		_, t.cells = t.parseRoot(source{node: a.Value})
		for i, c := range t.cells {
			if c.hole != nil && (isPassword(c.hole.node) || c.hole.node == x.operand) {
				t.put(i, i+1, redacted)
			}
		}
		if err := t.rewriteAlone(); err != nil {
			return err
		}
	}
	return nil
}

// redactEntries keeps a dictionary that the logger takes apart, less its passwords.
func (x *fix) redactEntries(dict syntax.Node) error {
	if dict.Kind() != syntax.Dict || !x.site.Contains(dict) {
		return decline("the logger takes its fields from a dictionary that is made elsewhere")
	}
	for pair := range dict.Each() {
		if value := pair.Field(syntax.FieldValue); pair.Kind() == syntax.Pair && isPassword(value) {
			x.replace(value, x.file.str(redacted))
		}
	}
	return nil
}

func isPassword(n syntax.Node) bool {
	return !strings.HasPrefix(n.Text(), "len(") && naming.Among(naming.LastWord(naming.Label(n)), "password passwd pwd pass passphrase secret")
}
