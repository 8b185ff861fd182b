package rewrite

import (
	"cmp"
	"fmt"
	"slices"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Rewrite edits the source to match the cells.
func (t *Text) Rewrite() {
	for _, r := range t.roots {
		text := r.render(doubling{}).text
		if statement := r.Node.Statement(); text != r.Node.Text() && text == r.Variable.Text() && r.Variable.Parent().Kind() == syntax.Assignment {
			t.x.Change(t.x.FileOf(statement), t.x.FileOf(statement).WithoutStatements([]syntax.Node{statement}, nil)...)
		} else {
			t.x.Replace(r.Node, text)
		}
	}
}

// RewriteAlone is Rewrite for a change that only one use of the string can make sense
// of: it fails if anything else takes the string, other than to show it.
func (t *Text) RewriteAlone() error { return t.RewriteGuarding(IsShown) }

// RewriteGuarding is Rewrite, but fails if a piece that changes has another use that is not harmless.
func (t *Text) RewriteGuarding(harmless func(syntax.Node) bool) error {
	for _, r := range t.roots {
		if r.render(doubling{}).text == r.Node.Text() && !t.changesWithin(r) {
			continue
		}
		if err := cmp.Or(t.onlyReader(r.Variable, harmless), t.onlyCaller(r.Node, harmless)); err != nil {
			return err
		}
	}
	t.Rewrite()
	return nil
}

// changesWithin reports whether a piece that went into a root changes.
func (t *Text) changesWithin(r *Root) bool {
	return slices.ContainsFunc(t.Cells[r.from:r.to], func(c *Cell) bool {
		return c.Dropped || c.Insert != "" || c.Hole != nil && c.Hole.Text != ""
	})
}

// onlyCaller fails if a piece lies in a helper that was entered, and that other code takes the result of.
func (t *Text) onlyCaller(piece syntax.Node, harmless func(syntax.Node) bool) error {
	function := t.x.Function(piece)
	if function == nil || !t.through[function.Node].OK() {
		return nil
	}
	for _, call := range t.x.Calls(function) {
		if !t.Read[call] && slices.ContainsFunc(t.x.Takers(call), func(use syntax.Node) bool { return !harmless(use) }) {
			return fmt.Errorf("%s is also called by other code, which needs its result as it is", function.Name)
		}
	}
	return nil
}

func (t *Text) onlyReader(variable syntax.Node, harmless func(syntax.Node) bool) error {
	if !variable.OK() {
		return nil
	}
	shared := slices.ContainsFunc(t.x.Readers(variable), func(use syntax.Node) bool { return !t.Read[use] && !harmless(use) })
	switch scope := semantic.Body(variable); {
	case scope.Kind() != syntax.Function && (shared || len(t.x.Index.Importers(t.x.FileOf(variable).Module, variable.Text())) > 0):
		return fmt.Errorf("%s is used elsewhere too, and would have to change", variable.Text())
	case shared:
		return fmt.Errorf("%s is also used by other code, which needs it as it is", variable.Text())
	}
	return nil
}

// IsShown reports whether a use of a variable only tests it or shows it to a person.
func IsShown(use syntax.Node) bool {
	if use.Role() == syntax.FieldCondition || use.Parent().Kind() == syntax.Not || use.Statement().Is(syntax.Raise, syntax.Print) {
		return true
	}
	reported := use.Statement().Kind() == syntax.Return && use.Enclosing(syntax.Except).OK() && use.Enclosing(syntax.String).OK()
	return reported || IsLogged(use) || naming.Among(Receiver(use).Name(), "len flash render render_template jsonify JsonResponse")
}

// IsLogged reports whether a value goes to a log.
func IsLogged(use syntax.Node) bool {
	return naming.Among(Receiver(use).Name(), "print debug info warning warn error exception critical log")
}

// Receiver returns the call that a value is passed to, maybe within a text.
func Receiver(use syntax.Node) syntax.Node {
	call := use.Enclosing(syntax.Call)
	for call.Name() == "format" || call.Name() == "str" {
		call = call.Enclosing(syntax.Call)
	}
	return call
}

// EnclosingText returns the whole string expression that a value is put into.
func EnclosingText(n syntax.Node) syntax.Node {
	for {
		parent := n.Parent()
		switch {
		case parent.Is(syntax.Interpolation, syntax.String, syntax.ConcatenatedString, syntax.Binary, syntax.Parenthesized),
			parent.Kind() == syntax.Tuple && parent.Parent().Operator() == "%":
			n = parent
		case parent.Is(syntax.ArgumentList, syntax.KeywordArgument) && n.Enclosing(syntax.Call).Name() == "format":
			n = n.Enclosing(syntax.Call)
		default:
			return n
		}
	}
}
