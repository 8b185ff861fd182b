package codemod

import (
	"slices"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// redirectFix treats a target on another site as the code treats a request that names none. That is right where
// the code shows that this site is meant: by a default on it, or by a field that by convention leads back to a page.
func redirectFix() fix.Codemod { return fix.Codemod{Rule: "open-redirect", Run: confineRedirect} }

func confineRedirect(x *fix.Context) error {
	at := x.Operand.Unparen()
	t := targetOf(x, at)
	switch {
	case slices.ContainsFunc(t.given, func(n syntax.Node) bool { return x.Helper(n) != nil }):
		return fix.Decline("a function of the repository chooses the target, so the check belongs there")
	case t.ownCheck() != "":
		return fix.Decline("the code already asks %s about the target, so any mend belongs there", t.ownCheck())
	case !t.meansThisSite():
		return fix.Decline("nothing shows that this redirect is not meant to reach other sites: check the target against a list of allowed hosts")
	case !rewrite.Unconditional(at) || !x.Site.Contains(at):
		return fix.Decline("the redirect is made in the middle of a statement, where no check fits before it")
	}
	x.Describe("Redirect only within the site", "A target on another site is now ignored, and the visitor goes to the default page. Addresses on this site work as before.")
	if sharesSessions(x) {
		x.BeforeMerge = []string{"Your sessions span several hosts. If this page leads back to another of them, allow that host too."}
	}
	if len(t.own) == 0 && narrowBranch(x, t) {
		return nil
	}
	return replaceForeign(x, t)
}

// narrowBranch adds the check to the `if` that tests whether the request names a target, and reports whether there is one.
// The branch must do nothing but redirect, since a refused target skips it.
func narrowBranch(x *fix.Context, t target) bool {
	statement := t.node.Statement()
	branch := statement.Parent().Parent()
	if statement.Previous().OK() || statement.Next().OK() && statement.Next().Kind() != syntax.Return || statement.Next().First().OK() || !rewrite.IsPure(t.node) {
		return false
	}
	text, oneLine := rewrite.OneLine(t.node)
	condition, isElse := branch.Field(syntax.FieldCondition), branch.Kind() == syntax.Else
	if isElse && branch.Previous().Role() == syntax.FieldConsequence {
		condition = branch.Parent().Field(syntax.FieldCondition)
	}
	switch inner := condition.Unparen(); {
	case !oneLine || !branch.Is(syntax.If, syntax.Elif, syntax.Else) || !testsPresence(inner, t.node, !isElse) || inner.Line() != inner.EndLine():
		return false
	case isElse:
		x.Append(inner, " or not "+t.isLocal(text))
	case inner.Kind() == syntax.Call && t.node.Kind() == syntax.Call && frameworkAt(x, x.Site) == "django": // its check is false for an empty target too
		x.Replace(inner, t.isLocal(text))
	case inner.Kind() == syntax.Walrus:
		x.Replace(condition, "("+inner.Text()+") and "+t.isLocal(text))
	default:
		x.Append(inner, " and "+t.isLocal(text))
	}
	return true
}

// testsPresence reports whether a condition holds only if a value is given or, unless given is set, whenever it is not.
func testsPresence(condition, value syntax.Node, given bool) bool {
	left, right := condition.First(), condition.First().Next().Next()
	switch operator, negated := semantic.Negation(condition.Operator()); {
	case condition.Kind() == syntax.Parenthesized:
		return testsPresence(left, value, given)
	case condition.Kind() == syntax.Boolean:
		return (operator == "and") == given && (testsPresence(left, value, given) || testsPresence(right, value, given))
	case condition.Kind() == syntax.Not:
		return testsPresence(left, value, !given)
	case condition.Kind() == syntax.Walrus:
		return given && left.Text() == value.Text()
	case condition.Kind() != syntax.Comparison:
		return given && entryOf(condition) == entryOf(value)
	case operator == "in":
		return negated != given && right.Text()+" "+left.Text() == entryOf(value)
	default:
		return (operator == "is" || operator == "==") && right.Kind() == syntax.None && negated == given && testsPresence(left, value, true)
	}
}

// entryOf spells an entry of a mapping in one way, however it is read. Of another expression it gives the text.
func entryOf(n syntax.Node) string {
	switch {
	case n.Kind() == syntax.Subscript:
		return n.First().Text() + " " + n.Field(syntax.FieldSubscript).Text()
	case n.Kind() == syntax.Call && n.Name() == "get":
		return n.First().First().Text() + " " + n.Argument(0, "").Text()
	}
	return n.Text()
}

// replaceForeign puts the default into a variable that holds a target on another site.
func replaceForeign(x *fix.Context, t target) error {
	at, name := t.node, t.node.Text()
	assigned := t.sharedAssignment()
	if assigned.OK() {
		at = assigned
	}
	fallback, err := t.fallback(at)
	if err != nil {
		return err
	}
	var lines []string
	if bindings := x.Reaching(t.node); len(bindings) == 0 || semantic.Body(bindings[0].Name.Statement()) != semantic.Body(at) && bindings[0].Value.OK() {
		name = x.Temporary(at, "next_url", "target")
		lines = append(lines, name+" = "+rewrite.Standalone(at))
		x.Replace(semantic.Outermost(at), name)
	}
	foreign := "not " + t.isLocal(name)
	if t.empty && len(t.own) == 0 && frameworkAt(x, x.Site) == "django" { // whose check refuses an empty target
		foreign = name + " and " + foreign
	}
	if lines = append(lines, "if "+foreign+":", "\t"+name+" = "+fallback); assigned.OK() {
		x.After(at, lines...)
	} else {
		x.Before(at, lines...)
	}
	return nil
}

// isLocal writes the test that an expression is an address on this site.
func (t target) isLocal(expression string) string {
	framework := frameworkAt(t.Context, t.Site)
	host := hostAt(t.Context, t.node, framework)
	if framework == "django" {
		check := "url_has_allowed_host_and_scheme"
		if t.PinnedBelow("django", "3.0") {
			check = "is_safe_url"
		}
		return t.UseName(t.node, "django.utils.http", check) + "(" + expression + ", allowed_hosts={" + host + "})"
	}
	return defineIsLocal(t.Context, t.node) + "(" + expression + ", " + host + ")"
}

// defineIsLocal adds the check that only Django has built in. Behind a proxy the request's scheme is not the browser's, so both count.
func defineIsLocal(x *fix.Context, at syntax.Node) (name string) {
	name, f := "is_local_url", x.File
	if !x.Supports(f, 3) {
		x.Fail(fix.Decline("urllib.parse is missing from a Python that this file must run on"))
	}
	signature, split := "(url, host)", x.UseName(f.FirstDefinition(), "urllib.parse", "urlsplit")
	if f.IsAnnotated() {
		signature = "(url: object, host: str) -> bool"
	}
	x.Define(at, name, []string{
		"def " + name + signature + ":",
		"\t" + `"""Return whether a redirect to the URL stays on this host."""`,
		"\tif not isinstance(url, str) or not url.isprintable():",
		"\t\treturn False",
		"\t# Browsers read a backslash as a slash, and skip leading spaces.",
		"\t" + f.Code(`if url.startswith(("//", "/\\", "\\", " ")):`),
		"\t\treturn False",
		"\tscheme, netloc = " + split + "(url)[:2]",
		"\t" + f.Code(`return not scheme or (scheme in ("http", "https") and netloc == host)`),
	}, split)
	return name
}

// sharesSessions reports whether the repository's settings send its session cookie to other hosts too.
func sharesSessions(x *fix.Context) bool {
	type key struct{}
	return rewrite.Once(x.Workspace, key{}, func() bool {
		for n := range x.Nodes(syntax.Assignment) {
			if s := semantic.SettingAt(n); s.Name == "SESSION_COOKIE_DOMAIN" && !s.Value.Is(syntax.None, syntax.False) {
				return true
			}
		}
		return false
	})
}
