package injection

import (
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// joinsCut reports whether a path was joined from a folder and a text whose start was cut off: its leading slashes, or
// the prefix of a URL. The code then expects a path of someone else's choosing, and has left ".." in it.
func joinsCut(u flow.Use) bool {
	return joinsUnchecked(u.Site, func(part syntax.Node) bool { return dropsSlashes(part) || dropsURLPrefix(part) })
}

// writesAsNamed reports whether a library writes or removes a file in a folder under the name that some record gives, as an entry of an index does.
func writesAsNamed(u flow.Use) bool {
	return u.InLibrary && changesFiles(u.Site) && strings.HasSuffix(u.Operand.Text(), "/"+flow.TaintedHole) &&
		!rule.Uses(rule.Region(u.Site), "iterdir scandir glob rglob walk") && joinsUnchecked(u.Site, func(part syntax.Node) bool {
		return part.Kind() != syntax.Call && !naming.Among(part.First().Text(), "self cls") && !naming.SpeaksOf(part.First().Text(), "path file args config settings") &&
			naming.Among(naming.LastWord(naming.Label(part)), "name filename path")
	})
}

// joinsUnchecked reports whether a site's path was joined from a folder and a part that passes a test, by code that does not look for "..".
func joinsUnchecked(site syntax.Node, holds func(part syntax.Node) bool) bool {
	function := rule.Region(site)
	for part := range function.Find(syntax.Call, syntax.Subscript, syntax.Attribute) {
		if isJoinedOn(part) && holds(part) && (site.Contains(part) || rule.Uses(site, part.Enclosing(syntax.Assignment).First().Text())) {
			return !looksForDots(function)
		}
	}
	return false
}

// isJoinedOn reports whether an expression is a later part of a path.
func isJoinedOn(part syntax.Node) bool {
	return part.Role() == syntax.FieldRight && part.Parent().Operator() == "/" || part.Previous().OK() && naming.Among(part.Parent().Parent().Name(), "join joinpath Path")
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
	return namesParent(code) || rule.Uses(code, "pardir commonpath commonprefix relative_to is_relative_to")
}

// namesParent reports whether a string in some code may be there to find ".." in a path.
// An ellipsis is not, and neither is a "../" that is cut out once, which leaves another of "....//".
func namesParent(code syntax.Node) bool {
	for n := range code.Find(syntax.String) {
		text, _ := n.StringValue()
		isCutOut := n.Parent().Parent().Name() == "replace" && naming.Among(text, `../ ..\`) && !n.Enclosing(syntax.While).OK()
		if n.Parent().Kind() != syntax.ExpressionStatement && strings.Contains(strings.ReplaceAll(n.Text(), "...", ""), "..") && !isCutOut {
			return true
		}
	}
	return false
}
