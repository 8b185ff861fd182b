package access

import (
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func unrestrictedUpload() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "unrestricted-upload", Title: "Upload of any type", CWE: []int{434}, Severity: audit.Low,
			Doc: "An uploaded file is saved under its sender's name with no check of its type. secure_filename keeps it in the " +
				"folder but keeps its extension too, so a page or script that is served from there runs as part of the site.",
			Advice: "Accept only a list of extensions, and serve uploads as attachments or from another origin.",
		},
		On:    []syntax.Kind{syntax.Call},
		Check: checkUpload,
	}
}

// checkUpload leaves a name that is not even made safe to the path-traversal rule.
func checkUpload(p *rule.Pass, call syntax.Node) {
	if call.Name() != "save" || !rule.Uses(p.Origin(call.First().First()), "files") || !rule.Uses(p.Origin(call.First().First()), "request") {
		return
	}
	const checks = "allowed allow extension extensions ext endswith splitext rsplit suffix mimetype mime type valid validate check magic tempfile tmp"
	function := p.Scan(rule.Region(call))
	if rule.Calls(function, "secure_filename") && !naming.SpeaksOf(strings.Join(rule.NamesIn(function), " "), checks) {
		p.Report(rule.Report{Site: call, Explanation: "The upload keeps whatever extension its sender chose.",
			Doubt: "The folder is not seen to be served to browsers.", NoFix: "the code does not show which types are meant to be accepted"})
	}
}
