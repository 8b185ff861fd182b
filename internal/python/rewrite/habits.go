package rewrite

import (
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// habits is what one pass over a file shows of how its author writes.
type habits struct {
	eol, quote string
	python2    bool
	// mixesQuotes: some string is in the other quotes for no need, so no formatter settles them.
	mixesQuotes bool
	width       int
	units       map[string]string // one level of indentation, by the indentation of the blocks that have it
	usual       string            // the first level that is written with spaces
	taken       map[string]bool   // the names that a new import may not bind
	mentions    map[string]int
	header      []syntax.Node // the imports that open the file
}

func (f *File) habits() *habits {
	if f.known != nil {
		return f.known
	}
	h := &habits{eol: "\n", quote: `"`, width: f.width(), units: map[string]string{}, taken: map[string]bool{}, mentions: mentions(f.Tree()), header: f.header()}
	if 2*strings.Count(f.Src, "\r\n") > strings.Count(f.Src, "\n") {
		h.eol = "\r\n"
	}
	singles := 0
	for n := range f.Root().Find(syntax.String, syntax.Print, syntax.Exec, syntax.Block, syntax.Identifier) {
		switch n.Kind() {
		case syntax.String:
			if !n.Enclosing(syntax.Interpolation).OK() {
				singles += map[string]int{"'": 1, `"`: -1}[n.Literals()[0].Quote]
			}
		case syntax.Block:
			f.noteUnit(h, n)
		case syntax.Identifier:
			h.taken[n.Text()] = h.taken[n.Text()] || f.isOwnName(n)
		default:
			h.python2 = true
		}
	}
	if singles > 0 {
		h.quote = "'"
	}
	for n := range f.Root().Find(syntax.String) {
		h.mixesQuotes = h.mixesQuotes || !n.First().OK() && !n.Enclosing(syntax.Interpolation).OK() && canRequote(n, h.quote)
	}
	f.known = h
	return h
}

func (f *File) noteUnit(h *habits, block syntax.Node) {
	if !f.startsLine(block.First().Span().Start) {
		return
	}
	own := f.Indent(block.First())
	step := strings.TrimPrefix(own, f.Indent(block.Parent()))
	if h.units[own] = step; h.units[""] == "" {
		h.units[""] = step
	}
	if h.usual == "" && step != "\t" {
		h.usual = step
	}
}

// isOwnName reports whether an identifier is a variable, other than an import of the module of that name.
func (f *File) isOwnName(id syntax.Node) bool {
	bindings := f.Bindings(id)
	for _, b := range bindings {
		if b.Kind != index.Imported || b.Import.Target() != id.Text() {
			return true
		}
	}
	return len(bindings) == 0 && f.IsUse(id)
}

// mentions counts each name outside imports, where it is not an attribute or a keyword.
func mentions(tree *syntax.Tree) map[string]int {
	counts := map[string]int{}
	tree.Root().Walk(func(n syntax.Node) bool {
		keyword := n.Role() == syntax.FieldName && n.Parent().Kind() == syntax.KeywordArgument
		if n.Kind() == syntax.Identifier && n.Role() != syntax.FieldAttribute && !keyword {
			counts[n.Text()]++
		}
		return !n.Is(syntax.Import, syntax.ImportFrom)
	})
	return counts
}
