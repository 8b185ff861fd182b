package codemod

import (
	"slices"

	"sentinel/internal/python/rewrite"
)

// joinDependent joins drafts that meet on a line, those that touch an import statement of which the
// drafts between them might leave a name unused, and those that want different names in one new statement.
func (p *planner) joinDependent(drafts []*draft) []*draft {
	type line struct {
		path   string
		number int
	}
	var all []*rewrite.Draft
	wanted := map[rewrite.NewImport][]string{}
	for _, d := range drafts {
		all = append(all, &d.Draft)
		for statement, names := range d.NewImports() {
			wanted[statement] = slices.Compact(append(wanted[statement], names...))
		}
	}
	endangered, fitting := p.Endangered(all), rewrite.Ledger{}
	return join(drafts, func(d *draft) (keys []any) {
		if !fitting.Add(d.Edits) {
			return nil // it would spoil the draft that it joined
		}
		for _, e := range d.Edits {
			if m := p.Index.Module(e.Path); m != nil {
				keys = append(keys, line{e.Path, m.Tree().Line(e.Start)})
			} else {
				keys = append(keys, e.Path) // the fixes of one template are read together
			}
		}
		for _, i := range endangered {
			if d.Touches(i) {
				keys = append(keys, i.Statement)
			}
		}
		for statement := range d.NewImports() {
			if len(wanted[statement]) > 1 {
				keys = append(keys, statement)
			}
		}
		return keys
	})
}

// join merges the drafts that share a key, each into the earliest.
func join(drafts []*draft, keys func(*draft) []any) (joined []*draft) {
	earlier, holder := make([]int, len(drafts)), map[any]int{}
	earliest := func(i int) int {
		for ; earlier[i] != i; i = earlier[i] {
			earlier[i] = earlier[earlier[i]]
		}
		return i
	}
	for i, d := range drafts {
		earlier[i] = i
		for _, key := range keys(d) {
			if other, held := holder[key]; held {
				a, b := earliest(i), earliest(other)
				earlier[max(a, b)] = min(a, b)
			}
			holder[key] = i
		}
	}
	for i, d := range drafts {
		if first := earliest(i); first == i {
			joined = append(joined, d)
		} else {
			drafts[first].absorb(d)
		}
	}
	return joined
}
