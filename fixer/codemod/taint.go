package codemod

import (
	"slices"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// trusted reports whether an expression carries nothing untrusted. The detector
// speaks for the site's function; elsewhere it must be the program's own choice.
func (x *fix) trusted(n syntax.Node) bool {
	if x.isNumber(n) {
		return true
	}
	tainted := x.finding.Facts.Tainted
	if len(tainted) == 0 || x.judgesAlone || x.site.Enclosing(syntax.Function, syntax.Module) != n.Enclosing(syntax.Function, syntax.Module) {
		return x.isConstant(n) || body(n) != body(x.site) && x.isChosen(n, 0)
	}
	if x.onTwin {
		return !x.sharesSource(n, 0)
	}
	if isListed(n) {
		return x.isChosen(n, 0)
	}
	return !slices.ContainsFunc(tainted, func(s audit.Span) bool { return overlap(s, n.Span()) })
}

// isListed reports whether an expression goes into a list in a variable. The detector then names the list, not its items.
func isListed(n syntax.Node) bool {
	return target(n.Enclosing(syntax.List, syntax.Tuple)).OK() || n.Statement().First().Kind() == syntax.Call && n.Statement().First().Name() == "append"
}

// isChosen reports whether the program alone chooses a value.
func (x *fix) isChosen(n syntax.Node, depth int) bool {
	tainted := n.Tree() == x.file.Tree() && slices.ContainsFunc(x.finding.Facts.Tainted, func(s audit.Span) bool { return overlap(s, n.Span()) })
	if tainted || depth > maxDepth/2 || fromClient().MatchString(n.Text()) {
		return false
	}
	for id := range n.Find(syntax.Identifier) {
		if !x.fileOf(id).IsUse(id) || naming.Among(id.Text(), "self cls") {
			continue
		}
		for _, b := range x.fileOf(id).Bindings(id) {
			if reaching := x.reaching(id); len(reaching) > 0 && !slices.Contains(reaching, b) {
				continue
			}
			if b.Kind == index.Unpacked || b.Kind == index.Parameter && !x.isPassedChosen(b.Name, depth) || b.Value.OK() && !x.isChosen(b.Value, depth+1) {
				return false
			}
		}
	}
	return true
}

var fromClient = pattern(`\b(?:request|req|self\.(?:path|headers|kwargs|get_\w*argument))\b`)

// isPassedChosen reports whether a parameter has callers, and each passes a value that the program chose.
func (x *fix) isPassedChosen(name syntax.Node, depth int) bool {
	function := x.fileOf(name).ScopeOf(name).Symbol
	if function == nil || len(x.Index.Callers(function)) == 0 {
		return false
	}
	for _, p := range function.Node.Parameters() {
		for _, r := range x.Index.Callers(function) {
			if x.open(r.Module); p.Name == name && !repo.IsTest(r.Module.Path) &&
				(p.Stars > 0 || spreads(r.Node.Parent()) || !x.isChosen(r.Node.Parent().Argument(position(function, p), name.Text()), depth+1)) {
				return false
			}
		}
	}
	return true
}

// sharesSource reports whether an expression is made from something that is untrusted at the finding's site.
func (x *fix) sharesSource(n syntax.Node, depth int) bool {
	for part := range n.Find(syntax.Identifier, syntax.Attribute, syntax.Subscript, syntax.Call) {
		if part.Kind() == syntax.Identifier && !x.file.IsUse(part) {
			continue
		}
		if slices.Contains(x.untrustedTexts(), part.Text()) {
			return true
		}
		for _, b := range x.reaching(part) {
			if depth < maxDepth/4 && body(b.Name) == body(n) && x.sharesSource(b.Value, depth+1) {
				return true
			}
		}
	}
	return false
}

func (x *fix) untrustedTexts() []string {
	var texts []string
	spans := x.finding.Facts.Tainted
	if len(spans) == 0 {
		spans = []audit.Span{x.finding.Facts.Operand}
	}
	for _, s := range spans {
		n := x.file.Tree().At(s)
		for _, same := range []syntax.Node{n, x.value(n)} {
			for texts = append(texts, same.Text()); naming.Among(same.Name(), textMethods) && same.Kind() == syntax.Call; texts = append(texts, same.Text()) {
				same = same.First().First()
			}
		}
	}
	return texts
}

// withTwins makes a codemod for a rule that is reported once for a function and
// a source. It goes on to the function's other sinks of the site's kind that get
// the same data, each of which would otherwise be reported in its turn.
func withTwins(run func(*fix) error) func(*fix) error {
	return func(x *fix) error {
		if err := run(x); err != nil || x.failed != nil {
			return err
		}
		site := x.site
		x.onTwin = true
		for twin := range body(site).Find(syntax.Return, syntax.Call) {
			operand := twin.Argument(0, "")
			if twin.Kind() == syntax.Return {
				operand = twin.First()
			}
			same := twin.Kind() == site.Kind() && twin.Name() == site.Name()
			if !same || twin == site || body(twin) != body(site) || !x.sharesSource(operand, 0) {
				continue
			}
			kept := x.draft
			if x.site, x.operand = twin, operand; run(x) != nil || x.failed != nil {
				x.draft, x.failed = kept, nil
			}
		}
		return nil
	}
}
