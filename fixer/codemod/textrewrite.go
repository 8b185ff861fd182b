package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// rewrite edits the source to match the cells.
func (t *text) rewrite() {
	for _, r := range t.roots {
		text := r.render(doubling{}).text
		if statement := r.node.Statement(); text != r.node.Text() && text == r.variable.Text() && r.variable.Parent().Kind() == syntax.Assignment {
			t.x.change(t.x.fileOf(statement), t.x.fileOf(statement).withoutStatements([]syntax.Node{statement}, nil)...)
		} else {
			t.x.replace(r.node, text)
		}
	}
}

// rewriteAlone is rewrite for a change that only the finding's call can make sense
// of: it declines if anything else takes the string, other than to show it.
func (t *text) rewriteAlone() error {
	return t.rewriteGuarding(func(*root) bool { return true }, isShown)
}

// rewriteGuarding is rewrite, but declines if a guarded piece that changes is in a variable with a use that is not harmless.
func (t *text) rewriteGuarding(guarded func(*root) bool, harmless func(syntax.Node) bool) error {
	for _, r := range t.roots {
		if !r.variable.OK() || !guarded(r) || r.render(doubling{}).text == r.node.Text() {
			continue
		}
		if err := t.onlyReader(r.variable, harmless); err != nil {
			return err
		}
	}
	t.rewrite()
	return nil
}

func (t *text) onlyReader(variable syntax.Node, harmless func(syntax.Node) bool) error {
	shared := slices.ContainsFunc(t.x.readers(variable), func(use syntax.Node) bool { return !t.read[use] && !harmless(use) })
	switch scope := body(variable); {
	case scope.Kind() != syntax.Function && (shared || len(t.x.Index.Importers(t.x.fileOf(variable).Module, variable.Text())) > 0):
		return decline("%s is used elsewhere too, and would have to change", variable.Text())
	case shared:
		return decline("%s is also used by other code, which needs it as it is", variable.Text())
	}
	return nil
}

// isShown reports whether a use of a variable only tests it or shows it to a person.
func isShown(use syntax.Node) bool {
	if use.Role() == syntax.FieldCondition || use.Parent().Kind() == syntax.Not || use.Statement().Is(syntax.Raise, syntax.Print) {
		return true
	}
	if message := use.Enclosing(syntax.String); naming.SpeaksOf(strings.ReplaceAll(message.Text(), use.Text(), ""), "error failed invalid executing running") {
		return true
	}
	return isLogged(use) || naming.Among(receiver(use).Name(), "len flash render render_template jsonify JsonResponse")
}

func isLogged(use syntax.Node) bool {
	return naming.Among(receiver(use).Name(), "print debug info warning warn error exception critical log")
}

// receiver returns the call that a value is passed to, maybe within a text.
func receiver(use syntax.Node) syntax.Node {
	call := use.Enclosing(syntax.Call)
	for call.Name() == "format" || call.Name() == "str" {
		call = call.Enclosing(syntax.Call)
	}
	return call
}
