package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// The bytes of text.content that are not characters of the string.
const (
	holeMark   = '\x00' // a value that is put in
	branchMark = '\x01' // the start of another way to build the whole string
	escapeMark = '\x02' // an escape sequence that we do not decode
)

// text is a string as a program builds it, from literals, f-strings, %, format,
// + and variables, laid out flat. A codemod reads content in the string's own
// language, marks changes on the cells, and has rewrite edit the source.
type text struct {
	x       *fix
	content string
	cells   []*cell // one for each byte of content
	roots   []*root
	// overridden lists the cells that a later assignment may replace, within one way to build the string.
	overridden [][]*cell
	// enter says whether a hole is a piece of the string's structure, given the
	// content before it and the literal text that it may hold.
	enter func(before, literal string) bool

	written strings.Builder
	read    map[syntax.Node]bool        // the identifiers that were followed
	open    []string                    // the variables that are being followed
	through map[syntax.Node]syntax.Node // the call by which each function was entered
}

// root is one expression that gives a piece of the string.
type root struct {
	part
	node     syntax.Node
	variable syntax.Node // where it is stored, if it is
}

// cell is one character or hole.
type cell struct {
	char   byte
	source string // as written in its literal
	hole   *hole
	root   *root

	dropped bool
	insert  string // put before it
	doubled bool   // a percent sign that the reader of the string must not take for a placeholder
}

// hole is a value that is put into the string.
type hole struct {
	node   syntax.Node
	format string // as in an f-string: "", "!r", ":d"
	joined bool   // an operand of +, and so a str
	text   string // replaces the node, when set
}

// readText lays out the string that an expression gives.
func (x *fix) readText(n syntax.Node, enter func(before, literal string) bool) *text {
	t := &text{x: x, enter: enter, read: map[syntax.Node]bool{}, through: map[syntax.Node]syntax.Node{}}
	if n.OK() {
		t.visit(source{node: n})
	}
	return t
}

// source is an expression that a hole's value comes from.
type source struct {
	node, variable syntax.Node
	appends        bool // it adds to the sources before it, and does not replace them
}

func (t *text) visit(s source) {
	_, cells := t.parseRoot(s)
	for _, c := range cells {
		if c.hole == nil || !t.follow(c.hole, len(cells) == 1) {
			t.push(c)
		}
	}
}

func (t *text) parseRoot(s source) (*root, []*cell) {
	r := &root{node: s.node, variable: s.variable}
	t.roots = append(t.roots, r)
	var cells []*cell
	r.part, cells = t.parse(s.node, r)
	return r, cells
}

func (t *text) push(c *cell) {
	t.cells = append(t.cells, c)
	t.written.WriteByte(c.char)
	t.content = t.written.String()
}

// current gives the content before an index, within one way to build the string.
func (t *text) current(i int) string {
	return t.content[strings.LastIndexByte(t.content[:i], branchMark)+1 : i]
}

// follow lays out where a hole's value comes from, if that is part of the string's structure.
func (t *text) follow(h *hole, whole bool) bool {
	n := h.node.Unparen()
	if h.format != "" || len(t.open) > maxDepth {
		return false
	}
	sources, before := t.sources(n), t.current(len(t.content))
	literal := t.literalIn(sources, 0)
	if literal == "" || (!whole || before != "") && !t.enter(before, literal) {
		return false
	}
	t.read[n] = true
	again, start := slices.Contains(t.open, n.Text()), len(t.cells)
	t.open = append(t.open, n.Text())
	defer func() { t.open = t.open[:len(t.open)-1] }()
	for i, s := range sources {
		if t.visited(s.node) {
			if !again && !t.x.isConstant(s.node) {
				t.x.fail(decline("%s goes into the string in several places", naming.Label(n)))
			}
			if again {
				continue
			}
		}
		replaces := i > 0 && !s.appends
		if replaces && before == "" {
			t.push(&cell{char: branchMark})
		} else if replaces {
			t.overridden = append(t.overridden, slices.DeleteFunc(slices.Clone(t.cells[start:]), func(c *cell) bool {
				return c.root == nil || exclusive(c.root.node.Statement(), s.node)
			}))
		}
		if i > 0 {
			t.separate(n, replaces && before != "")
		}
		t.visit(s)
	}
	return true
}

// separate lays out what stands between two sources of a value: the string that
// joins them, or a space that keeps two alternatives from reading as one word.
func (t *text) separate(value syntax.Node, alternatives bool) {
	separator, _ := value.First().First().StringValue()
	if alternatives {
		separator = " "
	} else if value.Kind() != syntax.Call {
		return
	}
	for _, char := range []byte(separator) {
		t.push(&cell{char: max(char, escapeMark), root: t.roots[len(t.roots)-1]})
	}
}

func (t *text) visited(n syntax.Node) bool {
	return slices.ContainsFunc(t.roots, func(r *root) bool { return r.node == n })
}

// sources lists the expressions that give a value, or nothing if it is opaque.
func (t *text) sources(n syntax.Node) []source {
	switch n.Kind() {
	case syntax.Identifier:
		return t.assigned(n)
	case syntax.Conditional:
		return []source{{node: n.First()}, {node: n.Children()[2]}}
	case syntax.Call:
		if _, ok := n.First().First().StringValue(); ok && n.Name() == "join" {
			return t.items(n.Argument(0, "").Unparen())
		}
		if t.x.callee(n) == "textwrap.dedent" {
			return []source{{node: n.Argument(0, "")}}
		}
		if n.Name() == "strip" && len(n.Arguments()) == 0 {
			return []source{{node: n.First().First()}}
		}
		return t.returned(n)
	case syntax.Attribute:
		if b := t.x.classConstant(n); b.Value.OK() {
			return []source{{node: b.Value, variable: b.Name}}
		}
	}
	return nil
}

func (t *text) assigned(use syntax.Node) []source {
	var sources []source
	if function, p := t.x.parameter(use); function != nil {
		calls := []syntax.Node{t.through[function.Node]}
		if !calls[0].OK() {
			calls = t.x.calls(function)
		}
		for _, call := range calls {
			if argument := call.Argument(position(function, p), p.Name.Text()); argument.OK() {
				sources = append(sources, source{node: argument})
			}
		}
		return sources
	}
	for _, b := range t.x.reaching(use) {
		if !b.Value.OK() || b.Kind == index.Augmented && b.Name.Parent().Operator() != "+=" {
			return nil
		}
		grows := b.Value.Unparen().Kind() != syntax.Call && first(b.Value.Find(syntax.Identifier)).Text() == use.Text()
		sources = append(sources, source{b.Value, b.Name, b.Kind == index.Augmented || grows})
	}
	return sources
}

// items lists what a list holds, from its display and the calls of its append.
func (t *text) items(list syntax.Node) []source {
	var sources []source
	display := t.x.value(list)
	switch display.Kind() {
	case syntax.Generator, syntax.ListComprehension:
		return []source{{node: display.First()}}
	case syntax.List, syntax.Tuple:
		for item := range display.Each() {
			sources = append(sources, source{item, target(display), true})
		}
	default:
		return nil
	}
	t.read[list] = true
	if variable := target(display); variable.OK() {
		for _, use := range t.x.readers(variable) {
			if call := use.Parent().Parent(); use.Parent().Kind() == syntax.Attribute && use.Span().Start < list.Span().Start {
				if call.Kind() != syntax.Call || call.Name() != "append" {
					return nil
				}
				t.read[use] = true
				sources = append(sources, source{call.Argument(0, ""), variable, true})
			}
		}
	}
	return sources
}

// returned lists what a function of the finding's files returns.
func (t *text) returned(call syntax.Node) []source {
	function := t.x.Index.Definition(t.x.fileOf(call).Module, call.First())
	if function == nil || function.IsClass() || !t.x.mayEdit(function.Module.Path) {
		return nil
	}
	t.x.open(function.Module)
	t.through[function.Node] = call
	var sources []source
	for r := range function.Node.Find(syntax.Return) {
		if body(r) == function.Node && r.First().OK() {
			sources = append(sources, source{node: r.First()})
		}
	}
	return sources
}

// literalIn gives the literal text that sources put into a string.
func (t *text) literalIn(sources []source, depth int) string {
	var literal strings.Builder
	for _, s := range sources {
		scratch := &text{x: t.x, read: map[syntax.Node]bool{}}
		_, cells := scratch.parseRoot(s)
		for _, c := range cells {
			if c.hole == nil {
				literal.WriteByte(c.char)
			} else if depth < maxDepth/4 {
				literal.WriteString(t.literalIn(t.sources(c.hole.node.Unparen()), depth+1))
			}
		}
	}
	return literal.String()
}

// untrusted lists the indexes of the holes in content[from:to] that may carry untrusted data.
func (t *text) untrusted(from, to int) []int {
	var holes []int
	for i := from; i < to; i++ {
		if h := t.cells[i].hole; h != nil && h.format != ":d" && !t.x.trusted(h.node) {
			holes = append(holes, i)
		}
	}
	return holes
}

// isBare reports whether the string has no literal text that a fix could work with.
func (t *text) isBare() bool {
	return strings.Trim(t.content, string([]byte{holeMark, branchMark})) == ""
}
