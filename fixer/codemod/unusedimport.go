package codemod

import (
	"slices"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/index"
	"sentinel/internal/python/rewrite"
)

// unusedImportFix removes a name that the detector has shown to be unused, here and
// by other modules. A block that would be left empty gets `pass`, but for an
// `if TYPE_CHECKING:`, which goes too.
func unusedImportFix() fix.Codemod {
	return fix.Codemod{Rule: "unused-import", GroupTitle: "Remove %d unused imports from %d files", Run: removeImport}
}

func removeImport(x *fix.Context) error {
	i := slices.IndexFunc(x.File.Imports(), func(i *index.Import) bool { return rewrite.Overlap(i.Node.Span(), x.Finding.Facts.Site) })
	if i < 0 {
		return fix.Decline("there is no import at this place")
	}
	x.Unused = append(x.Unused, x.File.Imports()[i])
	x.Describe("Remove unused imports", "Nothing in this module uses these names, and no other module imports them from here.")
	return nil
}
