package routes

import (
	"slices"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// maxCalls bounds how many calls deep a check is looked for.
const maxCalls = 4

// demand works out from a function's or class's code whom it lets pass. A refusal that every caller
// meets shows a level. One that depends on more, or lies in something that is called, may only be Unclear.
func (b *builder) demand(s *index.Symbol, depth int) Access {
	if access, known := b.demands[s]; known || depth > maxCalls {
		return access
	}
	b.demands[s] = Open // for a cycle
	code := semantic.Expr{Module: s.Module, Node: s.Node}
	access := strictest(b.dependenciesAt(code.At(s.Node.Field(syntax.FieldParameters)), InBody, depth+1))
	if s.IsClass() {
		access = b.classDemand(s)
	}
	for n := range s.Node.Field(syntax.FieldBody).Find(syntax.If, syntax.Call, syntax.Raise, syntax.Decorator) {
		found := b.demandAt(code.At(n), depth)
		if !isUnconditional(n) {
			found = min(found, Unclear)
		}
		access = max(access, found)
	}
	b.demands[s] = access
	return access
}

func (b *builder) demandAt(e semantic.Expr, depth int) Access {
	switch e.Kind() {
	case syntax.If:
		if refuses(e.Field(syntax.FieldConsequence)) {
			return max(demandOf(e.Module, e.First(), true), Unclear)
		} else if after := e.Next(); refuses(e.Child(syntax.Else).Field(syntax.FieldBody)) || refuses(after) && after.Kind() != syntax.If {
			return max(demandOf(e.Module, e.First(), false), Unclear)
		}
	case syntax.Raise:
		if refuses(e.Node) {
			return Unclear
		}
	case syntax.Decorator:
		if access := b.guardWithin(e.At(e.First()), InBody, depth+1).Access; access > Unclear {
			return access
		}
	default:
		if own := b.Definition(e.Module, e.First()); own != nil && !own.IsClass() {
			return b.demand(own, depth+1)
		} else if access := accessByName(e.Name()); access > Open && naming.SpeaksOf(e.Name(), "required require verify check ensure assert passes") {
			return access
		}
	}
	return Open
}

// classDemand reads a permission class of the REST framework, which answers with a truth value.
func (b *builder) classDemand(class *index.Symbol) (access Access) {
	_, bases := b.Ancestry(class)
	for _, base := range bases {
		access = max(access, min(accessByName(base), SignedIn))
	}
	if method := b.method(class, "has_permission"); method != nil {
		if body := method.Node.Field(syntax.FieldBody); !body.Child(syntax.If).OK() {
			return max(demandOf(method.Module, body.Child(syntax.Return).First(), false), Unclear)
		}
		return Unclear
	}
	return access
}

// isUnconditional reports whether each run of a node's function that gets as far comes to it.
func isUnconditional(n syntax.Node) bool {
	around := n.Enclosing(syntax.Function, syntax.If, syntax.For, syntax.While, syntax.Except, syntax.Match, syntax.Conditional, syntax.Boolean)
	return around.Kind() == syntax.Function || around.Kind() == syntax.If && around.First().Contains(n) && isUnconditional(around)
}

// refuses reports whether a statement, or the end of a block, turns a caller away as unknown or not allowed.
func refuses(code syntax.Node) bool {
	if code.Kind() == syntax.Block {
		code = semantic.LastChild(code)
	}
	if code.Kind() == syntax.If {
		return code.Child(syntax.Else).OK() && refuses(code.Field(syntax.FieldConsequence))
	}
	if !code.Is(syntax.Return, syntax.Raise, syntax.ExpressionStatement) {
		return false
	}
	for number := range code.Find(syntax.Integer) {
		if number.Text() == "401" || number.Text() == "403" {
			return true
		}
	}
	return naming.Mentions(code, "401 403 forbidden httpforbidden unauthorized httpunauthorized unauthorised unauthenticated denied") ||
		code.Kind() == syntax.Raise && naming.Mentions(code, "credentials authenticated authentication authorization permission") ||
		naming.Mentions(code, "redirect httpfound") && naming.Mentions(code, "login signin")
}

// demandOf gives the level that a condition asks for, where callers are refused if it has some truth.
func demandOf(m *index.Module, condition syntax.Node, refusedIf bool) Access {
	switch condition = condition.Unparen(); condition.Kind() {
	case syntax.Not:
		return demandOf(m, condition.Field(syntax.FieldArgument), !refusedIf)
	case syntax.Boolean:
		sides := []Access{demandOf(m, condition.First(), refusedIf), demandOf(m, condition.Field(syntax.FieldRight), refusedIf)}
		if (condition.Operator() == "or") == refusedIf {
			return slices.Max(sides)
		}
		return slices.Min(sides)
	case syntax.Call:
		if condition.Name() == "bool" {
			return demandOf(m, condition.Argument(0, ""), refusedIf)
		}
	case syntax.Comparison:
		if _, negated := semantic.Negation(condition.Operator()); negated != condition.Child(syntax.False).OK() {
			refusedIf = !refusedIf
		}
	}
	mentions := func(words string) bool {
		return naming.Mentions(condition, words) || naming.Mentions(semantic.Origin(m, condition), words)
	}
	switch {
	case mentions(adminWords) && !refusedIf:
		return Admin
	case mentions("perm perms permission permissions role roles can scope scopes owner allowed") && !refusedIf:
		return Permitted
	case mentions("user authenticated anonymous authed logged session token auth authorization credentials key"):
		return SignedIn
	}
	return Unclear
}
