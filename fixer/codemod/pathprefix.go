package codemod

import (
	"slices"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// comparePaths makes a test that one path starts with another compare whole names, so that a
// sibling such as files-private no longer passes for files. That is right where both are absolute and have no "..".
func comparePaths(x *fix.Context) error {
	path, folder := x.Site.First().First(), x.Site.Argument(0, "")
	whole, negated := x.Site, semantic.Outermost(x.Site).Parent().Kind() == syntax.Not
	if negated {
		whole = semantic.Outermost(x.Site).Parent()
	}
	inner, outer := resolvedPath(x, path), resolvedPath(x, folder)
	switch {
	case len(x.Site.Arguments()) != 1 || whole.Parent().Is(syntax.Comparison, syntax.Binary, syntax.Attribute) || !x.Supports(x.File, 5):
		return fix.Decline("no codemod fits this way of writing it")
	case inner.OK() && outer.OK() && x.Supports(x.File, 9) && inner.Is(syntax.Identifier, syntax.Attribute, syntax.Call):
		x.Replace(x.Site, rewrite.Standalone(inner)+".is_relative_to("+rewrite.Standalone(outer)+")")
	case isAbsolute(x, path, 0) && isAbsolute(x, folder, 0):
		root := rewrite.Standalone(folder)
		x.Replace(whole, x.Use(x.Site, "os", "path.commonpath")+"(["+root+", "+rewrite.Standalone(path)+"])"+map[bool]string{true: " != ", false: " == "}[negated]+root)
	default:
		return fix.Decline("the code does not show that both paths are resolved: compare them with is_relative_to or os.path.commonpath once they are")
	}
	x.Describe("Compare whole folder names", "A path in a neighbouring folder whose name only starts the same no longer passes the check. Paths within the folder pass as before.")
	return nil
}

// resolvedPath gives the Path in str(path), if it has been resolved.
func resolvedPath(x *fix.Context, n syntax.Node) syntax.Node {
	if path := n.Argument(0, ""); x.Callee(n) == "builtins.str" && x.Follow(path).Kind() == syntax.Call && x.Follow(path).Name() == "resolve" {
		return path
	}
	return syntax.Node{}
}

// isAbsolute reports whether each value of an expression is the text of an absolute path in its normal form.
func isAbsolute(x *fix.Context, n syntax.Node, depth int) bool {
	switch callee := x.Callee(n); {
	case depth > rewrite.MaxDepth/2:
		return false
	case naming.Among(callee, "os.path.abspath os.path.realpath os.getcwd") || resolvedPath(x, n).OK():
		return true
	case callee == "os.path.normpath":
		return isAbsolute(x, n.Argument(0, ""), depth+1)
	}
	sources := x.Sources(n)
	if value := x.Follow(n); len(sources) == 0 && value != n {
		sources = []syntax.Node{value}
	}
	return len(sources) > 0 && !slices.ContainsFunc(sources, func(source syntax.Node) bool { return !isAbsolute(x, source.Unparen(), depth+1) })
}
