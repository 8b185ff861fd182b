package project

import (
	"maps"
	"slices"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// helperDepth is how many calls away from a finding's code a fix may reach.
const helperDepth = 2

// FilesOf lists the files that a fix of a finding may change: those on its
// path, and those of the helpers that the functions there call or are decorated with.
func (p *Project) FilesOf(f audit.Finding) []string {
	files, seen := map[string]bool{}, map[*index.Symbol]bool{}
	var visit func(s *index.Symbol, depth int)
	visit = func(s *index.Symbol, depth int) {
		if s == nil || seen[s] || p.Index.IsTest(s.Module.Path) || p.IsGenerated(s.Module.Path) {
			return
		}
		if files[s.Module.Path] = true; depth == helperDepth {
			return
		}
		seen[s] = true
		for n := range s.Whole().Find(syntax.Identifier, syntax.Attribute) {
			if n.Is(syntax.Attribute) || s.Module.IsUse(n) {
				visit(p.Index.Definition(s.Module, n), depth+1)
			}
		}
	}
	for _, hop := range append([]audit.Hop{{File: f.File, Line: f.Line}}, f.Path...) {
		files[hop.File] = true
		if m := p.Index.Module(hop.File); m != nil && m.Tree() != nil {
			visit(m.SymbolAt(m.Tree().LineSpan(hop.Line).End-len("\r\n")), 0)
		}
	}
	return slices.Sorted(maps.Keys(files))
}
