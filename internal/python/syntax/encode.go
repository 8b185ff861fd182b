package syntax

import "unsafe"

const recordSize = int(unsafe.Sizeof(record{}))

// Encode returns the tree without its source, in a form that only this build can
// read. The caller must not change it.
func (t *Tree) Encode() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(t.nodes))), len(t.nodes)*recordSize)
}

// Decode joins what Encode returned to the source that it was parsed from.
func Decode(src, encoded []byte) *Tree {
	t := newTree(src, make([]record, len(encoded)/recordSize), 0)
	copy(t.Encode(), encoded)
	t.comments = int(t.nodes[0].after)
	return t
}
