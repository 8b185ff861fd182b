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

// IsForgery reports whether a finding is that other sites can forge a request.
func IsForgery(f audit.Finding) bool {
	const crossSiteRequestForgery = 352
	return slices.Index(f.CWE, crossSiteRequestForgery) == 0 // later ones may be a model's
}

// FilesOf lists the files that a fix of a finding may change: those on its
// path, those of the helpers that the functions there call or are decorated with, and the templates that these name.
// A fix for forged requests changes the form or link too, so it has every template that its file names.
func (p *Project) FilesOf(f audit.Finding) []string {
	files, seen := map[string]bool{}, map[*index.Symbol]bool{}
	pages := sync.OnceValue(func() *templates.Set { return templates.NewSet(p.Files, nil) })
	addPages := func(m *index.Module, within syntax.Node) {
		for n := range within.Find(syntax.String) {
			if name, _ := n.StringValue(); templates.IsTemplate(name) {
				files[pages().Find(name, m.Path)] = true
			}
		}
	}
	var visit func(s *index.Symbol, depth int)
	visit = func(s *index.Symbol, depth int) {
		if s == nil || seen[s] || p.Index.IsTest(s.Module.Path) || p.IsGenerated(s.Module.Path) {
			return
		}
		if files[s.Module.Path] = true; depth == helperDepth {
			return
		}
		seen[s] = true
		addPages(s.Module, s.Whole())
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
	if m := p.Index.Module(f.File); m != nil && m.Tree() != nil && IsForgery(f) {
		addPages(m, m.Root())
	}
	delete(files, "")
	return slices.Sorted(maps.Keys(files))
}
