package project

import (
	"maps"
	"slices"
	"sync"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
	"sentinel/internal/python/templates"
)

// helperDepth is how many calls away from a finding's code a fix may reach.
const helperDepth = 2

// FilesOf lists the files that a fix of a finding may change: those on its
// path, those of the helpers that the functions there call or are decorated with, and the templates that these name.
func (p *Project) FilesOf(f audit.Finding) []string {
	files, seen := map[string]bool{}, map[*index.Symbol]bool{}
	pages := sync.OnceValue(func() *templates.Set { return templates.NewSet(p.Files, nil) })
	var visit func(s *index.Symbol, depth int)
	visit = func(s *index.Symbol, depth int) {
		if s == nil || seen[s] || p.Index.IsTest(s.Module.Path) || p.IsGenerated(s.Module.Path) {
			return
		}
		if files[s.Module.Path] = true; depth == helperDepth {
			return
		}
		seen[s] = true
		for n := range s.Whole().Find(syntax.String) {
			if name, _ := n.StringValue(); templates.IsTemplate(name) {
				files[pages().Find(name, s.Module.Path)] = true
			}
		}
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
	delete(files, "")
	return slices.Sorted(maps.Keys(files))
}
