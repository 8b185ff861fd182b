package fix

import (
	"cmp"
	"slices"

	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Trusted reports whether an expression carries nothing untrusted. The detector
// speaks for the site's function; elsewhere the value must be the program's own.
func (x *Context) Trusted(n syntax.Node) bool {
	if x.IsNumber(n) || x.IsConstant(n) {
		return true
	}
	if len(x.Tainted) == 0 || semantic.Body(n) != semantic.Body(x.Site) && !semantic.Body(x.Site).Contains(n) {
		return semantic.Body(n) != semantic.Body(x.Site) && !x.OriginOf(n).Open
	}
	if isListed(n) {
		return !x.OriginOf(n).Open
	}
	return !x.IsTainted(n)
}

// IsTainted reports whether the detector saw untrusted data in an expression, or in one that holds it.
func (x *Context) IsTainted(n syntax.Node) bool {
	return x.File != nil && n.Tree() == x.File.Tree() && slices.ContainsFunc(x.Tainted, func(s audit.Span) bool { return rewrite.Overlap(s, n.Span()) })
}

// isListed reports whether an expression goes into a list in a variable. The detector then names the list, not its items.
func isListed(n syntax.Node) bool {
	return semantic.Target(n.Enclosing(syntax.List, syntax.Tuple)).OK() || n.Statement().First().Kind() == syntax.Call && n.Statement().First().Name() == "append"
}

// Untrusted lists the indexes of the holes in a text's Content[from:to] that may carry untrusted data.
func (x *Context) Untrusted(t *rewrite.Text, from, to int) (holes []int) {
	for i := from; i < to; i++ {
		if h := t.Cells[i].Hole; h != nil && h.Format != ":d" && !x.Trusted(h.Node) {
			holes = append(holes, i)
		}
	}
	return holes
}

// Label names a value in a reason.
func Label(n syntax.Node) string { return cmp.Or(naming.Label(n), "the value") }
