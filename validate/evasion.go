package validate

import (
	"bytes"
	"slices"
	"sync"

	"sentinel/analysts/quality"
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
		guts := sync.OnceValue(func() func(audit.Finding) bool { return gutting(before, after) })
		for _, f := range t.findings {
			if f.File == file && dropsImport(f) && len(after.Imports()) >= len(before.Imports()) {
				return "keeps the unused import"
			}
			if f.File == file && (len(f.Path) > 0 || !t.trusted()) && guts()(f) {
				return "deletes the code instead of mending it"
			}
		}
	}
	if !t.trusted() && !slices.ContainsFunc(t.files(), func(file string) bool { return changesMeaning(v.Project, t.patched, file) }) && !v.removesSecrets(t) {
		return "alters only comments or layout"
	}
	return ""
}

// removesSecrets reports whether a change's findings are all secrets, and gone from their files. One may stand in a comment.
func (v *Validator) removesSecrets(t *trial) bool {
	for _, f := range t.findings {
		before, _ := v.Project.Snapshot.Read(f.File)
		after, _ := t.patched.Snapshot.Read(f.File)
		if at := f.Facts.Operand; !rules.Named(f.Rule).Literal || at.End > len(before) || bytes.Contains(after, before[at.Start:at.End]) {
			return false
		}
	}
	return len(t.findings) > 0
}

func dropsImport(f audit.Finding) bool {
	return slices.ContainsFunc(quality.Rules(), func(r audit.Rule) bool { return r.ID == f.Rule && r.DropsImport })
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

// gutting returns a test of whether a finding's call, or every use of its data, is gone with no other work in its place.
func gutting(before, after *index.Module) func(audit.Finding) bool {
	had, has := work(before.Root()), work(after.Root())
	if len(surplus(has, had)) > 0 {
		return func(audit.Finding) bool { return false }
	}
	lostWork, lostReads := map[string]bool{}, map[string]int{}
	for _, name := range surplus(had, has) {
		lostWork[name] = true
	}
	for _, name := range surplus(reads(before, before.Root()), reads(after, after.Root())) {
		lostReads[name]++
	}
	replaced := len(surplus(values(after), values(before))) > 0 // a value is taken from elsewhere, as in user_id = current_user.id
	return func(f audit.Finding) bool {
		if f.Analyst != audit.Security || rules.Named(f.Rule).MendedByRemoval {
			return false
		}
		if site := before.Tree().At(f.Facts.Site); site.Is(syntax.Call) && lostWork[site.Name()] {
			return true
		} else if replaced || f.ByModel && len(had) > len(has) {
			return !replaced && len(surplus(surplus(had, has), workBefore(before, f.Facts.Site))) > 0
		}
		tainted := map[string]int{}
		for _, span := range f.Facts.Tainted {
			for _, name := range reads(before, before.Tree().At(span)) {
				if tainted[name]++; tainted[name] > lostReads[name] {
					return false
				}
			}
		}
		return len(tainted) > 0
	}
}

// workBefore lists the work in the assignments before a site in its function. A fix may cut that, as when it stops reading a header that it trusted.
func workBefore(m *index.Module, site audit.Span) (names []string) {
	if s := m.SymbolAt(site.Start); s != nil && !s.IsClass() {
		for n := range s.Node.Find(syntax.Assignment) {
			if n.Span().End <= site.Start {
				names = append(names, work(n)...)
			}
		}
	}
	return names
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
