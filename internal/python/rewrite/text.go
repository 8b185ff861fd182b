package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// The bytes of text.content that are not characters of the string.
const (
	HoleMark   = '\x00' // a value that is put in
	BranchMark = '\x01' // the start of another way to build the whole string
	EscapeMark = '\x02' // an escape sequence that we do not decode
)

// Text is a string as a program builds it, from literals, f-strings, %, format,
// + and variables, laid out flat. A codemod reads Content in the string's own
// language, marks changes on the cells, and has Rewrite edit the source.
type Text struct {
	Content string
	Cells   []*Cell // one for each byte of Content
	// Overridden lists the cells that a later assignment may replace, within one way to build the string.
	Overridden [][]*Cell
	// Read has the identifiers that were followed, and the calls that were entered.
	Read map[syntax.Node]bool

	x     *Editor
	roots []*Root
	// enter says whether a hole is a piece of the string's structure, given the
	// content before it and the literal text that it may hold.
	enter   func(before, literal string) bool
	written strings.Builder
	open    []string                    // the variables that are being followed
	through map[syntax.Node]syntax.Node // the call by which each function was entered
}

// Root is one expression that gives a piece of the string.
type Root struct {
	part
	Node     syntax.Node
	Variable syntax.Node // where it is stored, if it is
	from, to int         // its cells, with those of the values that were followed
}

// Cell is one character or hole.
type Cell struct {
	Char   byte
	source string // as written in its literal
	Hole   *Hole
	Root   *Root

	Dropped bool
	Insert  string // put before it
	Doubled bool   // a percent sign that the reader of the string must not take for a placeholder
}

// Hole is a value that is put into the string.
type Hole struct {
	Node   syntax.Node
	Format string // as in an f-string: "", "!r", ":d"
	Joined bool   // an operand of +, and so a str
	Text   string // replaces the node, when set
}

// ReadText lays out the string that an expression gives. It follows a value to where it is built if
// the value is the whole string, or if enter says so, given the content before it and the literal text that it may hold.
func (x *Editor) ReadText(n syntax.Node, enter func(before, literal string) bool) *Text {
	t := x.newText()
	if t.enter = enter; n.OK() {
		t.visit(source{Node: n})
	}
	return t
}

// ReadExpression lays out one expression, and follows no value.
func (x *Editor) ReadExpression(n syntax.Node) *Text {
	t := x.newText()
	if !n.OK() {
		return t
	}
	_, cells := t.parseRoot(source{Node: n})
	for _, c := range cells {
		t.push(c)
	}
	return t
}

func (x *Editor) newText() *Text {
	return &Text{x: x, Read: map[syntax.Node]bool{}, through: map[syntax.Node]syntax.Node{}}
}

// Sources lists the expressions that may give a value, one step back: the assignments of a variable, the arguments
// for a parameter, what a helper returns. It is empty for a value that is opaque, or that is built up by +=.
func (x *Editor) Sources(n syntax.Node) (nodes []syntax.Node) {
	for _, s := range x.newText().sources(n) {
		if s.appends && s.Variable.Parent().Kind() != syntax.Assignment {
			return nil
		}
		nodes = append(nodes, s.Node)
	}
	return nodes
}

// source is an expression that a hole's value comes from.
type source struct {
	Node, Variable syntax.Node
	appends        bool // it adds to the sources before it, and does not replace them
}

func (t *Text) visit(s source) {
	r, cells := t.parseRoot(s)
	r.from = len(t.Cells)
	for _, c := range cells {
		if c.Hole == nil || !t.follow(c.Hole, len(cells) == 1) {
			t.push(c)
		}
	}
	r.to = len(t.Cells)
}

func (t *Text) parseRoot(s source) (*Root, []*Cell) {
	r := &Root{Node: s.Node, Variable: s.Variable}
	t.roots = append(t.roots, r)
	var cells []*Cell
	r.part, cells = t.parse(s.Node, r)
	return r, cells
}

func (t *Text) push(c *Cell) {
	t.Cells = append(t.Cells, c)
	t.written.WriteByte(c.Char)
	t.Content = t.written.String()
}

// Current gives the content before an index, within one way to build the string.
func (t *Text) Current(i int) string {
	return t.Content[strings.LastIndexByte(t.Content[:i], BranchMark)+1 : i]
}

// follow lays out where a hole's value comes from, if that is part of the string's structure.
func (t *Text) follow(h *Hole, whole bool) bool {
	n := h.Node.Unparen()
	if h.Format != "" || len(t.open) > MaxDepth {
		return false
	}
	sources, before := t.sources(n), t.Current(len(t.Content))
	literal := t.literalIn(sources, 0)
	if literal == "" || (!whole || before != "") && !t.enter(before, literal) {
		return false
	}
	t.Read[n] = true
	again, start := slices.Contains(t.open, n.Text()), len(t.Cells)
	t.open = append(t.open, n.Text())
	defer func() { t.open = t.open[:len(t.open)-1] }()
	for i, s := range sources {
		if t.Visited(s.Node) {
			if !again && !t.x.IsConstant(s.Node) {
				t.x.Fail(fmt.Errorf("%s goes into the string in several places", naming.Label(n)))
			}
			if again {
				continue
			}
		}
		replaces := i > 0 && !s.appends
		if replaces && before == "" {
			t.push(&Cell{Char: BranchMark})
		} else if replaces {
			t.Overridden = append(t.Overridden, slices.DeleteFunc(slices.Clone(t.Cells[start:]), func(c *Cell) bool {
				return c.Root == nil || semantic.Exclusive(c.Root.Node.Statement(), s.Node)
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
func (t *Text) separate(value syntax.Node, alternatives bool) {
	separator, _ := value.First().First().StringValue()
	if alternatives {
		separator = " "
	} else if value.Kind() != syntax.Call {
		return
	}
	for _, char := range []byte(separator) {
		t.push(&Cell{Char: max(char, EscapeMark), Root: t.roots[len(t.roots)-1]})
	}
}

// Visited reports whether an expression gives a piece of the string.
func (t *Text) Visited(n syntax.Node) bool {
	return slices.ContainsFunc(t.roots, func(r *Root) bool { return r.Node == n })
}

// sources lists the expressions that give a value, or nothing if it is opaque.
func (t *Text) sources(n syntax.Node) []source {
	switch n.Kind() {
	case syntax.Identifier:
		return t.assigned(n)
	case syntax.Conditional:
		return []source{{Node: n.First()}, {Node: n.Children()[2]}}
	case syntax.Call:
		if _, ok := n.First().First().StringValue(); ok && n.Name() == "join" {
			return t.items(n.Argument(0, "").Unparen())
		}
		if callee := t.x.Callee(n); callee == "textwrap.dedent" || callee == "builtins.str" && len(n.Arguments()) == 1 && n.Argument(0, "").Operator() == "%" {
			return []source{{Node: n.Argument(0, "")}}
		}
		if n.Name() == "strip" && len(n.Arguments()) == 0 || n.Name() == "encode" && n.First().Kind() == syntax.Attribute {
			return []source{{Node: n.First().First()}}
		}
		return t.returned(n)
	case syntax.Attribute:
		if value := t.x.classConstant(n); value.OK() {
			return []source{{Node: value, Variable: semantic.Target(value)}}
		}
	}
	return nil
}

func (t *Text) assigned(use syntax.Node) []source {
	var sources []source
	if function, p := t.x.Parameter(use); function != nil {
		calls := []syntax.Node{t.through[function.Node]}
		if !calls[0].OK() {
			calls = slices.DeleteFunc(slices.Clone(t.x.Calls(function)), func(call syntax.Node) bool {
				return !t.x.MayEdit(t.x.FileOf(call).Path) || t.x.Helper(call) != function
			})
		}
		for _, call := range calls {
			if argument := call.Argument(semantic.Position(function, p), p.Name.Text()); argument.OK() {
				sources = append(sources, source{Node: argument})
			}
		}
		return sources
	}
	for _, b := range t.x.Reaching(use) {
		if !b.Value.OK() || b.Kind == index.Augmented && b.Name.Parent().Operator() != "+=" {
			return nil
		}
		grows := b.Value.Unparen().Kind() != syntax.Call && First(b.Value.Find(syntax.Identifier)).Text() == use.Text()
		sources = append(sources, source{b.Value, b.Name, b.Kind == index.Augmented || grows})
	}
	return sources
}

// items lists what a list holds, from its display and the calls of its append.
func (t *Text) items(list syntax.Node) []source {
	var sources []source
	display := t.x.Value(list)
	switch display.Kind() {
	case syntax.Generator, syntax.ListComprehension:
		return []source{{Node: display.First()}}
	case syntax.List, syntax.Tuple:
		for item := range display.Each() {
			sources = append(sources, source{item, semantic.Target(display), true})
		}
	default:
		return nil
	}
	t.Read[list] = true
	if variable := semantic.Target(display); variable.OK() {
		for _, use := range t.x.Readers(variable) {
			if call := use.Parent().Parent(); use.Parent().Kind() == syntax.Attribute && use.Span().Start < list.Span().Start {
				if call.Kind() != syntax.Call || call.Name() != "append" {
					return nil
				}
				t.Read[use] = true
				sources = append(sources, source{call.Argument(0, ""), variable, true})
			}
		}
	}
	return sources
}

// returned lists what a function of the finding's files returns.
func (t *Text) returned(call syntax.Node) []source {
	function := t.x.Helper(call)
	if function == nil || !t.x.MayEdit(function.Module.Path) {
		return nil
	}
	t.through[function.Node] = call
	var sources []source
	for r := range function.Node.Find(syntax.Return) {
		if semantic.Body(r) == function.Node && r.First().OK() {
			sources = append(sources, source{Node: r.First()})
		}
	}
	return sources
}

// literalIn gives the literal text that sources put into a string.
func (t *Text) literalIn(sources []source, depth int) string {
	var literal strings.Builder
	for _, s := range sources {
		_, cells := t.x.newText().parseRoot(s)
		for _, c := range cells {
			if c.Hole == nil {
				literal.WriteByte(c.Char)
			} else if depth < MaxDepth/4 {
				literal.WriteString(t.literalIn(t.sources(c.Hole.Node.Unparen()), depth+1))
			}
		}
	}
	return literal.String()
}

// IsBare reports whether the string has no literal text that a fix could work with.
func (t *Text) IsBare() bool {
	return strings.Trim(t.Content, string([]byte{HoleMark, BranchMark})) == ""
}

// classConstant returns the value in a class's body that self.NAME reads, if the repository names that attribute nowhere else.
func (w *Workspace) classConstant(n syntax.Node) syntax.Node {
	if n.Kind() != syntax.Attribute || !n.Enclosing(syntax.Class).OK() {
		return syntax.Node{}
	}
	value := w.Follow(n)
	if semantic.Body(value) != n.Enclosing(syntax.Class) || semantic.Target(value).Text() != n.Name() {
		return syntax.Node{}
	}
	type key struct{}
	named := Once(w, key{}, func() map[string]int {
		counts := map[string]int{}
		for f := range w.Application() {
			for id := range f.Root().Find(syntax.Identifier) {
				counts[id.Text()]++
			}
		}
		return counts
	})
	if named[n.Name()] != 2 {
		return syntax.Node{}
	}
	return value
}
