package rewrite

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

// definition is a function that edits call. Like an import, it is the same edit for every fix that needs it.
type definition struct {
	Change
	file *File
	uses []string // the imported names that it reads
}

// Define adds a function, given as lines that are indented with tabs, above the first
// definition of the file that holds a node. uses lists what Use spelled for it.
func (x *Editor) Define(at syntax.Node, name string, lines []string, uses ...string) {
	f := x.FileOf(at)
	var text strings.Builder
	for _, line := range lines {
		code := strings.TrimLeft(line, "\t")
		text.WriteString(strings.Repeat(f.unit(""), len(line)-len(code)) + code + f.habits().eol)
	}
	if existing := f.Symbol(name); existing != nil && strings.TrimSpace(existing.Node.Text()) == strings.TrimSpace(text.String()) && existing.Node.Line() < at.Line() {
		return
	}
	place := f.FirstDefinition()
	if !f.Free(name) || !place.OK() || place.Span().Start > at.Span().Start || !f.startsLine(place.Span().Start) {
		x.Fail(errors.New("the fix needs a function " + name + ", for which the file has no place"))
		return
	}
	for i, use := range uses {
		uses[i], _, _ = strings.Cut(use, ".")
	}
	x.defined = append(x.defined, definition{Insertion(f.aboveComments(place), text.String()+strings.Repeat(f.habits().eol, 2)), f, uses})
}

// IsAnnotated reports whether most of the file's functions declare what they return.
func (f *File) IsAnnotated() bool {
	type key struct{ *File }
	return Once(f.workspace, key{f}, func() bool {
		lead := 0
		for function := range f.Root().Find(syntax.Function) {
			lead += map[bool]int{true: 1, false: -1}[function.Field(syntax.FieldReturnType).OK()]
		}
		return lead > 0
	})
}

// FirstDefinition returns the file's first function or class, or else the first statement below its imports.
func (f *File) FirstDefinition() syntax.Node {
	type key struct{ *File }
	return Once(f.workspace, key{f}, f.firstDefinition)
}

func (f *File) firstDefinition() (place syntax.Node) {
	for s := range f.Root().Each() {
		if s.Is(syntax.Function, syntax.Class, syntax.Decorated) {
			return s
		}
		if !isPreamble(s) && !slices.Contains(f.habits().header, s) {
			place = cmp.Or(place, s)
		}
	}
	return place
}
