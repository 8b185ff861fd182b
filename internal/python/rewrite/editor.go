package rewrite

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

// Editor gathers one fix's edits. An edit that cannot be made sets Err, so callers need not check each.
type Editor struct {
	*Workspace
	Draft
	// MayEdit reports whether a file is one that the fix may change.
	MayEdit func(path string) bool
	Err     error // of the first edit that could not be made
}

// Fail records why the fix cannot be made, unless that is known already.
func (x *Editor) Fail(err error) { x.Err = cmp.Or(x.Err, err) }

// Change is new text for a span.
type Change struct {
	audit.Span
	text string
}

// Replacement gives the change that writes a span anew.
func Replacement(s audit.Span, text string) Change { return Change{s, text} }

// Edits turns those changes that change something into edits.
func (f *File) Edits(changes ...Change) []audit.Edit {
	var edits []audit.Edit
	for _, c := range changes {
		if f.Src[c.Start:c.End] != c.text {
			edits = append(edits, audit.Edit{Path: f.Path, Hash: f.Hash, Start: c.Start, End: c.End, Text: []byte(c.text)})
		}
	}
	return edits
}

// Change makes changes to a file.
func (x *Editor) Change(f *File, changes ...Change) {
	x.Edits = append(x.Edits, f.Edits(changes...)...)
}

// Replace rewrites a node. What the old and new text share at either end is not part of the edit.
func (x *Editor) Replace(n syntax.Node, text string) {
	old, s := n.Text(), n.Span()
	if old != text {
		x.Rewritten = append(x.Rewritten, n)
	}
	for len(old) > 1 && text != "" && old[0] == text[0] {
		old, text, s.Start = old[1:], text[1:], s.Start+1
	}
	for len(old) > 1 && text != "" && old[len(old)-1] == text[len(text)-1] {
		old, text, s.End = old[:len(old)-1], text[:len(text)-1], s.End-1
	}
	x.Change(x.FileOf(n), Change{s, text})
}

// Append puts text directly behind a node.
func (x *Editor) Append(n syntax.Node, text string) {
	x.Change(x.FileOf(n), Change{Span(n.Span().End, n.Span().End), text})
}

// Before puts lines before the statement that holds a node. A leading tab stands for one more level.
func (x *Editor) Before(n syntax.Node, lines ...string) {
	f, statement := x.FileOf(n), n.Statement()
	if !f.startsLine(statement.Span().Start) {
		x.Fail(errors.New("the fix needs a line of its own, and this statement shares one"))
	}
	at := f.LineStart(statement.Span().Start)
	x.Change(f, Change{Span(at, at), f.block(statement, lines)})
}

// After puts lines after the statement that holds a node.
func (x *Editor) After(n syntax.Node, lines ...string) {
	f, statement := x.FileOf(n), n.Statement()
	if !f.Alone(statement.Span()) {
		x.Fail(errors.New("the fix needs a line of its own, and this statement shares one"))
	}
	at, text := f.LineEnd(statement.Span().End), f.block(statement, lines)
	if !strings.HasSuffix(f.Src[:at], "\n") {
		text = f.habits().eol + strings.TrimSuffix(text, f.habits().eol)
	}
	x.Change(f, Change{Span(at, at), text})
}

func (f *File) block(beside syntax.Node, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		if rest, deeper := strings.CutPrefix(line, "\t"); deeper {
			line = f.unit(f.Indent(beside)) + rest
		}
		text.WriteString(f.Indent(beside) + line + f.habits().eol)
	}
	return text.String()
}

// Variable returns a name for a new variable at a node: the first wish that
// nothing in the function uses, or the last one with a number.
func (x *Editor) Variable(at syntax.Node, wishes ...string) string {
	return x.newName(at, syntax.Node{}, wishes)
}

// Temporary is Variable for one that is read only next to the node's statement, so that other statements may have one of the same name.
func (x *Editor) Temporary(at syntax.Node, wishes ...string) string {
	return x.newName(at, at.Statement(), wishes)
}

func (x *Editor) newName(at, beside syntax.Node, wishes []string) string {
	scope := x.FileOf(at).ScopeOf(at.Statement())
	for n := 0; ; n++ {
		name := wishes[min(n, len(wishes)-1)]
		if n >= len(wishes) {
			name += strconv.Itoa(n - len(wishes) + 2)
		}
		if owner := x.locals[local{scope, beside, name}]; scope.Owner(name) == nil && len(scope.Uses(name)) == 0 && (!owner.OK() || owner == at) {
			x.locals[local{scope, beside, name}] = at
			return name
		}
	}
}

// Splice gives a node's text with changes made within it.
func Splice(n syntax.Node, changes []Change) string {
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	var out strings.Builder
	src, done := n.Tree().Source(), n.Span().Start
	for _, c := range slices.Compact(changes) {
		out.WriteString(src[done:max(done, c.Start)] + c.text)
		done = c.End
	}
	return out.String() + src[min(done, n.Span().End):n.Span().End]
}

// Standalone gives an expression in a form that can stand on the right of an assignment, with changes made within it.
func Standalone(n syntax.Node, changes ...Change) string {
	if text, ok := OneLine(n, changes...); ok {
		return text
	}
	if n.Line() != n.EndLine() && n.Kind() != syntax.Call {
		return "(" + Splice(n, changes) + ")"
	}
	return Splice(n, changes)
}

// Insertion gives the change that puts text at an offset.
func Insertion(at int, text string) Change { return Change{Span(at, at), text} }
