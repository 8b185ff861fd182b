package flow

import (
	"iter"
	"slices"
	"strings"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// function is what a function's own text says of it.
type function struct {
	place
	scope      *index.Scope
	parameters []syntax.Parameter
	free       []string // the variables of enclosing functions that it uses
	class      place    // for a method
	binding    methodKind
	gives      bool     // it returns or yields a value
	raises     bool     // it ends by raising
	changes    []string // the parameters, but self, that it stores into
	refuses    bool     // it is nothing but tests that raise
	isShallow  bool     // as in semantic.OnlyTestsSurface
	nests      bool
	abstract   bool // it does nothing but raise or pass
	isTask     bool // Celery passes the task itself as its first argument
	suspect    bool // a rule wants its parameters followed

	coarse table[coarseShape, binding]
}

func (e *Engine) function(at place) *function {
	return e.modules[at.module.Place].functions.get(at.node.ID(), func() *function {
		fn := &function{place: at, scope: at.module.Inside(at.node), parameters: at.node.Parameters(), gives: at.node.Kind() == syntax.Lambda}
		if around := fn.scope.Parent.Node; around.Kind() == syntax.Class {
			fn.class, fn.binding = place{at.module, around}, bindingOf(at.node)
		}
		fn.isTask = decoratorAmong(at.node, "task shared_task").Argument(-1, "bind").Kind() == syntax.True
		body := at.node.Field(syntax.FieldBody)
		for n := range body.Find(syntax.Return, syntax.Yield, syntax.Function, syntax.Lambda) {
			fn.nests = fn.nests || n.Is(syntax.Function, syntax.Lambda)
			fn.gives = fn.gives || n.Is(syntax.Return, syntax.Yield) && n.First().OK()
		}
		for last := range body.Each() {
			fn.raises = last.Kind() == syntax.Raise || last.First().Name() == "abort"
			fn.abstract = !fn.gives && (last.Is(syntax.Raise, syntax.Pass) || last.First().Is(syntax.Ellipsis, syntax.String))
		}
		fn.refuses, fn.isShallow = onlyRefuses(body), semantic.OnlyTestsSurface(at.node)
		fn.changes = changedParameters(fn)
		fn.free = freeNames(fn)
		words := wording(body)
		fn.suspect = slices.ContainsFunc(e.model.rules, func(r Rule) bool {
			return r.Suspect != nil && r.Suspect(words)
		})
		return fn
	})
}

// methodKind says what a method gets as its first argument, and whether reading it calls it.
type methodKind uint8

const (
	plainMethod methodKind = iota
	staticMethod
	classMethod
	propertyGetter
	propertySetter
)

func bindingOf(method syntax.Node) methodKind {
	for _, decorator := range method.Decorators() {
		switch name := decorator.Name(); {
		case name == "staticmethod":
			return staticMethod
		case name == "classmethod":
			return classMethod
		case strings.HasSuffix(name, "property"):
			return propertyGetter
		case name == "setter":
			return propertySetter
		}
	}
	return plainMethod
}

// wording gives the strings of some code, the names that it calls and the flags that it sets, however it is laid out.
func wording(code syntax.Node) string {
	var text strings.Builder
	for n := range code.Find(syntax.String, syntax.Call, syntax.True) {
		switch {
		case n.Kind() == syntax.Call:
			text.WriteString(n.First().First().Name())
			text.WriteByte('.')
			text.WriteString(n.Name())
			text.WriteByte('(')
		case n.Parent().Kind() == syntax.KeywordArgument && n.Kind() == syntax.True:
			text.WriteString(n.Previous().Text() + "=True")
		case n.Parent().Kind() != syntax.ExpressionStatement:
			text.WriteString(n.Text())
		}
	}
	return text.String()
}

func (fn *function) hasSelf() bool {
	return fn.class.module != nil && fn.binding != staticMethod && len(fn.parameters) > 0 && fn.parameters[0].Stars == 0
}

func freeNames(fn *function) []string {
	if !fn.node.Enclosing(syntax.Function, syntax.Lambda).OK() && fn.node.Kind() != syntax.Lambda {
		return nil
	}
	var free []string
	for id := range fn.node.Field(syntax.FieldBody).Find(syntax.Identifier) {
		owner := fn.scope.Owner(id.Text())
		if owner != nil && owner != fn.scope && owner.Parent != nil && id.Role() != syntax.FieldAttribute && !slices.Contains(free, id.Text()) {
			free = append(free, id.Text())
		}
	}
	return free
}

// writers lists the functions that store into each variable of a module, or each attribute of a class's objects.
func (e *Engine) writers(owner place) map[string][]syntax.Node {
	return e.modules[owner.module.Place].writers.get(owner.node.ID(), func() map[string][]syntax.Node {
		writers := map[string][]syntax.Node{}
		for n := range writes(owner.node) {
			name := writtenName(owner, n)
			if name == "" {
				continue
			}
			writer := n.Enclosing(syntax.Function)
			if list := writers[name]; writer.OK() && !slices.Contains(list, writer) {
				writers[name] = append(list, writer)
			} else if list == nil {
				writers[name] = []syntax.Node{}
			}
		}
		return writers
	})
}

// writes visits the nodes within some code that may write: assignments, calls, and each target of an unpacking.
func writes(code syntax.Node) iter.Seq[syntax.Node] {
	return func(yield func(syntax.Node) bool) {
		for n := range code.Find(syntax.Assignment, syntax.AugmentedAssignment, syntax.Call) {
			if !n.First().Is(syntax.PatternList, syntax.TuplePattern) && !yield(n) {
				return
			}
			for target := n.First().First(); n.First().Is(syntax.PatternList, syntax.TuplePattern) && target.OK(); target = target.Next() {
				if !yield(target) {
					return
				}
			}
		}
	}
}

// written returns the variable that a node assigns to or stores into, if it does.
func written(n syntax.Node) syntax.Node {
	root := n.First()
	if n.Kind() == syntax.Identifier {
		return n
	}
	if n.Kind() == syntax.Call && (root.Kind() != syntax.Attribute || !oneOf(root.Name(), "append extend insert add update setdefault")) {
		return syntax.Node{}
	}
	for root.Is(syntax.Attribute, syntax.Subscript, syntax.Call) {
		root = root.First()
	}
	return root
}

func changedParameters(fn *function) []string {
	var names []string
	for n := range fn.node.Find(syntax.Assignment, syntax.Call) {
		name := written(n).Text()
		if own := fn.scope.Own(name); len(own) == 1 && own[0].Kind == index.Parameter && !oneOf(name, "self cls") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func writtenName(owner place, n syntax.Node) string {
	target, root := n.First(), written(n)
	if n.Kind() == syntax.Identifier {
		target = n
	}
	switch {
	case root.Kind() != syntax.Identifier:
	case owner.node.Kind() == syntax.Class:
		if (oneOf(root.Text(), "self cls") || root.Text() == owner.node.Name()) && root.Parent().Kind() == syntax.Attribute && root.Parent().Role() != syntax.FieldFunction {
			return root.Parent().Name()
		}
	case len(owner.module.Scope().Own(root.Text())) > 0 && (root != target || n.Enclosing(syntax.Function).OK()):
		if owner.module.ScopeOf(root).Owner(root.Text()) == owner.module.Scope() {
			return root.Text()
		}
	}
	return ""
}

// frameworkOf says whether a module imports a web framework, and whether one that serves returned text as a page.
func (r *run) frameworkOf(m *index.Module) model.Framework {
	r.read(m, imports)
	return r.framework(m)
}

func (e *Engine) framework(m *index.Module) model.Framework {
	return remember(&e.frameworks, m, func() model.Framework {
		var found model.Framework
		for _, i := range m.Imports() {
			top, _, _ := strings.Cut(i.Module, ".")
			if f, ok := e.model.Frameworks[top]; ok && !found.HTML {
				found = f
			}
		}
		return found
	})
}

// requestType is the type of something that is only known by being called "request".
func (r *run) requestType(m *index.Module) *model.Member {
	if r.frameworkOf(m).Name != "" {
		return r.model.Find("<request>")
	}
	return r.model.Find("<maybe-request>")
}

// onlyRefuses reports whether a function raises under some condition, and calls nothing for its effect but on the way to that.
func onlyRefuses(body syntax.Node) (raises bool) {
	for n := range body.Find(syntax.Raise, syntax.ExpressionStatement, syntax.With) {
		refusal := n.Kind() == syntax.Raise || n.First().Name() == "abort"
		if raises = raises || refusal; !refusal && (n.Kind() == syntax.With || n.First().Is(syntax.Call, syntax.Await) && !n.Next().Is(syntax.Raise)) {
			return false
		}
	}
	return raises
}
