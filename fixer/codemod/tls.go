package codemod

import (
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

var privateServer = pattern(`(?i)self.?signed|https://(?:localhost|\[|\d+\.\d+\.\d+\.\d+|[\w.-]+\.(?:local|lan|internal)\b)`)

// verifyCertificates turns certificate checks back on. It is safe unless the code
// shows a server that public authorities do not vouch for, or turns them off only
// when its caller asks.
func verifyCertificates(x *fix) error {
	shown := x.file.nearby(x.site) + x.site.Statement().Text()
	for id := range x.site.Find(syntax.Identifier) {
		shown += x.value(id).Text()
	}
	if privateServer().MatchString(shown) {
		return advise("this server seems to have a private certificate, so checking would cut it off: pass the file of its authority as the trusted one")
	}
	if guard := x.site.Enclosing(syntax.If, syntax.Except); guard.Kind() == syntax.Except || naming.SpeaksOf(guard.First().Text(), "verify insecure ssl tls cert unsafe") {
		return advise("checks are turned off here only on request or after a failure, and this branch would lose its purpose")
	}
	x.describe("Verify TLS certificates", "The connection now checks the server's certificate and name, as the library does by default.",
		"Check that the server's certificate comes from an authority that your machines trust. If it is private, pass that authority's file instead.")
	for name := range x.site.Find(syntax.Attribute, syntax.Identifier) {
		if x.resolve(name) == "ssl._create_unverified_context" && name.Role() != syntax.FieldAttribute {
			if name.Role() == syntax.FieldFunction && len(name.Parent().Arguments()) > 0 {
				return decline("the context is made with arguments that create_default_context does not take")
			}
			x.replace(name, x.useName(name, "ssl", "create_default_context"))
			return nil
		}
	}
	switch s := x.setting("verify verify_ssl ssl verify_certs validate_cert ssl_verify check_hostname verify_mode cert_reqs"); {
	case naming.Among(s.name, "check_hostname verify_mode") && !s.isKeyword():
		return x.restoreContext(s.value.Parent().First().First())
	case s.name == "cert_reqs" && strings.Contains(s.value.Text(), "CERT_NONE") && s.value.Is(syntax.String, syntax.Attribute) &&
		strings.HasPrefix(x.callee(s.value.Enclosing(syntax.Call)), "urllib3."):
		x.replace(s.value, strings.Replace(s.value.Text(), "CERT_NONE", "CERT_REQUIRED", 1))
	case s.value.Kind() == syntax.Identifier && x.value(s.value).Kind() == syntax.False && naming.SpeaksOf(s.value.Text(), "verify"):
		x.replace(x.value(s.value), "True")
	case s.value.Kind() != syntax.False:
		return decline("the setting is not a plain False that the codemod can turn round")
	case s.isKeyword() && !spreads(s.value.Parent().Parent().Parent()) && s.name != "verify_certs":
		x.drop(s.value)
	default:
		x.replace(s.value, "True")
	}
	return nil
}

// restoreContext removes the assignments that weaken a default context.
func (x *fix) restoreContext(context syntax.Node) error {
	if x.callee(x.value(context)) != "ssl.create_default_context" {
		return decline("the context has no trusted authorities loaded, so checking would refuse every server")
	}
	var weakening []syntax.Node
	for _, s := range settingsIn(body(context)) {
		off := s.name == "check_hostname" && s.value.Kind() == syntax.False || s.name == "verify_mode" && !strings.HasSuffix(s.value.Text(), "CERT_REQUIRED")
		if off && s.value.Parent().First().First().Text() == context.Text() {
			weakening = append(weakening, s.value.Statement())
		}
	}
	x.remove(weakening...)
	return nil
}
