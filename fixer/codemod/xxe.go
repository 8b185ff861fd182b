package codemod

import (
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// ignoreEntities turns off the setting that lets a document read files and URLs.
// It is safe for every document that declares no entities of its own.
func ignoreEntities(x *fix) error {
	x.describe("Stop resolving XML entities", "The parser no longer fetches the files and URLs that a document's entities name. "+
		"Predefined entities and character references work as before.")
	parser := x.site
	if !strings.HasSuffix(parser.Name(), "Parser") && parser.Name() != "iterparse" {
		parser = x.parserOf(x.site)
	}
	for call := range body(x.site).Find(syntax.Call) {
		if feature := call.Argument(0, "name").Text(); call.Name() == "setFeature" && naming.SpeaksOf(feature, "external") && isOn(call.Argument(1, "state")) {
			x.replace(call.Argument(1, "state"), "False")
		}
	}
	switch callee := x.callee(x.site); {
	case len(x.Edits) > 0:
	case strings.HasPrefix(x.callee(parser), "lxml.") && !spreads(parser):
		if setting := parser.Argument(-1, "resolve_entities"); setting.OK() {
			x.replace(setting, "False")
		} else {
			x.pass(parser, "resolve_entities=False")
		}
		if setting := parser.Argument(-1, "no_network"); setting.Kind() == syntax.False {
			x.replace(setting, "True")
		}
	case naming.Among(callee, "lxml.etree.fromstring lxml.etree.parse lxml.etree.XML") && !x.site.Argument(1, "parser").OK():
		x.pass(x.site, "parser="+x.useName(x.site, "lxml.etree", "XMLParser")+"(resolve_entities=False)")
	default:
		return decline("this parser has no setting to change here, and defusedxml would be a new dependency")
	}
	return nil
}

// parserOf returns the call that made the parser which a call is given.
func (x *fix) parserOf(call syntax.Node) syntax.Node {
	if parser := call.Argument(1, "parser"); parser.OK() {
		return x.value(parser)
	}
	return x.value(call.First().First())
}

func isOn(n syntax.Node) bool { return n.Kind() == syntax.True || n.Text() == "1" }
