package injection

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
)

func archiveExtraction() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "archive-extraction", Title: "Unsafe archive extraction", CWE: []int{22}, Severity: audit.High,
			Doc: "A tar archive from a request is extracted without a filter. Its members can have absolute names, \"..\" or" +
				" links, and so overwrite files outside the target folder.",
			Advice: "Pass filter=\"data\" when extracting.",
		},
		Aliases: "202 tarfile extractall",
		Reaches: "an extraction that trusts the names in the archive",
		Flow:    flow.Rule{Narrow: narrowArchive},
	}
}

func narrowArchive(u flow.Use) *flow.Value {
	if filter := u.Argument("filter", "members"); filter != nil && filter.Text() != "fully_trusted" {
		return nil
	}
	if u.Receiver.Attribute("extraction_filter") != nil {
		return nil
	}
	return u.Operand
}
