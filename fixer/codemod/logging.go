package codemod

import (
	"strings"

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
	if call.Name() == "print" && !speaksOf(body(call).Text(), "request") {
		return decline("printing may be how this program hands over the password")
	}
	for _, a := range call.Arguments() {
		t := x.readText(a.Value, func(string, string) bool { return false })
		for i, c := range t.cells {
			if c.hole == nil || !isPassword(c.hole.node) {
				continue
			}
			if len(call.Arguments()) == 1 && len(t.cells) == 1 && call.Parent().Kind() == syntax.ExpressionStatement {
				x.remove(call.Parent())
				x.Summary = "The password is no longer written out."
				return nil
			}
			t.put(i, i+1, redacted)
		}
		if err := t.rewriteAlone(); err != nil {
			return err
		}
	}
	return nil
}

func isPassword(n syntax.Node) bool {
	all := words(label(n))
	return len(all) > 0 && !strings.HasPrefix(n.Text(), "len(") && among(all[len(all)-1], "password passwd pwd pass passphrase secret")
}
