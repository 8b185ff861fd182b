// Package syntax parses Python into a compact, immutable tree whose offsets
// are those of the file as it is stored. It touches nothing but its input.
package syntax

// #include <stdlib.h>
// #include "flatten.h"
import "C"

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
)

// MaxDepth is how deeply a file may nest.
const MaxDepth = 1000

// Error says why a file has no tree.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("%s at line %d", e.Cause, e.Line) }

// Parse reads a Python 2 or 3 file. The tree keeps src, which must not change.
// It accepts some broken indentation, so success does not prove that the file compiles.
func Parse(src []byte) (*Tree, error) {
	if at := loneReturn(src); at >= 0 {
		return nil, &Error{1 + bytes.Count(src[:at], []byte("\n")), "a line ends in CR alone (save it with LF or CRLF)"}
	}
	text := joinComments(blankWideCharacters(bytes.Clone(src)))
	tree, err := parse(src, text)
	if err != nil {
		if plain := joinComments(respell(blankWideCharacters(bytes.Clone(src)))); !bytes.Equal(plain, text) {
			return parse(src, plain)
		}
	}
	return tree, err
}

// loneReturn finds a CR that Python takes for a line end and the grammar does not, so that a comment would hide the code after it.
func loneReturn(src []byte) int {
	for at := 0; ; {
		next := bytes.IndexByte(src[at:], '\r')
		if at += next + 1; next < 0 || at == len(src) {
			return -1
		} else if src[at] != '\n' && src[at] != '\r' {
			return at - 1
		}
	}
}

// parse builds the tree of src from text, which has the same length.
func parse(src, text []byte) (*Tree, error) {
	result := C.flat_parse(python.Language(), tables(), (*C.char)(unsafe.Pointer(unsafe.SliceData(text))), C.uint32_t(len(text)))
	defer C.free(unsafe.Pointer(result.nodes.items))
	defer C.free(unsafe.Pointer(result.comments.items))
	nodes := records(result.nodes)
	tree := newTree(src, slices.Concat(nodes, splitComments(src, records(result.comments))), len(nodes))
	switch result.status {
	case C.FLAT_INVALID:
		return nil, &Error{tree.Line(int(result.offset)), "syntax error"}
	case C.FLAT_TOO_SLOW:
		return nil, &Error{tree.Line(int(result.offset)), "too slow to parse"}
	case C.FLAT_TOO_DEEP:
		return nil, &Error{tree.Line(int(result.offset)), fmt.Sprintf("nested more than %d deep", MaxDepth)}
	}
	tree.settle()
	return tree, nil
}

// records is a view of C's memory.
func records(list C.flat_list) []record {
	return unsafe.Slice((*record)(unsafe.Pointer(list.items)), list.length)
}

// tables maps the grammar's numbers to ours.
var tables = sync.OnceValue(func() *C.flat_tables {
	C.flat_use_arena()
	language := sitter.NewLanguage(python.Language())
	t := &C.flat_tables{operator_field: C.uint8_t(FieldOperator), max_depth: MaxDepth}
	for id := range uint16(language.NodeKindCount()) {
		t.kinds[id] = kindOf(language.NodeKindForId(id), language.NodeKindIsNamed(id))
	}
	for field, name := range fieldNames {
		t.fields[language.FieldIdForName(name)] = C.uint8_t(field)
	}
	t.fields[language.FieldIdForName("operators")] = C.uint8_t(FieldOperator)
	t.fields[0] = C.uint8_t(NoField)
	return t
})

func kindOf(name string, named bool) C.uint8_t {
	switch name {
	case "comment":
		return C.FLAT_COMMENT
	case "(", ")", "[", "]", "{", "}", ",", ".", ":", "=",
		"string_start", "string_content", "string_end", "line_continuation", "import_prefix":
		return C.FLAT_DROP
	}
	if !named {
		return C.FLAT_TOKEN
	}
	return C.uint8_t(max(slices.Index(kindNames[:], name), int(Other)))
}

// splitComments makes a node of each line of a comment, without its line end.
func splitComments(src []byte, joined []record) []record {
	comments := make([]record, 0, len(joined))
	for _, c := range joined {
		at := c.start
		for line := range bytes.Lines(src[c.start:c.end]) {
			if start := bytes.IndexByte(line, '#'); start >= 0 {
				comments = append(comments, record{start: at + uint32(start), end: at + uint32(len(bytes.TrimRight(line, "\r\n"))), kind: Comment})
			}
			at += uint32(len(line))
		}
	}
	return comments
}
