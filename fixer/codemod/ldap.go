package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
)

var inFilterValue = pattern(`\([\w\x00-]+[~<>]?=[^()]*$`)

// escapeFilter escapes values in an LDAP search filter with the library's own
// function. It is safe where each stands to the right of a comparison.
func escapeFilter(x *fix) error {
	module := "ldap.filter"
	if strings.HasPrefix(x.finding.Facts.Library, "ldap3") || slices.ContainsFunc(x.file.Imports(), func(i *index.Import) bool { return strings.HasPrefix(i.Module, "ldap3") }) {
		module = "ldap3.utils.conv"
	} else if !strings.HasPrefix(x.site.Name(), "search_") {
		return decline("the code does not show which LDAP library this is")
	}
	t := x.readText(x.operand, func(_, literal string) bool { return strings.Contains(literal, "=") })
	for _, i := range t.untrusted(0, len(t.cells)) {
		value := t.cells[i].hole.node
		if !inFilterValue().MatchString(t.current(i)) {
			return decline("%s is not a value in a search filter", naming.Label(value))
		}
		if x.adds(value, "*") {
			return decline("the program puts a wildcard into %s, which escaping would make a plain star", naming.Label(value))
		}
		t.wrap(i, x.useName(value, module, "escape_filter_chars"))
	}
	t.rewrite()
	x.describe("Escape LDAP filter values", "The value is now escaped, so its brackets and wildcards cannot change the filter.")
	return nil
}
