package codemod

import (
	"slices"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// xxeFix turns off the setting that lets a document read files and URLs. That is right where the parser
// can do so and still expand the entities that a document spells out itself: SAX, and lxml from 5.0.
func xxeFix() fix.Codemod { return fix.Codemod{Rule: "xxe", Run: ignoreEntities} }

func ignoreEntities(x *fix.Context) error {
	x.Describe("Stop resolving external XML entities", "The parser no longer fetches the files and URLs that a document's entities name. "+
		"Entities whose text the document holds work as before.")
	parser := x.Site
	if !naming.Among(parser.Name(), "XMLParser ETCompatXMLParser XMLPullParser iterparse") {
		if parser = x.Site.Argument(1, "parser"); !parser.OK() {
			parser = x.Site.First().First()
		}
		parser = x.Value(parser)
	}
	features := slices.DeleteFunc(slices.Clone(x.CallsNamed("setFeature")), func(call syntax.Node) bool {
		return semantic.Body(call) != semantic.Body(x.Site) || !naming.Mentions(call.Argument(0, "name"), "external") || !isOn(call.Argument(1, "state"))
	})
	for _, call := range features {
		x.Replace(call.Argument(1, "state"), "False")
	}
	setting := parser.Argument(-1, "resolve_entities")
	switch {
	case len(features) > 0:
		return nil
	case semantic.Library(x.Callee(parser)) != "lxml" && x.Finding.Facts.Library != "lxml" || rewrite.Spreads(parser):
		return fix.Decline("this parser has no setting to change here, and defusedxml would be a new dependency")
	case x.PinnedBelow("lxml", "5.0") || !setting.OK():
		return fix.Advise("lxml before 5.0 can only turn off all entities, which drops the text of a document's own: upgrade lxml, whose default is then safe")
	case isOn(parser.Argument(-1, "load_dtd")) || isOn(parser.Argument(-1, "dtd_validation")):
		return fix.Advise("the parser loads external DTDs, whose entities honest documents may use")
	}
	x.Replace(setting, x.File.Str("internal"))
	if network := parser.Argument(-1, "no_network"); network.Kind() == syntax.False {
		x.Replace(network, "True")
	}
	x.BeforeMerge = []string{"Check that you run lxml 5.0 or later: earlier releases do not know this value."}
	return nil
}
