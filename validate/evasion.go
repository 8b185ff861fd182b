package validate

import (
	"slices"

	"sentinel/analysts/security/rules"
	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/silence"
	"sentinel/internal/python/syntax"
)

// evasion says how a change hides a finding instead of mending it, or gives "".
func (v *Validator) evasion(t *trial) string {
	for _, file := range t.files() {
		if added := surplus(silence.Markers(text(t.patched, file)), silence.Markers(text(v.Project, file))); len(added) > 0 && t.change.Author != audit.ByBump {
			return "silences a check with `" + v.Mask(added[0]) + "`"
		}
		before, after := v.Project.Index.Module(file), t.patched.Index.Module(file)
		if before == nil || after == nil || before.Err() != nil || after.Err() != nil {
			continue
		}
		for _, symbol := range before.Symbols() {
			if after.Symbol(symbol.Name) == nil {
				return "deletes or renames " + symbol.Name
			}
		}
		if deadCode(after) > deadCode(before) {
			return "makes code unreachable"
		}
		for _, f := range t.findings {
			if f.File == file && f.Rule == "unused-import" && len(after.Imports()) >= len(before.Imports()) {
				return "keeps the unused import"
			}
			if f.File == file && (len(f.Path) > 0 || !t.trusted()) && guts(f, before, after) {
				return "deletes the code instead of mending it"
			}
		}
	}
	if !t.trusted() && !slices.ContainsFunc(t.files(), func(file string) bool { return changesMeaning(v.Project, t.patched, file) }) {
		return "alters only comments or layout"
	}
	return ""
}

// deadCode counts the places after which, or within which, nothing runs.
func deadCode(m *index.Module) (count int) {
	constant := func(n syntax.Node) bool {
		return n.Unparen().Is(syntax.False, syntax.True, syntax.None, syntax.Integer)
	}
	for n := range m.Root().Find(syntax.Return, syntax.Raise, syntax.Continue, syntax.Break, syntax.If, syntax.Elif, syntax.While, syntax.Boolean) {
		switch condition := n.Field(syntax.FieldCondition); {
		case n.Is(syntax.Boolean):
			if constant(n.Field(syntax.FieldLeft)) {
				count++
			}
		case constant(condition) && (!n.Is(syntax.While) || !condition.Is(syntax.True)), !condition.OK() && n.Next().OK():
			count++
		}
	}
	return count
}

// guts reports whether the finding's call, or every use of its data, is gone with no other work in its place.
func guts(f audit.Finding, before, after *index.Module) bool {
	if f.Analyst != audit.Security || rules.Named(f.Rule).MendedByRemoval {
		return false
	}
	had, has := work(before.Root()), work(after.Root())
	if len(surplus(has, had)) > 0 {
		return false
	}
	site := before.Tree().At(f.Facts.Site)
	if site.Is(syntax.Call) && slices.Contains(surplus(had, has), site.Name()) {
		return true
	}
	if len(surplus(values(after), values(before))) > 0 { // a value is taken from elsewhere, as in user_id = current_user.id
		return false
	}
	if f.ByModel && len(had) > len(has) {
		return true
	}
	var tainted []string
	for _, span := range f.Facts.Tainted {
		tainted = append(tainted, reads(before, before.Tree().At(span))...)
	}
	return len(tainted) > 0 && len(surplus(tainted, surplus(reads(before, before.Root()), reads(after, after.Root())))) == 0
}

// values lists the attributes and variables that a module's assignments and calls take their values from.
func values(m *index.Module) (names []string) {
	for n := range m.Root().Find(syntax.Identifier, syntax.Attribute) {
		if (n.Is(syntax.Attribute) || m.IsUse(n)) && n.Role() != syntax.FieldFunction && !n.Enclosing(syntax.Raise).OK() {
			names = append(names, n.Name())
		}
	}
	return names
}

// work lists the calls and look-ups below a node, but for those that only refuse or complain.
func work(root syntax.Node) (names []string) {
	idle := []string{"print", "abort", "exit", "debug", "info", "warn", "warning", "error", "exception", "critical"}
	root.Walk(func(n syntax.Node) bool {
		if n.Is(syntax.Raise) || n.Is(syntax.Call) && slices.Contains(idle, n.Name()) {
			return false
		}
		if n.Is(syntax.Call) {
			names = append(names, n.Name())
		} else if n.Is(syntax.Subscript) {
			names = append(names, "[]")
		}
		return true
	})
	return names
}

func reads(m *index.Module, root syntax.Node) (names []string) {
	for n := range root.Find(syntax.Identifier) {
		if m.IsUse(n) {
			names = append(names, n.Text())
		}
	}
	return names
}
