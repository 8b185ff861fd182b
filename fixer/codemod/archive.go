package codemod

import (
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// filterArchive extracts tar files through the "data" filter, which refuses
// members that leave the folder, and devices. The argument came with Python 3.12
// and with security releases of 3.8 to 3.11, so a repository that supports older
// ones gets the attribute, which they ignore.
func filterArchive(x *fix) error {
	call, archive := x.site, x.site.First().First()
	unpacks := x.callee(call) == "shutil.unpack_archive"
	if unpacks || !naming.Among(call.Name(), "extractall extract") || spreads(call) {
		return decline("only tarfile's own extraction takes a filter for every archive")
	}
	if strings.Contains(x.finding.Facts.Library+x.finding.Facts.Callee, "zip") {
		return decline("zipfile has no filter")
	}
	x.describe("Filter extracted archives", "The `data` filter refuses members and links that lead out of the folder, and device files. "+
		"It also clears set-user-ID bits and ignores owners.")
	_, declared := x.manifests().OldestPython(x.file.Path)
	switch filter := call.Argument(-1, "filter"); {
	case filter.OK():
		x.replace(filter, x.file.str("data"))
	case x.supports(x.file, 12):
		x.pass(call, "filter="+x.file.str("data"))
		if !declared {
			x.BeforeMerge = []string{"Check that you run Python 3.12 or later, or at least 3.8.17, 3.9.17, 3.10.12 or 3.11.4: earlier releases have no `filter` argument."}
		}
	case archive.Kind() != syntax.Identifier || !unconditional(call):
		return decline("the archive is not held in a variable on which to set a filter")
	default:
		module := strings.TrimSuffix(x.use(call, "tarfile", "data_filter"), ".data_filter")
		x.before(call, archive.Text()+".extraction_filter = getattr("+module+", "+x.file.str("data_filter")+", None)")
		x.Summary += " Pythons before 3.8.17, 3.9.17, 3.10.12 and 3.11.4 have no filters: there the code runs as it did."
	}
	return nil
}
