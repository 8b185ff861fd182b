package injection

import (
	"sentinel/analysts/security/rule"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// joinsCut reports whether a path was joined from a folder and a text whose start was cut off: its leading slashes, or
// the prefix of a URL. The code then expects a path of someone else's choosing, and has left ".." in it.
func joinsCut(u flow.Use) bool {
	function := rule.Region(u.Site)
	for cut := range function.Find(syntax.Call, syntax.Subscript) {
		isJoined := cut.Role() == syntax.FieldRight && cut.Parent().Operator() == "/" || cut.Previous().OK() && naming.Among(cut.Parent().Parent().Name(), "join joinpath")
		if isJoined && (dropsSlashes(cut) || dropsURLPrefix(cut)) && (u.Site.Contains(cut) || rule.Uses(u.Site, cut.Enclosing(syntax.Assignment).First().Text())) {
			return !looksForDots(function)
		}
	}
	return false
}

func dropsSlashes(cut syntax.Node) bool {
	slash, _ := cut.Argument(0, "").StringValue()
	return slash == "/" && naming.Among(cut.Name(), "strip lstrip")
}

func dropsURLPrefix(cut syntax.Node) bool {
	whole, slice := cut.First(), cut.Field(syntax.FieldSubscript)
	if cut.Kind() == syntax.Call && cut.Name() == "removeprefix" {
		whole = whole.First()
	} else if text := slice.Text(); slice.Kind() != syntax.Slice || text[len(text)-1] != ':' {
		return false
	}
	return naming.SpeaksOf(whole.Text(), "url uri href vpath request")
}

// looksForDots reports whether code shows any sign of keeping a path within a folder.
func looksForDots(code syntax.Node) bool {
	for attribute := range code.Find(syntax.Attribute) {
		if attribute.Name() == "parents" { // mkdir has a keyword of that name
			return true
		}
	}
	return rule.HasText(code, "..") || rule.Uses(code, "pardir commonpath commonprefix relative_to is_relative_to")
}
