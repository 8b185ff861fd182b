package codemod

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// draft is a patch whose imports are not settled yet.
type draft struct {
	Patch
	findings  []audit.Finding
	wanted    []wanted        // imports to add
	unused    []*index.Import // imports to remove
	rewritten []rewritten     // the nodes that it writes anew, though its edits are only what differs
	// released counts the uses of each import that the edits remove, less those that they add.
	released map[*index.Import]int
	// dropsComments is set by a fix that removes lines, or turns a comment into code.
	dropsComments bool
}

type rewritten struct {
	path string
	audit.Span
}

// fix is one codemod's work on one finding.
type fix struct {
	*workspace
	draft
	finding       audit.Finding
	file          *file
	site, operand syntax.Node
	onTwin        bool // the site is not the finding's own, so the detector has not spoken of it
	// judgesAlone: the fix covers several findings, and trusts only what the source shows to be fixed.
	judgesAlone bool
	failed      error // the first edit that could not be made
}

// describe sets the words of the patch. The title gains the place.
func (x *fix) describe(title, summary string, beforeMerge ...string) {
	place := path.Base(x.finding.File)
	if x.finding.Symbol != "" && x.finding.Rule != unusedImport {
		place = x.finding.Symbol
	}
	x.Title, x.Summary, x.BeforeMerge = title+" in "+place, summary, beforeMerge
}

func (x *fix) fail(err error) {
	if x.failed == nil {
		x.failed = err
	}
}

// change is new text for a span.
type change struct {
	audit.Span
	text string
}

// edits turns those changes that change something into edits.
func (f *file) edits(changes ...change) []audit.Edit {
	var edits []audit.Edit
	for _, c := range changes {
		if f.src[c.Start:c.End] != c.text {
			edits = append(edits, audit.Edit{Path: f.Path, Hash: f.Hash, Start: c.Start, End: c.End, Text: []byte(c.text)})
		}
	}
	return edits
}

func (x *fix) change(f *file, changes ...change) { x.Edits = append(x.Edits, f.edits(changes...)...) }

// replace rewrites a node. What the old and new text share at either end is not part of the edit.
func (x *fix) replace(n syntax.Node, text string) {
	old, s := n.Text(), n.Span()
	if old != text {
		x.rewritten = append(x.rewritten, rewritten{x.fileOf(n).Path, s})
	}
	for len(old) > 1 && text != "" && old[0] == text[0] {
		old, text, s.Start = old[1:], text[1:], s.Start+1
	}
	for len(old) > 1 && text != "" && old[len(old)-1] == text[len(text)-1] {
		old, text, s.End = old[:len(old)-1], text[:len(text)-1], s.End-1
	}
	x.change(x.fileOf(n), change{s, text})
}

func (x *fix) append(n syntax.Node, text string) {
	x.change(x.fileOf(n), change{span(n.Span().End, n.Span().End), text})
}

// before puts lines before the statement that holds a node. A leading tab stands for one more level.
func (x *fix) before(n syntax.Node, lines ...string) {
	f, statement := x.fileOf(n), n.Statement()
	if !f.startsLine(statement.Span().Start) {
		x.fail(decline("the fix needs a line of its own, and this statement shares one"))
	}
	at := f.lineStart(statement.Span().Start)
	x.change(f, change{span(at, at), f.block(statement, lines)})
}

// after puts lines after the statement that holds a node.
func (x *fix) after(n syntax.Node, lines ...string) {
	f, statement := x.fileOf(n), n.Statement()
	if !f.alone(statement.Span()) {
		x.fail(decline("the fix needs a line of its own, and this statement shares one"))
	}
	at, text := f.lineEnd(statement.Span().End), f.block(statement, lines)
	if !strings.HasSuffix(f.src[:at], "\n") {
		text = f.eol + strings.TrimSuffix(text, f.eol)
	}
	x.change(f, change{span(at, at), text})
}

func (f *file) block(beside syntax.Node, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		if rest, deeper := strings.CutPrefix(line, "\t"); deeper {
			line = f.unit(f.indent(beside)) + rest
		}
		text.WriteString(f.indent(beside) + line + f.eol)
	}
	return text.String()
}

// variable returns a name for a new variable at a node: the first wish that
// nothing in the function uses, or the last one with a number.
func (x *fix) variable(at syntax.Node, wishes ...string) string {
	scope := x.fileOf(at).ScopeOf(at.Statement())
	for n := 0; ; n++ {
		name := wishes[min(n, len(wishes)-1)]
		if n >= len(wishes) {
			name += strconv.Itoa(n - len(wishes) + 2)
		}
		if owner := x.locals[local{scope, name}]; scope.Owner(name) == nil && len(scope.Uses(name)) == 0 && (!owner.OK() || owner == at) {
			x.locals[local{scope, name}] = at
			return name
		}
	}
}

// check refuses a draft that does not parse or that loses a comment, and counts
// what it does to the uses of imports.
func (x *fix) check() error {
	if len(x.Edits) == 0 && len(x.unused) == 0 {
		return decline("no codemod fits this way of writing it")
	}
	var err error
	x.released, err = x.compare(x.Edits, x.dropsComments)
	return err
}

func (w *workspace) compare(edits []audit.Edit, dropsComments bool) (map[*index.Import]int, error) {
	released := map[*index.Import]int{}
	for name, edits := range audit.ByPath(edits) {
		f := w.open(w.Index.Module(name))
		tree, err := f.patched(edits)
		if err != nil {
			return nil, decline("the codemod's result is not valid: %v", err)
		}
		if !dropsComments && len(tree.Comments()) < len(f.Tree().Comments()) {
			return nil, decline("the fix would lose a comment")
		}
		was, is := mentions(f.Tree()), mentions(tree)
		for _, i := range f.Imports() {
			if n := was[i.Bound] - is[i.Bound]; n != 0 {
				released[i] = n
			}
		}
	}
	return released, nil
}

func (f *file) patched(edits []audit.Edit) (*syntax.Tree, error) {
	src, err := audit.Apply([]byte(f.src), edits)
	if err != nil {
		return nil, fmt.Errorf("apply: %w", err)
	}
	return syntax.Parse(src)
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

// splice gives a node's text with changes made within it.
func splice(n syntax.Node, changes []change) string {
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	var out strings.Builder
	src, done := n.Tree().Source(), n.Span().Start
	for _, c := range slices.Compact(changes) {
		out.WriteString(src[done:max(done, c.Start)] + c.text)
		done = c.End
	}
	return out.String() + src[min(done, n.Span().End):n.Span().End]
}
