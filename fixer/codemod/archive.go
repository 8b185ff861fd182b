package codemod

import (
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
)

// archiveFix extracts tar files through the "data" filter, which refuses
// members that leave the folder, and devices. The argument came with Python 3.12
// and with security releases of 3.8 to 3.11, so a repository that supports older
// ones gets the attribute, which they ignore.
func archiveFix() fix.Codemod { return fix.Codemod{Rule: "archive-extraction", Run: filterArchive} }

func filterArchive(x *fix.Context) error {
	call, archive := x.Site, x.Site.First().First()
	unpacks := x.Callee(call) == "shutil.unpack_archive"
	if unpacks || !naming.Among(call.Name(), "extractall extract") || rewrite.Spreads(call) {
		return fix.Decline("only tarfile's own extraction takes a filter for every archive")
	}
	if naming.SpeaksOf(x.Finding.Facts.Library+" "+x.Finding.Facts.Callee, "zip zipfile") {
		return fix.Decline("zipfile has no filter")
	}
	x.Describe("Filter extracted archives", "The `data` filter refuses members and links that lead out of the folder, and device files. "+
		"It also clears set-user-ID bits and ignores owners.")
	_, declared := x.Manifests().OldestPython(x.File.Path)
	switch filter := call.Argument(-1, "filter"); {
	case filter.OK():
		x.Replace(filter, x.File.Str("data"))
	case x.Supports(x.File, 12):
		x.Pass(call, "filter="+x.File.Str("data"))
		if !declared {
			x.BeforeMerge = []string{"Check that you run Python 3.12 or later, or at least 3.8.17, 3.9.17, 3.10.12 or 3.11.4: earlier releases have no `filter` argument."}
		}
	case archive.Kind() != syntax.Identifier || !rewrite.Unconditional(call):
		return fix.Decline("the archive is not held in a variable on which to set a filter")
	default:
		module := strings.TrimSuffix(x.Use(call, "tarfile", "data_filter"), ".data_filter")
		x.Before(call, archive.Text()+".extraction_filter = getattr("+module+", "+x.File.Str("data_filter")+", None)")
		x.Summary += " Pythons before 3.8.17, 3.9.17, 3.10.12 and 3.11.4 have no filters: there the code runs as it did."
	}
	return nil
}
