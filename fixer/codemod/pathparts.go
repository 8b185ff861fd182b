package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// joinedPath is a path that is made of a trusted folder and an untrusted rest.
type joinedPath struct {
	node      syntax.Node
	folder    string // an expression
	isPathlib bool
	chosen    []syntax.Node // the expressions that the folder is made of
	// inName lists the untrusted values when they continue a file name that trusted text starts.
	inName []syntax.Node
}

// pathSources looks through variables, conversions, callers and helpers to where a path is built.
func (x *fix) pathSources(n syntax.Node, depth int) []syntax.Node {
	n = n.Unparen()
	t := &text{x: x, read: map[syntax.Node]bool{}, through: map[syntax.Node]syntax.Node{}}
	var sources []source
	switch {
	case depth > maxDepth/2 || n.Name() == "join":
	case x.unconverted(n).OK():
		sources = []source{{node: x.unconverted(n)}}
	default:
		sources = t.sources(n)
	}
	if len(sources) == 0 || slices.ContainsFunc(sources, func(s source) bool { return s.appends && s.variable.Parent().Kind() != syntax.Assignment }) {
		return []syntax.Node{n}
	}
	var nodes []syntax.Node
	for _, s := range sources {
		nodes = append(nodes, x.pathSources(s.node, depth+1)...)
	}
	return nodes
}

// unconverted returns the path that a call only spells another way.
func (x *fix) unconverted(call syntax.Node) syntax.Node {
	switch arguments := call.Arguments(); {
	case len(arguments) == 1 && naming.Among(x.callee(call), "builtins.str os.fspath os.path.abspath os.path.realpath os.path.normpath pathlib.Path"):
		return arguments[0].Value.Unparen()
	case call.Kind() == syntax.Call && len(arguments) == 0 && naming.Among(call.Name(), "resolve absolute"):
		return call.First().First().Unparen()
	}
	return syntax.Node{}
}

// differsEachTime reports whether an expression calls for a new folder, a random name or the time.
func (x *fix) differsEachTime(n syntax.Node, depth int) bool {
	for call := range n.Find(syntax.Call) {
		module, _, _ := strings.Cut(x.callee(call), ".")
		if naming.Among(module, "uuid secrets random time datetime") || naming.Among(call.Name(), "mkdtemp mktemp urandom now") {
			return true
		}
		if helper := x.Index.Definition(x.fileOf(call).Module, call.First()); helper != nil && depth < maxDepth/4 {
			if x.open(helper.Module); x.differsEachTime(helper.Node, depth+1) {
				return true
			}
		}
	}
	return false
}

const noFolder = "the code does not show which folder the path should stay in"

// joinedPath takes a path apart. A check against a folder that the request has a
// say in would prove nothing, so the folder is only what the program alone chooses.
func (x *fix) joinedPath(n syntax.Node) (joinedPath, error) {
	p := joinedPath{node: n}
	var parts []syntax.Node
	switch callee := x.callee(n); {
	case !n.OK():
		return p, decline(noFolder)
	case naming.Among(callee, "os.path.join posixpath.join pathlib.Path") && !spreads(n):
		parts, p.isPathlib = n.Field(syntax.FieldArguments).Children(), callee == "pathlib.Path"
	case n.Kind() == syntax.Call && n.Name() == "joinpath" && !spreads(n):
		parts, p.isPathlib = append([]syntax.Node{n.First().First()}, n.Field(syntax.FieldArguments).Children()...), true
	case n.Kind() == syntax.Binary && n.Operator() == "/":
		for p.isPathlib = true; n.Kind() == syntax.Binary && n.Operator() == "/"; n = n.First() {
			parts = slices.Insert(parts, 0, n.Field(syntax.FieldRight))
		}
		parts = slices.Insert(parts, 0, n)
	default:
		return x.concatenatedPath(n)
	}
	rest := slices.IndexFunc(parts, func(part syntax.Node) bool { return !x.isNumber(part) && !x.isChosen(part, 0) })
	if rest < 1 {
		return p, decline(noFolder)
	}
	p.chosen = parts[:rest]
	p.folder = n.Tree().Source()[p.node.Span().Start:parts[rest-1].Span().End]
	switch {
	case p.node.Kind() == syntax.Binary && rest > 1:
		p.folder = "(" + p.folder + ")"
	case rest == 1 && x.callee(p.node) != "pathlib.Path":
		p.folder = parts[0].Text()
	case p.node.Kind() == syntax.Call:
		p.folder += ")"
	}
	if within, err := x.concatenatedPath(parts[rest]); err == nil && len(within.inName) > 0 && rest == len(parts)-1 {
		p.inName = within.inName
	}
	return p, nil
}

// concatenatedPath takes apart a path that is built as a string.
func (x *fix) concatenatedPath(n syntax.Node) (joinedPath, error) {
	p := joinedPath{node: n}
	t := &text{x: x, read: map[syntax.Node]bool{}}
	_, t.cells = t.parseRoot(source{node: n})
	var holes []int
	for i, c := range t.cells {
		if c.hole != nil && !x.isNumber(c.hole.node) && !x.isChosen(c.hole.node, 0) {
			holes = append(holes, i)
		}
	}
	if len(holes) == 0 || holes[0] == 0 {
		return p, decline(noFolder)
	}
	cells := t.cells[:holes[0]]
	last := cells[len(cells)-1]
	if last.hole == nil && last.char != '/' {
		for _, i := range holes {
			p.inName = append(p.inName, t.cells[i].hole.node)
		}
		return p, nil
	}
	if last.hole == nil {
		cells = cells[:len(cells)-1]
	} else if folder, known := x.value(last.hole.node).StringValue(); known && !strings.HasSuffix(folder, "/") && x.value(t.cells[holes[0]].hole.node).Name() != "path" {
		return p, decline(noFolder)
	}
	for _, c := range cells {
		if c.hole != nil {
			p.chosen = append(p.chosen, c.hole.node)
		}
	}
	switch {
	case len(cells) == 0:
		return p, decline(noFolder)
	case len(cells) == 1 && cells[0].hole != nil:
		p.folder = cells[0].hole.node.Text()
	default:
		p.folder = t.expression(cells)
	}
	return p, nil
}
