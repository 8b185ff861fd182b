package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

// joinedPath is a path that is made of a trusted folder and an untrusted rest.
type joinedPath struct {
	node      syntax.Node
	folder    string // an expression
	isPathlib bool
	// inName lists the untrusted values when they continue a file name that trusted text starts.
	inName []syntax.Node
}

// pathSource looks through variables, conversions and a function's only caller to where a path is built.
func (x *fix) pathSource(n syntax.Node) syntax.Node {
	for range maxDepth {
		n = x.value(n)
		if function, p := x.parameter(n); function != nil {
			if calls := x.calls(function); len(calls) == 1 {
				n = calls[0].Argument(position(function, p), p.Name.Text())
				continue
			}
		}
		switch {
		case n.Kind() != syntax.Call:
			return n
		case len(n.Arguments()) == 1 && among(x.callee(n), "builtins.str os.fspath os.path.abspath os.path.realpath os.path.normpath pathlib.Path"):
			n = n.Argument(0, "")
		case among(n.Name(), "resolve absolute") && len(n.Arguments()) == 0:
			n = n.First().First()
		default:
			return n
		}
	}
	return n
}

const noFolder = "the code does not show which folder the path should stay in"

func (x *fix) joinedPath(n syntax.Node) (joinedPath, error) {
	p := joinedPath{node: n}
	var parts []syntax.Node
	switch callee := x.callee(n); {
	case !n.OK():
		return p, decline(noFolder)
	case among(callee, "os.path.join posixpath.join pathlib.Path") && !spreads(n):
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
	rest := slices.IndexFunc(parts, func(part syntax.Node) bool { return !x.trusted(part) && !x.isFolder(part) })
	if rest < 1 {
		return p, decline(noFolder)
	}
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

// isFolder reports whether a value outside the detector's view is named as a folder that the program chooses.
func (x *fix) isFolder(n syntax.Node) bool {
	return body(n) != body(x.site) && speaksOf(n.Text(), "root dir folder base directory") && !speaksOf(n.Text(), "request")
}

// concatenatedPath takes apart a path that is built as a string.
func (x *fix) concatenatedPath(n syntax.Node) (joinedPath, error) {
	p := joinedPath{node: n}
	t := &text{x: x, read: map[syntax.Node]bool{}}
	_, t.cells = t.parseRoot(source{node: n})
	holes := t.untrusted(0, len(t.cells))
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
