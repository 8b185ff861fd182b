package codemod

import (
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// localURL matches a path from the site's root or from the current page. Browsers take a
// second slash or a backslash, also after white space, for the start of a host.
const localURL = `r"/(?![/\\\s])|[?#]|[\w.-]+([/?#]|$)"`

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
	x.before(at, append(lines, "if not "+x.isLocal(at, name)+":", "\t"+name+" = "+x.fallback(value))...)
	x.describe("Redirect only within the site", "A target on another site is now replaced by the default. Paths within the site work as before.")
	return nil
}

// isLocal writes the test that a variable holds an address on this site.
func (x *fix) isLocal(at syntax.Node, name string) string {
	request := ""
	if len(x.file.ScopeOf(at).Bindings("request")) > 0 {
		request = "request"
	} else if strings.Contains(body(at).Text(), "self.request") {
		request = "self.request"
	}
	callee := x.callee(x.site)
	if strings.HasPrefix(callee, "django.") && request != "" {
		check := "url_has_allowed_host_and_scheme"
		if x.pinnedBelow("django", "3.0") {
			check = "is_safe_url"
		}
		return x.useName(at, "django.utils.http", check) + "(" + name + ", allowed_hosts={" + request + ".get_host()})"
	}
	if !x.isText(at) {
		name = "str(" + name + ")"
	}
	test := x.use(at, "re", "match") + "(" + x.file.code(localURL) + ", " + name + ")"
	if own := x.imported(at, "flask", "request"); own != "" {
		return "(" + test + " or " + name + ".startswith(" + own + ".host_url))"
	}
	return test
}

// fallback gives the target that the code uses when the request names none.
func (x *fix) fallback(value syntax.Node) string {
	var other syntax.Node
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
