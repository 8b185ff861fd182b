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

// target is the operand of a redirect, with the values that it may have.
type target struct {
	*fix.Context
	node  syntax.Node
	given []syntax.Node // by the request
	own   []syntax.Node // the program's defaults
	empty bool          // "" is among those, and leads to the same page
}

// routers give an address of the application's own.
const routers = "url_for url_path_for reverse reverse_lazy reverse_url route_url route_path get_absolute_url"

func targetOf(x *fix.Context, n syntax.Node) target {
	t := target{Context: x, node: n}
	t.add(n, 0)
	return t
}

// add sorts the alternatives of an expression.
func (t *target) add(n syntax.Node, depth int) {
	var alternatives []syntax.Node
	switch n = n.Unparen(); {
	case !n.OK() || n.Kind() == syntax.None:
		return
	case n.Text() == `""` || n.Text() == "''":
		t.empty = true
		return
	case depth > rewrite.MaxDepth/2:
	case n.Kind() == syntax.Boolean && n.Operator() == "or":
		alternatives = []syntax.Node{n.First(), n.Field(syntax.FieldRight)}
	case n.Kind() == syntax.Conditional:
		alternatives = []syntax.Node{n.First(), n.First().Next().Next()}
	case n.Kind() == syntax.Call && naming.Among(n.Name(), routers), t.IsConstant(n), isSetting(n), isSiteRoot(n),
		n.Is(syntax.Attribute, syntax.String, syntax.Binary) && !t.OriginOf(n).Open && !t.isStored(n):
		t.own = append(t.own, n)
		return
	case n.Kind() == syntax.Call && naming.Among(n.Name(), "get pop get_argument"):
		if other := n.Argument(1, "default"); isRecordsAddress(other) {
			t.own = append(t.own, other)
		} else {
			t.add(other, depth+1)
		}
	case n.Kind() == syntax.Identifier:
		if alternatives = t.Sources(n); len(alternatives) == 0 {
			if _, p := t.Parameter(n); p.Default.Kind() == syntax.Call {
				t.add(p.Default.Argument(0, "default"), depth+1) // FastAPI's Query("/")
			} else {
				t.add(p.Default, depth+1)
			}
		}
	}
	if len(alternatives) == 0 {
		t.given = append(t.given, n)
	}
	for _, other := range alternatives {
		t.add(other, depth+1)
	}
}

// isSetting reports whether a value is an entry of the application's settings.
func isSetting(n syntax.Node) bool {
	if n.Kind() == syntax.Call && n.Name() == "get" {
		n = n.First()
	}
	return n.Is(syntax.Subscript, syntax.Attribute) && naming.Among(n.First().Name(), "config settings conf environ")
}

// isRecordsAddress reports whether a default asks an object for its address, as order.get_preview_url() does.
func isRecordsAddress(n syntax.Node) bool {
	return n.Kind() == syntax.Call && n.First().Kind() == syntax.Attribute && len(n.Arguments()) == 0 && naming.LastWord(n.Name()) == "url" &&
		!strings.Contains(n.Text(), "request") && !naming.Among(n.First().First().Text(), "self super()")
}

// isSiteRoot reports whether a value is the address of the application that is answering.
func isSiteRoot(n syntax.Node) bool {
	return n.Kind() == syntax.Attribute && n.First().Name() == "request" && naming.Among(n.Name(), "application_url url_root host_url script_root")
}

// isStored reports whether a value is read from a mapping or a call, as a session's is.
func (t target) isStored(n syntax.Node) bool {
	return slices.ContainsFunc(t.OriginOf(n).Fields, func(field syntax.Node) bool { return field.Kind() != syntax.Attribute }) || slices.Contains(t.Tainted, n.Span())
}

// isAddress reports whether one of the program's values is known to be an address on this site.
func isAddress(x *fix.Context, n syntax.Node) bool {
	text, _ := x.Constant(n)
	return strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//") || naming.Among(x.Follow(n).Name(), routers) || isSiteRoot(n)
}

func (t target) meansThisSite() bool {
	namesHost := func(n syntax.Node) bool {
		return !isAddress(t.Context, n) && slices.ContainsFunc(t.OriginOf(n).Literals, func(text string) bool { return strings.Contains(text, "//") })
	}
	if slices.ContainsFunc(slices.Concat(t.own, t.given), namesHost) {
		return false
	}
	named, asSent := t.leadsBack(t.node), true
	for _, n := range t.given {
		origin := t.OriginOf(n)
		if rewrite.IsRequestField(n) {
			origin.Steps = nil // they are its default's
		}
		if slices.ContainsFunc(origin.Steps, func(step syntax.Node) bool { return !naming.Among(step.Name(), routers) }) {
			return false
		}
		named, asSent = named || slices.ContainsFunc(append(origin.Fields, n), t.leadsBack), asSent && len(origin.Steps) == 0
	}
	return len(t.given) > 0 && (named || asSent && slices.ContainsFunc(t.own, func(n syntax.Node) bool { return isAddress(t.Context, n) }))
}

// ownCheck names a function of the repository by which the code already decides on the target, or gives "".
func (t target) ownCheck() string {
	for call := range semantic.Body(t.node).Find(syntax.Call) {
		if branch := call.Enclosing(syntax.If, syntax.Elif); call.Argument(0, "url").Text() == t.node.Text() && branch.First().Contains(call) && t.Helper(call) != nil {
			return call.Name()
		}
	}
	return ""
}

// leadsBack reports whether a field is named as those are that return a visitor to a page.
func (t target) leadsBack(field syntax.Node) bool {
	key := field.Field(syntax.FieldSubscript)
	if field.Kind() == syntax.Call {
		key = field.Argument(0, "")
	}
	label, known := t.Constant(key)
	if !known {
		label = naming.Label(field)
	}
	return naming.SpeaksOf(label, "next back referer referrer came") || naming.Among(strings.TrimSuffix(strings.Join(naming.Words(label), ""), "url"), "returnto return redirectto")
}

// fallback spells the target that the code uses when the request names none, for use at a node.
// The check may refuse a default that is a view's name, a setting or a router's object, so such a one must be the fallback.
func (t target) fallback(at syntax.Node) (string, error) {
	text := t.File.Str("/")
	for _, n := range t.own {
		if own, ok := rewrite.OneLine(n); ok && t.isAtHand(n, at) {
			text = own
		}
	}
	for _, n := range t.own {
		isObject := n.Kind() == syntax.Call && naming.Among(frameworkAt(t.Context, t.Site), "fastapi aiohttp")
		if own, _ := rewrite.OneLine(n); own != text && (isObject || !isAddress(t.Context, n)) {
			return "", fix.Decline("the check might refuse %s, which the code chooses itself", fix.Label(n))
		}
	}
	return text, nil
}

// isAtHand reports whether each name in a default means the same at a node.
func (t target) isAtHand(n, at syntax.Node) bool {
	if n.Tree() != at.Tree() {
		return n.Kind() == syntax.String && t.IsConstant(n)
	}
	for id := range n.Find(syntax.Identifier) {
		bindings := t.File.Bindings(id)
		if !t.File.IsUse(id) || len(bindings) == 0 || len(bindings) == 1 && semantic.Body(bindings[0].Name.Statement()).Kind() == syntax.Module && !bindings[0].Name.Enclosing(syntax.Parameters).OK() {
			continue
		}
		isParameter := len(bindings) == 1 && bindings[0].Name.Enclosing(syntax.Parameters).Parent() == semantic.Body(at)
		if !isParameter && n.Statement() != at.Statement() && !t.IsSameAt(n, at) {
			return false
		}
	}
	return true
}

// sharedAssignment gives the one assignment of a variable that several redirects take. One check there serves them all,
// unless other code reads the variable and would get a default where it had none.
func (t target) sharedAssignment() syntax.Node {
	bindings := t.Reaching(t.node)
	if len(bindings) != 1 || !semantic.Target(bindings[0].Value).OK() || semantic.Body(bindings[0].Value) != semantic.Body(t.node) {
		return syntax.Node{}
	}
	readers := t.Readers(bindings[0].Name)
	redirects := slices.DeleteFunc(slices.Clone(readers), func(use syntax.Node) bool {
		return t.Site.Kind() != syntax.Call || use.Parent().Parent().Name() != t.Site.Name() || len(t.Reaching(use)) != 1
	})
	if len(redirects) < 2 || len(redirects) < len(readers) && len(t.own) == 0 {
		return syntax.Node{}
	}
	return bindings[0].Value
}
