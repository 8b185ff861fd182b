package codemod

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// localURL matches a path from the site's root or from the current page. Browsers take a
// second slash or a backslash, also after white space, for the start of a host.
const localURL = `r"/(?![/\\\s])|[?#]|[\w.-][^:/?#]*([/?#]|$)|$"`

// confineRedirect sends the browser to the code's own default, or to "/", when a
// target lies on another site. It is safe where nothing shows that other sites are meant.
func confineRedirect(x *fix) error {
	at, value := x.operand, x.value(x.operand)
	if x.onTwin && (value.Kind() == syntax.Call && naming.Among(value.Name(), "url_for reverse") || value.Is(syntax.String, syntax.Binary)) {
		return nil
	}
	if t := x.readText(at, func(string, string) bool { return true }); strings.Contains(t.content, "://") || strings.Contains(value.Text(), "://") ||
		naming.SpeaksOf(at.Text()+" "+value.Text()+" "+x.finding.Symbol, "uri callback oauth external outbound away short shorten click track affiliate") {
		return decline("this redirect seems meant to reach other sites: check the target against a list of allowed hosts")
	}
	if !unconditional(at) || !x.site.Contains(at) {
		return decline("the redirect is made in the middle of a statement, where no check fits before it")
	}
	var lines []string
	name := at.Text()
	if bindings := x.reaching(at); len(bindings) == 0 || body(bindings[0].Name.Statement()) != body(at) && bindings[0].Value.OK() {
		name = x.variable(at, "next_url", "target")
		lines = append(lines, name+" = "+standalone(at))
		x.replace(at, name)
	}
	x.before(at, slices.Concat(lines, x.checkLocal(at, name), []string{"\t" + name + " = " + x.fallback(value)})...)
	x.describe("Redirect only within the site", "A target on another site is now replaced by the default. Addresses on this site work as before.")
	return nil
}

// checkLocal writes the lines up to the `if` that holds when a variable is an address on another site.
func (x *fix) checkLocal(at syntax.Node, name string) []string {
	framework, _, _ := strings.Cut(x.callee(x.site), ".")
	request := x.request(at, framework)
	if framework == "django" {
		check := "url_has_allowed_host_and_scheme"
		if x.pinnedBelow("django", "3.0") {
			check = "is_safe_url"
		}
		return []string{"if not " + x.useName(at, "django.utils.http", check) + "(" + name + ", allowed_hosts={" + request + ".get_host()}):"}
	}
	host := request + ".host"
	if naming.Among(framework, "fastapi starlette") {
		host = request + ".base_url.netloc"
	}
	// Behind a proxy the request's own scheme is not the browser's, so both count.
	addresses := `(f"https://{` + host + `}/", f"http://{` + host + `}/")`
	if !x.supports(x.file, 6) {
		addresses = `("https://" + ` + host + ` + "/", "http://" + ` + host + ` + "/")`
	}
	if !x.isText(at) {
		name = "str(" + name + ")"
	}
	site := x.variable(cmp.Or(body(at).Child(syntax.Block).First(), at), "own_site", "own_addresses")
	return []string{
		"# Follow only a path, or a full address on this site.",
		site + " = " + x.file.code(addresses),
		"if not (" + x.use(at, "re", "match") + "(" + x.file.code(localURL) + ", " + name + ") or " + name + ".startswith(" + site + ")):",
	}
}

// request spells the request that is being answered at a node. Without it a full address of this site would count as foreign.
func (x *fix) request(at syntax.Node, framework string) string {
	function := body(at)
	for _, p := range function.Parameters() {
		if name := p.Name.Text(); naming.Among(name, "request req") || p.Type.Name() == "Request" {
			return name
		}
	}
	switch {
	case naming.Among(framework, "flask quart"):
		return x.useName(at, framework, "request")
	case x.imported(at, "flask", "request") != "":
		return x.imported(at, "flask", "request")
	case strings.Contains(function.Text(), "self.request") || x.site.First().Text() == "self.redirect":
		return "self.request"
	case naming.Among(framework, "fastapi starlette") && x.takeRequest(function):
		return "request"
	}
	x.fail(decline("the request is not at hand here, so an address on this site cannot be told from one on another"))
	return ""
}

// takeRequest has FastAPI pass the request to a route that nothing else calls, and reports whether it could.
func (x *fix) takeRequest(function syntax.Node) bool {
	parameters := function.Parameters()
	route := x.file.SymbolAt(function.Span().End - 1)
	if len(function.Decorators()) == 0 || len(parameters) == 0 || route == nil || route.IsMethod() || len(x.Index.References(route)) > 0 || mentionsName(function, "request") {
		return false
	}
	x.change(x.file, x.file.ahead(function.Field(syntax.FieldParameters).First(), "request: "+x.useName(function, "fastapi", "Request")))
	return true
}

// fallback gives the target that the code uses when the request names none.
func (x *fix) fallback(value syntax.Node) string {
	_, parameter := x.parameter(value)
	other := parameter.Default
	if isRequestField(value) {
		other = value.Argument(1, "default")
	}
	for value.Kind() == syntax.Boolean && value.Operator() == "or" {
		value = value.Field(syntax.FieldRight).Unparen()
		other = value
	}
	if text, isString := other.StringValue(); isString && text != "" || naming.Among(other.Name(), "url_for reverse") && x.trusted(other) {
		return other.Text()
	}
	return x.file.str("/")
}
