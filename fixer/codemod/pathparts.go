package codemod

import (
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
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
func pathSources(x *fix.Context, n syntax.Node, depth int) (nodes []syntax.Node) {
	n = n.Unparen()
	var sources []syntax.Node
	switch {
	case depth > rewrite.MaxDepth/2 || n.Name() == "join":
	case unconverted(x, n).OK():
		sources = []syntax.Node{unconverted(x, n)}
	default:
		sources = x.Sources(n)
	}
	if len(sources) == 0 {
		return []syntax.Node{n}
	}
	for _, source := range sources {
		nodes = append(nodes, pathSources(x, source, depth+1)...)
	}
	return nodes
}

// unconverted returns the path that a call only spells another way.
func unconverted(x *fix.Context, call syntax.Node) syntax.Node {
	switch arguments := call.Arguments(); {
	case len(arguments) == 1 && naming.Among(x.Callee(call), "builtins.str os.fspath os.path.abspath os.path.realpath os.path.normpath pathlib.Path"):
		return arguments[0].Value.Unparen()
	case call.Kind() == syntax.Call && len(arguments) == 0 && naming.Among(call.Name(), "resolve absolute"):
		return call.First().First().Unparen()
	}
	return syntax.Node{}
}

// carries reports whether a part of a path may hold untrusted data. The detector's word counts if it told the path's parts apart.
func carries(x *fix.Context, part, path syntax.Node) bool {
	told := path.Tree() == x.File.Tree() && slices.ContainsFunc(x.Tainted, func(s audit.Span) bool { return s != path.Span() && path.Contains(path.Tree().At(s)) })
	return !x.IsNumber(part) && !x.IsConstant(part) && (told && x.IsTainted(part) || !told) && (x.OriginOf(part).Open || told && slices.Contains(x.Tainted, part.Span()))
}

// partsOf lists what a call or / joins, and nothing for another expression.
func partsOf(x *fix.Context, n syntax.Node) (parts []syntax.Node, isPathlib bool) {
	switch callee := x.Callee(n); {
	case rewrite.Spreads(n):
	case naming.Among(callee, "os.path.join posixpath.join pathlib.Path"):
		return n.Field(syntax.FieldArguments).Children(), callee == "pathlib.Path"
	case n.Kind() == syntax.Call && n.Name() == "joinpath":
		return append([]syntax.Node{n.First().First()}, n.Field(syntax.FieldArguments).Children()...), true
	case n.Kind() == syntax.Binary && n.Operator() == "/":
		for ; n.Kind() == syntax.Binary && n.Operator() == "/"; n = n.First() {
			parts = slices.Insert(parts, 0, n.Field(syntax.FieldRight))
		}
		return slices.Insert(parts, 0, n), true
	}
	return nil, false
}

const noFolder = "the code does not show which folder the path should stay in"

// joined takes a path apart. A check against a folder that the request has a
// say in would prove nothing, so the folder is only what the program alone chooses.
func joined(x *fix.Context, n syntax.Node, depth int) (joinedPath, error) {
	parts, isPathlib := partsOf(x, n)
	if parts == nil {
		return concatenated(x, n, n)
	}
	p := joinedPath{node: n, isPathlib: isPathlib}
	rest := slices.IndexFunc(parts, func(part syntax.Node) bool { return carries(x, part, n) })
	if rest == 0 && depth < rewrite.MaxDepth/4 { // the first part may be a joined path itself
		inner, err := joined(x, x.Value(parts[0]), depth+1)
		if err == nil && inner.isPathlib == isPathlib && len(inner.inName) == 0 && !slices.ContainsFunc(inner.chosen, func(part syntax.Node) bool { return !x.IsSameAt(part, n) }) {
			inner.node = n
			return inner, nil
		}
	}
	if top, _ := x.Constant(parts[0]); rest < 1 || rest == 1 && top == "/" {
		return p, fix.Decline(noFolder)
	}
	p.chosen = parts[:rest]
	p.folder = n.Tree().Source()[n.Span().Start:parts[rest-1].Span().End]
	switch {
	case n.Kind() == syntax.Binary && rest > 1:
		p.folder = "(" + p.folder + ")"
	case rest == 1 && x.Callee(n) != "pathlib.Path":
		p.folder = parts[0].Text()
	case n.Kind() == syntax.Call:
		p.folder += ")"
	}
	if within, err := concatenated(x, parts[rest], n); err == nil && rest == len(parts)-1 {
		if p.inName = within.inName; len(p.inName) == 0 && !isPathlib && strings.HasPrefix(x.Callee(n), "os.") {
			p.folder, p.chosen = n.First().Text()+"("+p.folder+", "+within.folder+")", append(slices.Clone(p.chosen), within.chosen...)
		}
	}
	return p, nil
}

// concatenated takes apart a string that is a path, or a part of one.
func concatenated(x *fix.Context, n, path syntax.Node) (joinedPath, error) {
	p, t := joinedPath{node: n}, x.ReadExpression(n)
	var holes []int
	for i, c := range t.Cells {
		if c.Hole != nil && c.Hole.Node.OK() && carries(x, c.Hole.Node, path) {
			holes = append(holes, i)
		}
	}
	if len(holes) == 0 || holes[0] == 0 {
		return p, fix.Decline(noFolder)
	}
	cells, start := t.Cells[:holes[0]], t.Content[:holes[0]]
	switch last := cells[len(cells)-1]; {
	case last.Char == '/':
		cells = cells[:len(cells)-1]
	case last.Hole == nil && strings.Trim(start[strings.LastIndexAny(start, "/\x00")+1:], ".") != "":
		for _, i := range holes {
			p.inName = append(p.inName, t.Cells[i].Hole.Node)
		}
		return p, nil
	case last.Hole == nil, !endsInSlash(x, last.Hole.Node) && x.Value(t.Cells[holes[0]].Hole.Node).Name() != "path":
		return p, fix.Decline(noFolder) // the text may start a file's name
	}
	for _, c := range cells {
		if c.Hole != nil {
			p.chosen = append(p.chosen, c.Hole.Node)
		}
	}
	switch {
	case len(cells) == 0:
		return p, fix.Decline(noFolder)
	case len(cells) == 1 && cells[0].Hole != nil:
		p.folder = cells[0].Hole.Node.Text()
	default:
		p.folder = t.Expression(cells)
	}
	return p, nil
}

func endsInSlash(x *fix.Context, n syntax.Node) bool {
	n = x.Follow(n)
	if parts, isPathlib := partsOf(x, n); len(parts) > 0 && !isPathlib {
		last, known := x.Constant(parts[len(parts)-1])
		return known && (last == "" || strings.HasSuffix(last, "/"))
	}
	t := x.ReadExpression(n)
	return len(t.Cells) > 0 && (strings.HasSuffix(t.Content, "/") || t.Cells[len(t.Cells)-1].Hole != nil && naming.Among(x.Resolve(t.Cells[len(t.Cells)-1].Hole.Node), "os.sep os.path.sep"))
}
