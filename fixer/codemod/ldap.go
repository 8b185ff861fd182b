package codemod

import (
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

var inFilterValue = fix.Pattern(`\([\w\x00-]+[~<>]?=[^()]*$`)

// ldapFix escapes values in an LDAP search filter with the library's own
// function. That is right where each stands to the right of a comparison.
func ldapFix() fix.Codemod { return fix.Codemod{Rule: "ldap-injection", Run: escapeFilter} }

func escapeFilter(x *fix.Context) error {
	module := "ldap.filter"
	if strings.HasPrefix(x.Finding.Facts.Library, "ldap3") || semantic.Imports(x.File.Module, "ldap3") {
		module = "ldap3.utils.conv"
	} else if !strings.HasPrefix(x.Site.Name(), "search_") {
		return fix.Decline("the code does not show which LDAP library this is")
	}
	t := x.ReadText(x.Operand, func(_, literal string) bool { return strings.Contains(literal, "=") })
	for _, i := range x.Untrusted(t, 0, len(t.Cells)) {
		value := t.Cells[i].Hole.Node
		if !inFilterValue().MatchString(t.Current(i)) {
			return fix.Decline("%s is not a value in a search filter", fix.Label(value))
		}
		if origin := x.OriginOf(value); origin.Adds(`*()\`) || origin.Unknown() != "" {
			return fix.Decline("the program may put a wildcard or escapes into %s, which escaping would make plain text", fix.Label(value))
		}
		t.Wrap(i, x.UseName(value, module, "escape_filter_chars"))
	}
	x.Describe("Escape LDAP filter values", "The value is now escaped, so its brackets and wildcards cannot change the filter.")
	return t.RewriteGuarding(func(use syntax.Node) bool {
		return rewrite.IsShown(use) || rewrite.Receiver(use).Name() == x.Site.Name()
	})
}
