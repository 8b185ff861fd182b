package crypto

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func tlsVerification() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "tls-verification", Title: "Server identity not checked", CWE: []int{295, 297}, Severity: audit.High,
			Doc: "A client accepts any TLS certificate or SSH host key, so anyone on the network path can read and change " +
				"the traffic. Code that turns the check off only when its user asks is not reported.",
			Advice: "Leave verification on. For a private server, pass the file of its certificate authority or its known host key.",
		},
		Aliases: "323 501 502 503 507 cert ssl tls",
		On:      rule.SettingsAnd(syntax.Call),
		Check:   checkTLS,
	}
}

func checkTLS(p *rule.Pass, n syntax.Node) {
	s := semantic.SettingAt(n)
	r := rule.About(s, "The server's certificate is not checked, so anyone on the network path can pose as it.")
	switch {
	case n.Kind() == syntax.Call && (naming.Among(p.Callee(n), unverifiedContexts) || isBareContext(p, n)):
		r.Site = n
	case n.Kind() == syntax.Call && n.Name() == "set_missing_host_key_policy" && naming.Among(n.Argument(0, "policy").Name(), "AutoAddPolicy WarningPolicy"):
		r = rule.Report{Site: n, Severity: audit.Medium, Explanation: "Any SSH host key is accepted, so anyone on the network path can pose as the server.",
			Doubt: "The program may be meant to connect to hosts that it has not met.",
			NoFix: "refusing unknown hosts would cut off every server whose key is not yet installed"}
	case !turnsOffTLS(p, s):
		return
	}
	choices := "verify verification insecure unsafe cert certs certificate ca cafile validate check"
	if s.Name != "_create_default_https_context" { // which is guarded by a test for what the ssl module has
		choices += " ssl tls"
	}
	if rule.IsAskedFor(n, choices) {
		return
	}
	r.Doubt = cmp.Or(r.Doubt, tlsDoubt(p, r.Site))
	if naming.Among(s.Name, "check_hostname verify_mode") {
		r.Subject = "ssl context"
		p.ReportHabit(cmp.Or(n.Enclosing(syntax.Function), p.Module.Root()), r)
		return
	}
	p.Report(r)
}

const unverifiedContexts = "ssl._create_unverified_context ssl._create_stdlib_context"

// isBareContext knows an SSLContext that goes to a client as it is made. Only one for PROTOCOL_TLS_CLIENT checks by default.
func isBareContext(p *rule.Pass, call syntax.Node) bool {
	if p.Callee(call) != "ssl.SSLContext" || call.Argument(0, "protocol").OK() && !naming.Mentions(call, "protocol") ||
		naming.Mentions(call, "client server") {
		return false
	}
	uses := []syntax.Node{call}
	if variable := semantic.Target(call); variable.OK() {
		uses = p.Module.ScopeOf(variable).Uses(variable.Name())
	}
	return len(uses) > 0 && !slices.ContainsFunc(uses, func(use syntax.Node) bool {
		return use.Parent().Kind() != syntax.KeywordArgument || !naming.Among(use.Parent().Name(), "context ssl ssl_context verify")
	})
}

func turnsOffTLS(p *rule.Pass, s semantic.Setting) bool {
	switch s.Name {
	case "verify":
		owner := p.Owner(s)
		isClient := naming.Among(semantic.Library(owner), "requests httpx niquests boto3 botocore hvac curl_cffi") ||
			naming.Among(s.Call().Name(), "get post put patch delete head options request send") && p.Imports("requests httpx") ||
			s.Node.Kind() == syntax.Assignment && naming.Mentions(s.Node.First(), "session") && p.Imports("requests")
		return isClient && p.IsOff(s.Value)
	case "ssl":
		return (semantic.Library(p.Owner(s)) == "aiohttp" || naming.Among(s.Call().Name(), "get post put patch delete request") && p.Imports("aiohttp")) && p.IsOff(s.Value)
	case "verify_ssl", "verify_certs", "validate_cert", "validate_certs", "ssl_verify", "check_hostname":
		return s.Node.Kind() != syntax.Pair && (s.Call().OK() || s.Node.First().Kind() == syntax.Attribute && s.Node.First().First().Text() != "self") &&
			p.IsOff(s.Value) && !isServerContext(p, s)
	case "verify_mode", "cert_reqs", "ssl_cert_reqs":
		return strings.HasSuffix(strings.Trim(s.Value.Text(), `"'`), "CERT_NONE") && s.Value.Kind() != syntax.Conditional &&
			(s.Call().OK() || s.Node.First().Kind() == syntax.Attribute) && !isServerContext(p, s)
	case "_create_default_https_context":
		return naming.Among(p.Name(s.Value), unverifiedContexts)
	}
	return false
}

// isServerContext knows the server's side, which seldom asks clients for certificates.
func isServerContext(p *rule.Pass, s semantic.Setting) bool {
	const marks = "CLIENT_AUTH PROTOCOL_TLS_SERVER server_side"
	return rule.Uses(s.Site(), marks) || rule.Uses(p.Origin(s.Node.First().First()), marks)
}

func tlsDoubt(p *rule.Pass, site syntax.Node) string {
	around := site.Enclosing(syntax.Function).Name() + " " + site.Enclosing(syntax.Class).Name()
	address := p.Origin(site.Argument(0, "url"))
	switch {
	case naming.SpeaksOf(around, "insecure unverified unsafe ignore sslignore noverify skip disable disabled no"):
		return "The code is named for turning the check off, so it may run only when its user asks."
	case rule.HasText(address, "//localhost") || rule.HasText(address, "//127.0.0.1"):
		return "The server is on the same machine."
	case site.Enclosing(syntax.Except).OK() && naming.Mentions(site.Enclosing(syntax.Except).First(), "sslerror ssl"):
		return "This is a deliberate second try after a failed check."
	case isChosenByCaller(p, site), followsChoice(site):
		return "The function's caller chooses whether the check is off."
	case semantic.SettingAt(site).Name == "check_hostname" && !rule.Uses(rule.Region(site), "CERT_NONE"):
		return "The certificate is still checked, perhaps against a private authority, though not its name."
	case rule.Calls(p.Scan(rule.Region(site)), "getpeercert get_peer_certificate"):
		return "The code reads the certificate itself, and may connect only for that."
	}
	return ""
}

// isChosenByCaller reports whether code runs by the truth of a parameter alone, in a function that is named for the check.
func isChosenByCaller(p *rule.Pass, site syntax.Node) bool {
	test := site.Enclosing(syntax.If).First()
	if test.Kind() == syntax.Not {
		test = test.First()
	}
	function, _ := semantic.Parameter(p.Module, test)
	return function != nil && naming.SpeaksOf(function.Node.Name(), "verify verification cert certificate ssl tls https")
}

// followsChoice reports whether a function around some code has returned before it if the check is wanted.
func followsChoice(site syntax.Node) bool {
	for function := site.Enclosing(syntax.Function); function.OK(); function = function.Enclosing(syntax.Function) {
		for test := range function.Field(syntax.FieldBody).Each() {
			if test.Kind() == syntax.If && test.EndLine() < site.Line() && naming.Mentions(test.First(), "verify verification insecure") &&
				test.Field(syntax.FieldConsequence).Child(syntax.Return).OK() {
				return true
			}
		}
	}
	return false
}
