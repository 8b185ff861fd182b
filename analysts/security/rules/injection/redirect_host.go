package injection

import (
	"slices"

	"sentinel/analysts/security/rule"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// checkJoinedHost finds a function that approves a target by the host of urljoin(site, target). Python
// reads ////elsewhere.example as a path on the site, and browsers as another host.
func checkJoinedHost(p *rule.Pass, test syntax.Node) {
	isJoinedHost := func(side syntax.Node) bool {
		if side.Name() != "netloc" {
			return false
		}
		parsed := p.Origin(side.First())
		return naming.Among(parsed.Name(), "urlparse urlsplit") && p.Origin(parsed.Argument(0, "url")).Name() == "urljoin"
	}
	if test.Statement().Kind() != syntax.Return || !slices.ContainsFunc(test.Children(), isJoinedHost) || !p.Imports(rule.WebFrameworks) {
		return
	}
	if function := p.Scan(rule.Region(test)); !rule.HasText(function, "//") && !rule.Calls(function, "startswith match fullmatch search lstrip") {
		p.Report(rule.Report{
			Site: test, Subject: "netloc", Step: "passes for an address on this site", NoFix: "the check itself must change, or its callers must redirect to the joined address",
			Explanation: "This takes `////elsewhere.example` for a path on this site, and a browser takes it for another host.",
			Doubt:       "It matters only if the target is used as it came, and not as it was joined.",
		})
	}
}
