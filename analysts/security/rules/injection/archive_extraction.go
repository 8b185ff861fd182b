package injection

import (
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func archiveExtraction() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "archive-extraction", Title: "Unsafe archive extraction", CWE: []int{22}, Severity: audit.High,
			Doc: "A tar archive from a request is extracted without a filter. Its members can have absolute names, \"..\" or" +
				" links, and so overwrite files outside the target folder.",
			Advice: "Pass filter=\"data\" when extracting.",
		},
		Watch:      rule.WatchArchive,
		Aliases:    "202 tarfile extractall",
		Reaches:    "an extraction that trusts the names in the archive",
		Flow:       flow.Rule{Forms: []string{"if-tar"}, Narrow: narrowArchive},
		Evident:    checksNoMember,
		ReadsNames: true, // to tell a tar archive of unknown type from a zip file
	}
}

func narrowArchive(u flow.Use) *flow.Value {
	if filter := u.Argument("filter"); filter != nil && filter.Text() != "fully_trusted" && !isBlindFilter(u.Site) {
		return nil
	}
	if u.Argument("members") != nil && u.Site.Argument(-1, "members").Name() != "getmembers" {
		return nil
	}
	if format := u.Argument("2", "format"); u.Callee == "shutil.unpack_archive" && (format != nil && format.Text() == "zip" || strings.HasSuffix(u.Operand.Text(), ".zip")) {
		return nil // zipfile keeps its members within the folder
	}
	if u.Form == "if-tar" && !naming.Mentions(u.Site.First(), "tar tarball tarfile tgz") &&
		u.Site.Enclosing(syntax.For).Field(syntax.FieldRight).Name() != "getmembers" { // which only a tar archive has
		return nil
	}
	if u.Receiver.Attribute("extraction_filter") != nil {
		return nil
	}
	return u.Operand
}

// isBlindFilter reports whether an extraction's filter is a function of its own module that can refuse no member. It replaces the default one.
func isBlindFilter(call syntax.Node) bool {
	filter := call.Argument(-1, "filter")
	for function := range call.Tree().Root().Find(syntax.Function) {
		if filter.Kind() == syntax.Identifier && function.Name() == filter.Text() {
			return slices.Collect(function.Find(syntax.If, syntax.Conditional, syntax.Raise, syntax.Assert)) == nil && !naming.Mentions(function.Field(syntax.FieldBody), "filter basename")
		}
	}
	return false
}

// checksNoMember reports whether a whole tar archive is extracted by a function that tests none of its members' names.
// Python has warned of that since version 3.12, whoever made the archive.
func checksNoMember(found flow.Flow, site syntax.Node) bool {
	function := rule.Region(site)
	if found.Facts.Callee == "shutil.unpack_archive" { // which takes a tar archive too
		return found.Entry.Kind == flow.Public && isDirect(found) && !naming.Mentions(function, "zip") && !looksForDots(function)
	}
	if found.Facts.Library != "tarfile" && (site.Name() != "extractall" || !rule.Uses(function, "tarfile")) || rule.Uses(function, "data_filter") {
		return false
	}
	maySeeMembers := site.Name() != "extractall" || slices.Collect(function.Find(syntax.For, syntax.ForIn)) != nil || listsMembersBy(function, site.Span().End)
	if maySeeMembers && (rule.Uses(function, "realpath basename") || looksForDots(function)) {
		return false
	}
	for loop := range function.Find(syntax.For, syntax.ForIn) {
		if (loop.Contains(site) && site.Name() != "extractall" || listsMembersBy(function, min(loop.Span().End, site.Span().End)) && loop.Span().Start < site.Span().End) && mayTestNames(loop) {
			return false
		}
	}
	return site.Name() == "extractall" || site.Enclosing(syntax.For).OK()
}

// listsMembersBy reports whether a function has asked for a tar archive's members before some offset.
func listsMembersBy(function syntax.Node, offset int) bool {
	for call := range function.Find(syntax.Call) {
		if naming.Among(call.Name(), "getmembers getnames") && call.Span().Start < offset {
			return true
		}
	}
	return false
}

// mayTestNames reports whether a loop has a condition on more than a member's type, or hands a member to a check.
func mayTestNames(loop syntax.Node) bool {
	if loop.Kind() == syntax.ForIn {
		return true
	}
	for test := range loop.Find(syntax.If, syntax.Elif, syntax.Assert) {
		if !naming.Among(test.First().Name(), "isfile isreg isdir") {
			return true
		}
	}
	return naming.Mentions(loop, "check validate verify safe ensure sanitize")
}
