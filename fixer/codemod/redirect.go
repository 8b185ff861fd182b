package codemod

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// localURL matches a path from the site's root or from the current page. Browsers take a
// second slash or a backslash, also after white space, for the start of a host.
const localURL = `r"/(?![/\\\s])|[?#]|[\w.-][^:/?#]*([/?#]|$)|$"`

// redirectFix sends the browser to the code's own default, or to "/", when a
// target lies on another site. That is right where the code shows that
// this site is meant: by a default on it, or by a field that by convention leads back to a page.
func redirectFix() fix.Codemod { return fix.Codemod{Rule: "open-redirect", Run: confineRedirect} }

func confineRedirect(x *fix.Context) error {
	at, value := x.Operand, x.Value(x.Operand)
	if slices.ContainsFunc(append(x.Sources(at), at), func(n syntax.Node) bool { return x.Helper(n) != nil }) {
		return fix.Decline("a function of the repository chooses the target, so the check belongs there")
	}
	if !meansThisSite(x, at) {
		return fix.Decline("nothing shows that this redirect is not meant to reach other sites: check the target against a list of allowed hosts")
	}
	if !rewrite.Unconditional(at) || !x.Site.Contains(at) {
		return fix.Decline("the redirect is made in the middle of a statement, where no check fits before it")
	}
	var lines []string
	name := at.Text()
	if bindings := x.Reaching(at); len(bindings) == 0 || semantic.Body(bindings[0].Name.Statement()) != semantic.Body(at) && bindings[0].Value.OK() {
		name = x.Variable(at, "next_url", "target")
		lines = append(lines, name+" = "+rewrite.Standalone(at))
		x.Replace(at, name)
	}
	x.Before(at, slices.Concat(lines, checkLocal(x, at, name), []string{"\t" + name + " = " + fallback(x, value)})...)
	x.Describe("Redirect only within the site", "A target on another site is now replaced by the default. Addresses on this site work as before.")
	return nil
}

func meansThisSite(x *fix.Context, target syntax.Node) bool {
	origin := x.OriginOf(target)
	if slices.ContainsFunc(origin.Literals, func(text string) bool { return strings.Contains(text, "//") }) {
		return false
	}
	local := slices.ContainsFunc(origin.Literals, func(text string) bool { return strings.HasPrefix(text, "/") })
	for _, step := range origin.Steps {
		if local = naming.Among(step.Name(), "url_for reverse"); !local {
			return false
		}
	}
	return local || slices.ContainsFunc(append(origin.Fields, x.Value(target)), func(field syntax.Node) bool {
		return naming.SpeaksOf(naming.Label(field), "next back referer referrer came") || naming.Among(strings.Join(naming.Words(naming.Label(field)), ""), "returnto returnurl redirectto")
	})
}

// checkLocal writes the lines up to the `if` that holds when a variable is an address on another site.
func checkLocal(x *fix.Context, at syntax.Node, name string) []string {
	framework, _, _ := strings.Cut(x.Callee(x.Site), ".")
	request := requestAt(x, at, framework)
	if framework == "django" {
		check := "url_has_allowed_host_and_scheme"
		if x.PinnedBelow("django", "3.0") {
			check = "is_safe_url"
		}
		return []string{"if not " + x.UseName(at, "django.utils.http", check) + "(" + name + ", allowed_hosts={" + request + ".get_host()}):"}
	}
	host := request + ".host"
	if naming.Among(framework, "fastapi starlette") {
		host = request + ".base_url.netloc"
	}
	// Behind a proxy the request's own scheme is not the browser's, so both count.
	addresses := `(f"https://{` + host + `}/", f"http://{` + host + `}/")`
	if !x.Supports(x.File, 6) {
		addresses = `("https://" + ` + host + ` + "/", "http://" + ` + host + ` + "/")`
	}
	if !x.IsText(at) {
		name = "str(" + name + ")"
	}
	site := x.Variable(cmp.Or(semantic.Body(at).Child(syntax.Block).First(), at), "own_site", "own_addresses")
	return []string{
		"# Follow only a path, or a full address on this site.",
		site + " = " + x.File.Code(addresses),
		"if not (" + x.Use(at, "re", "match") + "(" + x.File.Code(localURL) + ", " + name + ") or " + name + ".startswith(" + site + ")):",
	}
}

// requestAt spells the request that is being answered at a node. Without it a full address of this site would count as foreign.
func requestAt(x *fix.Context, at syntax.Node, framework string) string {
	function := semantic.Body(at)
	for _, p := range function.Parameters() {
		if name := p.Name.Text(); naming.Among(name, "request req") || p.Type.Name() == "Request" {
			return name
		}
	}
	switch {
	case naming.Among(framework, "flask quart"):
		return x.UseName(at, framework, "request")
	case x.Imported(at, "flask", "request") != "":
		return x.Imported(at, "flask", "request")
	case slices.ContainsFunc(slices.Collect(function.Find(syntax.Attribute)), func(n syntax.Node) bool { return n.Dotted() == "self.request" }) || x.Site.First().Text() == "self.redirect":
		return "self.request"
	case naming.Among(framework, "fastapi starlette") && takeRequest(x, function):
		return "request"
	}
	x.Fail(fix.Decline("the request is not at hand here, so an address on this site cannot be told from one on another"))
	return ""
}

// takeRequest has FastAPI pass the request to a route that nothing else calls, and reports whether it could.
func takeRequest(x *fix.Context, function syntax.Node) bool {
	parameters := function.Parameters()
	route := x.File.SymbolAt(function.Span().End - 1)
	if len(function.Decorators()) == 0 || len(parameters) == 0 || route == nil || route.IsMethod() || len(x.Index.References(route)) > 0 || rewrite.Mentions(function, "request") {
		return false
	}
	x.Change(x.File, x.File.Ahead(function.Field(syntax.FieldParameters).First(), "request: "+x.UseName(function, "fastapi", "Request")))
	return true
}

// fallback gives the target that the code uses when the request names none.
func fallback(x *fix.Context, value syntax.Node) string {
	_, parameter := x.Parameter(value)
	other := parameter.Default
	if rewrite.IsRequestField(value) {
		other = value.Argument(1, "default")
	}
	for value.Kind() == syntax.Boolean && value.Operator() == "or" {
		value = value.Field(syntax.FieldRight).Unparen()
		other = value
	}
	if text, isString := other.StringValue(); isString && text != "" || naming.Among(other.Name(), "url_for reverse") && x.Trusted(other) {
		return other.Text()
	}
	return x.File.Str("/")
}
