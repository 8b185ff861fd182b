package codemod

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// tlsFix turns certificate checks back on. That is right where the code turns them
// off by a literal, whatever its operator or caller asks for, and names no private server.
func tlsFix() fix.Codemod {
	return fix.Codemod{Rule: "tls-verification", Basis: audit.OnIntent, Run: verifyCertificates}
}

func verifyCertificates(x *fix.Context) error {
	host := serverOf(x, x.Site)
	if _, err := netip.ParseAddr(host); err == nil || host != "" && (!strings.Contains(host, ".") || naming.Among(naming.LastWord(host), "local lan internal home corp svc")) {
		return fix.Advise("this server seems to have a private certificate, so checking would cut it off: pass the file of its authority as the trusted one")
	}
	if isChoice(x, x.Site, 0) {
		return fix.Advise("checks are turned off here only on request or after a failure, and this branch would lose its purpose")
	}
	x.Describe("Verify TLS certificates", "The connection now checks the server's certificate and name, as the library does by default.",
		"Check that the server's certificate comes from an authority that your machines trust. If it is private, pass that authority's file instead.")
	for name := range x.Site.Find(syntax.Attribute, syntax.Identifier) {
		if x.Resolve(name) == "ssl._create_unverified_context" && name.Role() != syntax.FieldAttribute {
			if name.Role() == syntax.FieldFunction && len(name.Parent().Arguments()) > 0 {
				return fix.Decline("the context is made with arguments that create_default_context does not take")
			}
			x.Replace(name, x.UseName(name, "ssl", "create_default_context"))
			return nil
		}
	}
	switch s := x.Setting("verify verify_ssl ssl verify_certs validate_cert ssl_verify check_hostname verify_mode cert_reqs"); {
	case naming.Among(s.Name, "check_hostname verify_mode") && !s.Call().OK():
		return restoreContext(x, s.Node.First().First())
	case s.Name == "cert_reqs" && strings.Contains(s.Value.Text(), "CERT_NONE") && s.Value.Is(syntax.String, syntax.Attribute) && semantic.Library(x.Callee(s.Call())) == "urllib3":
		x.Replace(s.Value, strings.Replace(s.Value.Text(), "CERT_NONE", "CERT_REQUIRED", 1))
	case s.Value.Kind() != syntax.False || !s.Call().OK() && s.Node.First().Kind() != syntax.Attribute || x.Definition(s.Call().First()) != nil:
		return fix.Advise("the checks follow a setting of the program's own, which is its operator's to change")
	case s.Call().OK() && !rewrite.Spreads(s.Call()) && s.Name != "verify_certs":
		x.Drop(s.Value)
	default:
		x.Replace(s.Value, "True")
	}
	return nil
}

// serverOf gives the host of the first address that a call is given, or "" if the code does not show one.
func serverOf(x *fix.Context, call syntax.Node) string {
	for _, a := range call.Arguments() {
		start, _, _ := strings.Cut(x.ReadText(x.Follow(a.Value), func(before, _ string) bool { return before == "" }).Content, string(rewrite.HoleMark))
		if address, err := url.Parse(start); err == nil && address.Scheme == "https" {
			return address.Hostname()
		}
	}
	return ""
}

const requestMethods = "get post put patch delete head request"

// isChoice reports whether code runs only under a condition, as an operator's switch or a retry does. A function
// that sets up a connection, or a class, is asked for by the code that names it.
func isChoice(x *fix.Context, n syntax.Node, depth int) bool {
	body, isRequest := semantic.Body(n), depth == 0 && n.Kind() == syntax.Call && naming.Among(n.Name(), requestMethods)
	for ; n.OK() && n != body; n = n.Parent() {
		if parent := n.Parent(); parent.Is(syntax.Except, syntax.Conditional, syntax.Case) || parent.Kind() == syntax.If && n != parent.First() && (body.Kind() != syntax.Module || !semantic.InMain(n)) {
			return true
		}
		for earlier := n.Previous(); n == n.Statement() && earlier.OK() && body.Kind() == syntax.Function; earlier = earlier.Previous() {
			if earlier.Is(syntax.If, syntax.Try) && rewrite.First(earlier.Find(syntax.Return)).OK() && (!isRequest || makesCall(earlier, x.Site.Name())) {
				return true
			}
		}
	}
	function := x.Function(body.Child(syntax.Block))
	if function == nil || depth > 1 || body.Kind() != syntax.Function {
		return false
	}
	if session := semantic.Target(x.Value(x.Site.First().First())); depth == 0 && session.OK() {
		isRequest = isRequest || slices.ContainsFunc(x.Readers(session), func(use syntax.Node) bool { return naming.Among(use.Parent().Name(), requestMethods) })
	}
	references := slices.Clone(x.Index.References(function))
	if function.IsMethod() && !isRequest {
		references = append(references, x.Index.References(function.Parent)...)
	}
	for _, r := range references {
		if x.Open(r.Module); !x.Index.IsTest(r.Module.Path) && (!isRequest || naming.SpeaksOf(function.Name, "insecure unverified noverify")) && isChoice(x, r.Node, depth+1) {
			return true
		}
	}
	return false
}

func makesCall(code syntax.Node, name string) bool {
	return slices.ContainsFunc(slices.Collect(code.Find(syntax.Call)), func(call syntax.Node) bool {
		return call.Name() == name && call.Enclosing(syntax.Block) != code.Parent()
	})
}

// restoreContext removes the assignments that weaken a default context.
func restoreContext(x *fix.Context, context syntax.Node) error {
	if x.Callee(x.Value(context)) != "ssl.create_default_context" {
		return fix.Decline("the context has no trusted authorities loaded, so checking would refuse every server")
	}
	var weakening []syntax.Node
	for _, s := range semantic.SettingsIn(context.Statement().Parent()) {
		off := s.Name == "check_hostname" && s.Value.Kind() == syntax.False || s.Name == "verify_mode" && s.Value.Name() != "CERT_REQUIRED"
		if off && s.Node.First().First().Text() == context.Text() && s.Node.Statement().Parent() == context.Statement().Parent() {
			weakening = append(weakening, s.Node.Statement())
		}
	}
	x.Remove(weakening...)
	return nil
}
