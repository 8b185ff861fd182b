package injection

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func xxe() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "xxe", Title: "XML entity attack", CWE: []int{611, 776}, Severity: audit.High,
			Doc: "XML from a request is read by a parser that expands entities. External entities let the sender read the " +
				"server's files, and nested ones exhaust its memory. The standard library's parsers, which by default " +
				"risk only the second, are reported at medium severity. lxml reads external entities by default before version 5.",
			Advice: "Parse with defusedxml, or with lxml's XMLParser(resolve_entities=False).",
		},
		Watch:   rule.WatchXML,
		Aliases: "313 314 315 316 317 318 319 320 xxe xml defused",
		Reaches: "an XML parser that expands entities",
		Flow:    flow.Rule{Forms: []string{"default", "self"}, Narrow: narrowParser},
		Amend:   rateParser,
	}
}

func narrowParser(u flow.Use) *flow.Value {
	parser := u.Argument("parser", "1")
	switch u.Form {
	case "self":
		parser = u.Receiver
	case "default":
		parser = nil
	}
	if parser != nil && !expandsEntities(parser) {
		return nil
	}
	return u.Operand
}

func expandsEntities(parser *flow.Value) bool {
	if parser.Name() == "lxml.etree.XMLParser" {
		resolve := parser.Setting("resolve_entities")
		return resolve == nil || resolve.Constant() != false && resolve.Constant() != "internal"
	}
	external := parser.Entry("xml.sax.handler.feature_external_ges")
	if external == nil {
		return false
	}
	truth, known := external.Truth()
	return truth || !known
}

// rateParser is sure only of a parser that the code sets up to expand entities.
func rateParser(f *audit.Finding, site syntax.Node) {
	hasOwn := site.Argument(1, "parser").OK() || naming.SpeaksOf(f.Facts.Callee, "parser xmlparser")
	if hasOwn && (f.Facts.Library != "lxml" || rule.Uses(site.Tree().Root(), "resolve_entities")) {
		return
	}
	if f.Lower("This parser is safe by default since lxml 5 and Expat 2.4, and the installed version is not known."); f.Facts.Library == "xml" {
		f.Severity = audit.Medium
	}
}
