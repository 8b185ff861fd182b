package injection

import (
	"cmp"
	"slices"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/syntax"
)

func ssrf() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "ssrf", Title: "Server-side request forgery", CWE: []int{918}, Severity: audit.High,
			Doc: "Request data decides which host the server connects to, so whoever sends it can reach internal services." +
				" Data that only follows a fixed host in the URL is not reported.",
			Advice: "Check the URL's host against a fixed list, or build the URL from a fixed host and a quoted path.",
		},
		Watch:   rule.WatchFetch,
		Aliases: "310 ssrf urllib urlopen",
		Reaches: "the address of a request that the server makes",
		Flow:    flow.Rule{Context: flow.Address, IfFilled: []string{rule.Stored}, Narrow: narrowHost},
		Doubt:   doubtAddress,
		Once:    true,
	}
}

// narrowHost keeps a URL whose tainted part can choose the host. After a base that
// is not known, a part that follows "/" or "?" is taken to be in the path or query.
func narrowHost(u flow.Use) *flow.Value {
	if flow.FixesHost(u.Operand.Lead()) || u.Operand.IsRecord() && u.Operand.Name() == "" {
		return nil
	}
	return u.Operand
}

func doubtAddress(app *rule.Application, f *audit.Finding) string {
	site := app.Site(f)
	for _, s := range app.Functions(f) {
		for keyword := range s.Node.Find(syntax.KeywordArgument) {
			if naming.Among(keyword.Name(), "transport connector") && app.Reader.Definition(s.Module, keyword.First().Next().First()) != nil {
				return "The client has a transport of the application's own, which may refuse private addresses."
			}
		}
	}
	return cmp.Or(rule.When(rule.From(f, "network"), "The protocol may be meant to name the next host."),
		rule.When(connectsAccount(site.Node, app.Functions(f)), "A credential for that server comes with its address, so users seem meant to name their own."),
		rule.When(site.Name() == "post" && app.OnlyThrough(f, isGuarded), "This seems to call a webhook that a user who is signed in is meant to name."),
		rule.When(app.OnlyThrough(f, needsPermission), "Only a user with a permission can reach this, who may be meant to name servers."),
		rule.When(rule.IsAskedFor(site.Node, "localhost private internal unsafe insecure"), "This runs only when a setting allows such addresses."),
		app.CheckOnPath(f, "ipaddress is_private is_global is_loopback getaddrinfo gethostbyname"), app.Configures(f))
}

// connectsAccount reports whether a request signs in with a parameter of a function that its address comes through.
func connectsAccount(call syntax.Node, through []*index.Symbol) bool {
	isCredential := func(p syntax.Parameter) bool {
		return naming.SpeaksOf(p.Name.Text(), "key apikey token password secret")
	}
	return (call.Argument(-1, "headers").OK() || call.Argument(-1, "auth").OK()) &&
		slices.ContainsFunc(through, func(s *index.Symbol) bool { return slices.ContainsFunc(s.Node.Parameters(), isCredential) })
}

func isOpen(r routes.Route, _ audit.Source) bool { return r.Access() == routes.Open }

func isGuarded(r routes.Route, _ audit.Source) bool { return r.Access() > routes.Open }

func needsPermission(r routes.Route, _ audit.Source) bool { return r.Access() >= routes.Permitted }
