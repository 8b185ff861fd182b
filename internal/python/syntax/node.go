package syntax

import (
	"iter"
	"slices"

	"sentinel/audit"
)

// Node is a place in a tree. Nodes can be compared and used as map keys. The zero
// Node stands for one that is absent: its methods return zero values, so calls chain.
// Punctuation, keywords and comments are not children of any node.
type Node struct {
	tree *Tree
	id   uint32
}

// OK reports whether the node is present.
func (n Node) OK() bool { return n.tree != nil }

// Tree returns the tree that holds the node.
func (n Node) Tree() *Tree { return n.tree }

// ID tells the node from the others of its tree.
func (n Node) ID() uint32 { return n.id }

func (n Node) record() record {
	if n.tree == nil {
		return record{}
	}
	return n.tree.nodes[n.id]
}

// Kind says what the node is.
func (n Node) Kind() Kind { return n.record().kind }

// Is reports whether the node is of one of the kinds.
func (n Node) Is(kinds ...Kind) bool { return slices.Contains(kinds, n.Kind()) }

// Role gives the field of its parent that the node fills.
func (n Node) Role() Field { return n.record().field }

// Span gives the node's bytes.
func (n Node) Span() audit.Span {
	r := n.record()
	return audit.Span{Start: int(r.start), End: int(r.end)}
}

// Text gives the node's source, in the file's own encoding.
func (n Node) Text() string {
	if n.tree == nil {
		return ""
	}
	r := &n.tree.nodes[n.id]
	return n.tree.text[r.start:r.end]
}

// Line gives the node's first line, from 1.
func (n Node) Line() int {
	if n.tree == nil {
		return 0
	}
	return n.tree.Line(n.Span().Start)
}

// EndLine gives the node's last line.
func (n Node) EndLine() int {
	if n.tree == nil {
		return 0
	}
	return n.tree.Line(max(n.Span().Start, n.Span().End-1))
}

// Parent is absent for the root and for comments.
func (n Node) Parent() Node {
	if n.id == 0 || n.Kind() == Comment {
		return Node{}
	}
	return Node{n.tree, n.record().parent}
}

// First returns the first child.
func (n Node) First() Node {
	if n.record().after <= n.id+1 {
		return Node{}
	}
	return Node{n.tree, n.id + 1}
}

// Next returns the next sibling.
func (n Node) Next() Node {
	r := n.record()
	if n.id == 0 || r.after >= n.tree.nodes[r.parent].after {
		return Node{}
	}
	return Node{n.tree, r.after}
}

// Previous returns the sibling before.
func (n Node) Previous() Node {
	parent := n.Parent()
	if !parent.OK() || parent.id+1 == n.id {
		return Node{}
	}
	previous := Node{n.tree, n.id - 1}
	for previous.Parent() != parent {
		previous = previous.Parent()
	}
	return previous
}

// Each yields the children in order.
func (n Node) Each() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for child := n.First(); child.OK() && yield(child); child = child.Next() { //nolint:revive // the condition does the work
		}
	}
}

// Children lists the children in order.
func (n Node) Children() []Node { return slices.Collect(n.Each()) }

// Field returns the first child that fills a field.
func (n Node) Field(field Field) Node {
	for id, after := n.id+1, n.record().after; id < after; id = n.tree.nodes[id].after {
		if n.tree.nodes[id].field == field {
			return Node{n.tree, id}
		}
	}
	return Node{}
}

// Fields lists the children that fill a field.
func (n Node) Fields(field Field) []Node {
	return slices.DeleteFunc(n.Children(), func(child Node) bool { return child.Role() != field })
}

// Child returns the first child of a kind.
func (n Node) Child(kind Kind) Node {
	child := n.First()
	for child.OK() && child.Kind() != kind {
		child = child.Next()
	}
	return child
}

// Find yields the node and its descendants that are of the kinds, or all of them, in source order.
func (n Node) Find(kinds ...Kind) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for id, after := n.id, n.record().after; id < after; id++ {
			if (len(kinds) == 0 || slices.Contains(kinds, n.tree.nodes[id].kind)) && !yield(Node{n.tree, id}) {
				return
			}
		}
	}
}

// Walk visits the node and its descendants in source order, but for those below
// a node for which visit returns false.
func (n Node) Walk(visit func(Node) bool) {
	for id, after := n.id, n.record().after; id < after; {
		if visit(Node{n.tree, id}) {
			id++
		} else {
			id = n.tree.nodes[id].after
		}
	}
}

// Contains reports whether other is the node or lies below it.
func (n Node) Contains(other Node) bool {
	return n.tree == other.tree && n.id <= other.id && other.id < n.record().after
}

// Enclosing returns the nearest ancestor that is of one of the kinds.
func (n Node) Enclosing(kinds ...Kind) Node {
	n = n.Parent()
	for n.OK() && !n.Is(kinds...) {
		n = n.Parent()
	}
	return n
}

// Statement returns the innermost statement that is or holds the node. Its
// parent is a Block or the Module.
func (n Node) Statement() Node {
	for n.OK() && !n.Parent().Is(Block, Module) {
		n = n.Parent()
	}
	return n
}

// Unparen looks through brackets that only group, and through an annotation's Type node.
func (n Node) Unparen() Node {
	for n.Is(Parenthesized, Type) {
		n = n.First()
	}
	return n
}
