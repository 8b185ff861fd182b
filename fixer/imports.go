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
		module := string(name[1])
		if x.Use(m.Root(), module, "name") == module+".name" && x.Err == nil && x.Settle(&x.Draft) == nil && len(x.Edits) == 1 {
			moved := slices.Concat(edits[:i], x.Edits, edits[i+1:])
			if !audit.Overlap(moved) {
				edits = moved
			}
		}
	}
	return edits
}
