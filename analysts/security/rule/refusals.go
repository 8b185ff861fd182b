package rule

import (
	"cmp"
	"slices"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Checking is how much of the code around a path may be a check. Each level includes those before it.
type Checking uint8

// The levels.
const (
	Lookups     Checking = iota // a look-up or a helper that raises
	Lists                       // a test against a list, or a conversion on one branch
	Inspections                 // any test that calls something with the value, or compares it
)

// Refusal doubts a finding whose path passes code that looks into the value and may stop or replace it. The engine has
// found a way round that code, but real checks are often spread over branches that depend on each other, or rest on
// what a database or a listing holds.
func (a *Application) Refusal(f *audit.Finding, minded Checking) string {
	for _, function := range a.Functions(f) {
		p := a.passage(f, function)
		p.minded = minded
		for n := range function.Node.Find(syntax.If, syntax.Elif, syntax.Assert, syntax.Call, syntax.Assignment, syntax.Except) {
			if n.Line() <= p.last && p.mayStop(n) {
				return "The value is tested in `" + function.Node.Name() + "`, by a check that was not understood."
			}
		}
	}
	return ""
}

func (p passage) mayStop(n syntax.Node) bool {
	switch n.Kind() {
	case syntax.Call:
		return p.isRefusedBy(n)
	case syntax.Except:
		return p.minded == Inspections && p.isTriedBefore(n)
	case syntax.Assignment:
		return p.minded >= Lists && p.isConvertedBy(n)
	}
	return p.minded >= Lists && p.decides(n) && p.inspects(n.First(), 0)
}

// isRefusedBy knows a call beside the path that is given the value and may raise: a look-up of a record, or a helper that does so itself.
func (p passage) isRefusedBy(call syntax.Node) bool {
	isGiven := slices.ContainsFunc(call.Arguments(), func(a syntax.Argument) bool { return slices.Contains(p.carriers, a.Value.Text()) })
	if !isGiven || call.EndLine() >= p.last {
		return false
	}
	if naming.SpeaksOf(call.Name(), "404") || call.Name() == "get_object" || call.Name() == "get" && call.First().First().Name() == "objects" {
		return true
	}
	helper := p.app.Reader.Definition(p.module, call.First())
	if helper == nil || helper.IsClass() || semantic.OnlyTestsSurface(helper.Node) {
		return false
	}
	for stop := range helper.Node.Find(syntax.Raise, syntax.Call) {
		if !slices.Contains(p.functions, helper) && (stop.Kind() == syntax.Raise && !stop.Enclosing(syntax.Except).OK() || stop.Name() == "abort" || naming.SpeaksOf(stop.Name(), "404")) {
			return true
		}
	}
	return false
}

// isTriedBefore knows a handler that replaces the value, after a call that is made with it only to see whether it raises.
func (p passage) isTriedBefore(handler syntax.Node) bool {
	replaces := slices.ContainsFunc(slices.Collect(handler.Find(syntax.Assignment)), func(n syntax.Node) bool { return slices.Contains(p.carriers, n.First().Text()) })
	return replaces && slices.ContainsFunc(handler.Parent().Field(syntax.FieldBody).Children(), func(statement syntax.Node) bool {
		return statement.First().Kind() == syntax.Call && p.holds(statement.First(), maxRemove)
	})
}

// isConvertedBy knows a branch beside the path that replaces the value by something made from it.
func (p passage) isConvertedBy(assignment syntax.Node) bool {
	made := assignment.Field(syntax.FieldRight)
	given := cmp.Or(made.Field(syntax.FieldArguments), made.Field(syntax.FieldSubscript))
	return slices.Contains(p.carriers, assignment.First().Text()) && !slices.Contains(p.lines, assignment.Line()) &&
		assignment.Enclosing(syntax.If, syntax.Function).Kind() == syntax.If && !naming.Among(made.Name(), plainTests+" format") && p.holds(given, maxRemove)
}

// passage is a path's way through one function.
type passage struct {
	app       *Application
	module    *index.Module
	minded    Checking
	carriers  []string        // the variables, entries and attributes that hold the value, as they are written
	functions []*index.Symbol // all that the path goes through
	lines     []int           // of its steps here
	last      int             // the line at which it leaves
}

func (a *Application) passage(f *audit.Finding, function *index.Symbol) passage {
	p, scope := passage{app: a, module: function.Module, functions: a.Functions(f)}, function.Module.Inside(function.Node)
	for _, hop := range f.Path {
		if a.functionAt(hop.File, hop.Line) != function {
			continue
		}
		p.last, p.lines = max(p.last, hop.Line), append(p.lines, hop.Line)
		for n := range function.Node.Find(syntax.Identifier) {
			statement, own := n.Statement(), scope.Own(n.Text())
			isHere := n.Line() == hop.Line || statement.Is(syntax.ExpressionStatement, syntax.Return) && statement.Line() <= hop.Line && hop.Line <= statement.EndLine()
			switch {
			case !isHere || len(own) == 0 || naming.Among(n.Text(), "self cls request") || n.Role() == syntax.FieldAttribute || n.Parent().Kind() == syntax.KeywordArgument && n.Parent().First() == n:
			case !p.module.IsUse(n):
				if own[0].Kind != index.Parameter || own[0].Name != n || slices.ContainsFunc(f.Facts.Sources, func(s audit.Source) bool { return s.Span == n.Span() }) {
					p.carriers = append(p.carriers, n.Text())
				}
			case own[0].Kind == index.Parameter && !a.isBystander(f, function, n) || slices.Contains(p.carriers, n.Text()):
				p.carriers = append(p.carriers, wholeRead(n).Text())
			}
		}
	}
	return p
}

// isBystander reports whether a parameter of the function at which a finding's data enters is not the one that brings it.
func (a *Application) isBystander(f *audit.Finding, function *index.Symbol, parameter syntax.Node) bool {
	if len(f.Facts.Sources) == 0 || a.functionAt(f.Facts.Sources[0].File, f.Facts.Sources[0].Line) != function {
		return false
	}
	read := a.reading(f.Facts.Sources[0])
	return read.OK() && !Uses(read, parameter.Text())
}

// wholeRead widens a variable to the entry or the attribute that is read of it.
func wholeRead(n syntax.Node) syntax.Node {
	for {
		switch parent := n.Parent(); {
		case parent.First() != n:
			return n
		case parent.Kind() == syntax.Subscript && parent.Field(syntax.FieldSubscript).Kind() == syntax.String,
			parent.Kind() == syntax.Attribute && parent.Role() != syntax.FieldFunction:
			n = parent
		case parent.Kind() == syntax.Attribute && parent.Name() == "get":
			n = parent.Parent()
		default:
			return n
		}
	}
}

// decides reports whether a test can keep the value from going on.
func (p passage) decides(test syntax.Node) bool {
	if test.Kind() == syntax.Assert {
		return true
	}
	isWithin := func(n syntax.Node) bool { return n.OK() && n.Line() <= p.last && p.last <= n.EndLine() }
	if operator, negated := semantic.Negation(test.First().Operator()); operator == "in" && !isPart(test.First().First()) {
		// What goes on because it is not yet in a container, as past a cache, has not been checked.
		return negated != isWithin(test.Field(syntax.FieldConsequence))
	}
	if test.Line() < p.last && isWithin(test) {
		return true
	}
	for n := range test.Find(syntax.Raise, syntax.Return, syntax.Continue, syntax.Call, syntax.Assignment) {
		if !n.Is(syntax.Call, syntax.Assignment) || n.Kind() == syntax.Call && n.Name() == "abort" ||
			n.Kind() == syntax.Assignment && slices.Contains(p.carriers, n.First().Text()) {
			return true
		}
	}
	return false
}

// maxRemove bounds how many assignments may stand between the value and a test of it.
const maxRemove = 3

// holds reports whether an expression is the value, or is worked out from it. A name's extension says nothing of the rest.
func (p passage) holds(n syntax.Node, remove int) bool {
	if semantic.IsExtension(n) {
		return false
	}
	for id := range n.Find(syntax.Identifier) {
		if !p.module.IsUse(id) {
			continue
		}
		if slices.Contains(p.carriers, wholeRead(id).Text()) ||
			remove < maxRemove && slices.ContainsFunc(p.definitions(id), func(value syntax.Node) bool { return p.holds(value, remove+1) }) {
			return true
		}
	}
	return false
}

// definitions lists what a local variable may have been assigned, also as one of several targets.
func (p passage) definitions(id syntax.Node) (values []syntax.Node) {
	for _, b := range p.module.ScopeOf(id).Own(id.Text()) {
		if assignment := b.Name.Enclosing(syntax.Assignment, syntax.Walrus); b.Name.Span().Start < id.Span().Start && assignment.OK() {
			values = append(values, semantic.LastChild(assignment))
		}
	}
	return values
}

// isPart knows a character or a slice of a text.
func isPart(n syntax.Node) bool {
	return n.Kind() == syntax.Subscript && n.Field(syntax.FieldSubscript).Kind() != syntax.String
}

// plainTests say whether there is a value and of what type, or are read in full by the engine.
const plainTests = "commonpath is_relative_to len isinstance type str int bool hasattr getattr exists isfile isdir is_file is_dir islink getsize access isabs " +
	"startswith endswith strip lower upper join split splitext dirname basename abspath normpath realpath Path unquote guess_type"

// inspects reports whether a condition looks into the value.
func (p passage) inspects(condition syntax.Node, remove int) bool {
	for n := range condition.Find(syntax.Call, syntax.Comparison, syntax.Attribute, syntax.Identifier) {
		switch n.Kind() {
		case syntax.Call:
			_, hasPattern := p.app.Reader.Text(p.module, n.Argument(0, "pattern"))
			isRead := naming.Among(n.Name(), plainTests) || slices.Contains(p.carriers, n.Text()) || hasPattern && semantic.Library(semantic.Callee(p.module, n)) == "re"
			if p.minded == Inspections && !isRead && p.holds(n.Field(syntax.FieldArguments), remove) {
				if helper := p.app.Reader.Definition(p.module, n.First()); helper == nil || !semantic.OnlyTestsSurface(helper.Node) {
					return true
				}
			}
		case syntax.Comparison:
			left, right := n.First(), n.First().Next().Next()
			operator, _ := semantic.Negation(n.Operator())
			isListed := operator == "in" && p.holds(left, remove) && (isPart(left) || !p.app.Reader.IsFixed(p.module, right))
			isOpen := func(side syntax.Node) bool {
				return semantic.Literal(side) == nil && !naming.Among(side.Name(), plainTests)
			}
			if isListed || p.minded == Inspections && operator == "==" && isOpen(left) && isOpen(right) && p.holds(n, remove) {
				return true
			}
		case syntax.Attribute:
			if naming.Among(n.Name(), "netloc hostname host") && p.holds(n.First(), remove) {
				return true
			}
		default:
			isVerdict := p.module.IsUse(n) && !slices.Contains(p.carriers, n.Text()) && remove < maxRemove && n.Parent().Kind() != syntax.ArgumentList && (n.Parent().Kind() != syntax.Comparison || n.Parent().First() == n)
			if isVerdict && slices.ContainsFunc(p.definitions(n), func(value syntax.Node) bool { return p.inspects(value, remove+1) }) {
				return true
			}
		}
	}
	return false
}
