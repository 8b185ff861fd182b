package syntax

import (
	"sort"
	"strings"
	"sync"
	"unsafe"

	"sentinel/audit"
)

// record is one node. Nodes are stored in source order, parents first, so a
// node's descendants are the records between it and after.
type record struct {
	start, end, parent, after uint32
	kind                      Kind
	field                     Field
	_                         [2]byte
}

// Tree is a parsed file. It is safe for concurrent use.
type Tree struct {
	text     string
	nodes    []record // the syntax nodes, then the comments
	comments int      // where those begin
	lines    func() []int
}

func newTree(src []byte, nodes []record, comments int) *Tree {
	t := &Tree{text: unsafe.String(unsafe.SliceData(src), len(src)), nodes: nodes, comments: comments}
	t.lines = sync.OnceValue(func() []int {
		starts := []int{0}
		for line := range strings.Lines(t.text) {
			if strings.HasSuffix(line, "\n") {
				starts = append(starts, starts[len(starts)-1]+len(line))
			}
		}
		return starts
	})
	return t
}

// settle makes comments nodes of their own, and ends each block at its last
// statement, where the grammar lets it run on over comments.
func (t *Tree) settle() {
	for i := t.comments; i < len(t.nodes); i++ {
		t.nodes[i].after = uint32(i + 1)
	}
	for i := t.comments - 1; i > 0; i-- {
		r := t.nodes[i]
		parent := &t.nodes[r.parent]
		if r.after == parent.after && r.parent != 0 && (parent.kind == Block || endsInBlock(r.kind)) {
			parent.end = r.end
		}
	}
}

func endsInBlock(kind Kind) bool {
	switch kind {
	case Block, Elif, Else, Except, Finally, Function, Class:
		return true
	}
	return false
}

// Root returns the Module node.
func (t *Tree) Root() Node { return Node{t, 0} }

// Source returns the file's bytes.
func (t *Tree) Source() string { return t.text }

// Comments lists the comments in order, each from its "#" to before its line end.
func (t *Tree) Comments() []Node { return t.CommentsIn(audit.Span{End: len(t.text)}) }

// CommentsIn lists the comments that start within a span.
func (t *Tree) CommentsIn(span audit.Span) []Node {
	var comments []Node
	i := t.comments + sort.Search(len(t.nodes)-t.comments, func(i int) bool { return int(t.nodes[t.comments+i].start) >= span.Start })
	for ; i < len(t.nodes) && int(t.nodes[i].start) < span.End; i++ {
		comments = append(comments, Node{t, uint32(i)})
	}
	return comments
}

// Line gives the line, from 1, that holds a byte.
func (t *Tree) Line(offset int) int { return sort.SearchInts(t.lines(), offset+1) }

// LineSpan gives a line's bytes with its line end. A line past the last is empty.
func (t *Tree) LineSpan(line int) audit.Span {
	starts := t.lines()
	span := audit.Span{Start: len(t.text), End: len(t.text)}
	if line >= 1 && line <= len(starts) {
		span.Start = starts[line-1]
	}
	if line >= 1 && line < len(starts) {
		span.End = starts[line]
	}
	return span
}

// At returns the innermost node that covers a span.
func (t *Tree) At(span audit.Span) Node {
	i := sort.Search(t.comments, func(i int) bool { return int(t.nodes[i].start) > span.Start })
	n := Node{t, uint32(max(i-1, 0))}
	for n.id != 0 && n.Span().End < max(span.End, span.Start+1) {
		n = n.Parent()
	}
	return n
}
