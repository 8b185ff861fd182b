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
	// below has the deeper folders that untrusted values name, where another such value follows. The program may
	// have checked who may use one, as in ROOT/team/project, so the rest must stay within it too.
	below []subfolder
}

// subfolder is an expression, with those that it is made of.
type subfolder struct {
	text  string
	parts []syntax.Node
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
		if err == nil && inner.isPathlib == isPathlib && len(inner.inName) == 0 && areSameAt(x, inner.chosen, n) {
			if slices.ContainsFunc(inner.below, func(s subfolder) bool { return !areSameAt(x, s.parts, n) }) {
				return p, fix.Decline(noFolder)
			}
			inner.node = n
			return inner, inner.descend(x, parts, 0)
		}
	}
	if top, _ := x.Constant(parts[0]); rest < 1 || rest == 1 && top == "/" {
		return p, fix.Decline(noFolder)
	}
	p.chosen, p.folder = parts[:rest], joining(x, n, parts[:rest])
	if within, err := concatenated(x, parts[rest], n); err == nil && rest == len(parts)-1 {
		if p.inName = within.inName; len(p.inName) == 0 && !isPathlib && strings.HasPrefix(x.Callee(n), "os.") {
			p.folder, p.chosen = n.First().Text()+"("+p.folder+", "+within.folder+")", append(slices.Clone(p.chosen), within.chosen...)
		}
	}
	return p, p.descend(x, parts, rest)
}

func areSameAt(x *fix.Context, parts []syntax.Node, at syntax.Node) bool {
	return !slices.ContainsFunc(parts, func(part syntax.Node) bool { return !x.IsSameAt(part, at) })
}

// joining writes the expression that joins only the first parts of a path.
func joining(x *fix.Context, path syntax.Node, parts []syntax.Node) string {
	text := path.Tree().Source()[path.Span().Start:parts[len(parts)-1].Span().End]
	switch {
	case path.Kind() == syntax.Binary && len(parts) > 1:
		return "(" + text + ")"
	case len(parts) == 1 && x.Callee(path) != "pathlib.Path":
		return parts[0].Text()
	case path.Kind() == syntax.Call:
		return text + ")"
	}
	return text
}

// descend notes the folder before each untrusted part that follows the first.
func (p *joinedPath) descend(x *fix.Context, parts []syntax.Node, first int) error {
	for i := first; i < len(parts); i++ {
		if t := x.ReadExpression(parts[i]); len(p.inName) == 0 && i > 0 && len(subfolders(t, untrustedIn(x, t, p.node))) > 0 {
			return fix.Decline("one part of the path holds both an untrusted folder and a name in it, which cannot be checked apart")
		}
		if i > first && carries(x, parts[i], p.node) {
			p.below = append(p.below, subfolder{joining(x, p.node, parts[:i]), parts[:i]})
		}
	}
	return nil
}

// untrustedIn lists the indexes of the holes that may bring untrusted data into a path.
func untrustedIn(x *fix.Context, t *rewrite.Text, path syntax.Node) (holes []int) {
	for i, c := range t.Cells {
		if c.Hole != nil && c.Hole.Node.OK() && carries(x, c.Hole.Node, path) {
			holes = append(holes, i)
		}
	}
	return holes
}

// subfolders gives a text up to each slash that is the last between two untrusted holes.
func subfolders(t *rewrite.Text, holes []int) (all []subfolder) {
	for i := 1; i < len(holes); i++ {
		if slash := strings.LastIndexByte(t.Content[:holes[i]], '/'); slash > holes[i-1] {
			all = append(all, subfolder{t.Expression(t.Cells[:slash]), valuesIn(t.Cells[:slash])})
		}
	}
	return all
}

func valuesIn(cells []*rewrite.Cell) (values []syntax.Node) {
	for _, c := range cells {
		if c.Hole != nil {
			values = append(values, c.Hole.Node)
		}
	}
	return values
}

// concatenated takes apart a string that is a path, or a part of one.
func concatenated(x *fix.Context, n, path syntax.Node) (joinedPath, error) {
	p, t := joinedPath{node: n}, x.ReadExpression(n)
	holes := untrustedIn(x, t, path)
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
	p.chosen, p.below = valuesIn(cells), subfolders(t, holes)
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
