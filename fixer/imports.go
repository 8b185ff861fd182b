package fixer

import (
	"regexp"
	"slices"

	"sentinel/audit"
	"sentinel/internal/python/rewrite"
)

var plainImport = regexp.MustCompile(`^import (\w+)\r?\n$`)

// placeImports moves each `import module` that a model inserts to where a codemod would put it.
// Fixes that need the same import then make the same edit, and can be merged together.
func (p *proposer) placeImports(edits []audit.Edit) []audit.Edit {
	edits = slices.Clone(edits)
	for i, e := range edits {
		m, name := p.Project.Index.Module(e.Path), plainImport.FindSubmatch(e.Text)
		if name == nil || e.Start != e.End || m == nil || m.Err() != nil {
			continue
		}
		x := &rewrite.Editor{Workspace: rewrite.NewWorkspace(p.Project)}
		x.Open(m)
		e.Text = nil
		x.Edits = []audit.Edit{e} // imports are settled only in files that are edited
		if module := string(name[1]); x.Use(m.Root(), module, "name") != module+".name" || x.Err != nil || x.Settle(&x.Draft) != nil {
			continue
		}
		placed := slices.DeleteFunc(x.Edits, func(e audit.Edit) bool { return len(e.Text) == 0 })
		if moved := slices.Concat(edits[:i], placed, edits[i+1:]); len(placed) == 1 && !audit.Overlap(moved) {
			edits = moved
		}
	}
	return edits
}
