package codemod

import (
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// checkFinal passes a literal that is the value which the program uses. One that only stands in for
// another would turn into a variable that is required even of those who do give the other.
func checkFinal(x *fix.Context, literal syntax.Node) error {
	const fallback = "the secret is a fallback for a value that is given elsewhere: remove it, and require that value"
	value := literal
	if l := lookupOf(x, literal); l.node.OK() {
		value = l.node
	}
	if isFallback(x, value) {
		return fix.Decline(fallback)
	}
	statement := semantic.SettingAt(value.Statement().First())
	if variable := semantic.Target(statement.Value); variable.OK() && slices.ContainsFunc(x.Readers(variable), func(use syntax.Node) bool {
		merged := statement.Value.Kind() == syntax.Dict && (naming.Among(use.Parent().Name(), "update copy") || use.Parent().Parent().Kind() == syntax.Dict && rewrite.IsSplat(use.Parent()) ||
			naming.Among(use.Parent().Parent().Name(), "dict deepcopy ChainMap") || use.Parent().Operator() == "|")
		return merged || statement.Value == value && (isFallback(x, use) || lookupOf(x, use).node.OK())
	}) {
		return fix.Decline(fallback)
	}
	for _, s := range []semantic.Setting{semantic.SettingOf(value), statement} {
		if by := replacer(x, s); by.OK() {
			return fix.Advise("line %d of %s may replace this value, and a deployment that does so would not start without the variable: "+
				"check that every deployment replaces it", by.Line(), x.FileOf(by).Path)
		}
	}
	return nil
}

func isFallback(x *fix.Context, value syntax.Node) bool {
	s, call, parent := semantic.SettingOf(value), value.Enclosing(syntax.Call), semantic.Outermost(value).Parent()
	if class := semantic.Body(value); class.Kind() == syntax.Class {
		_, bases := x.Reader.Ancestry(x.File.Inside(class).Symbol)
		if len(bases) > 0 && !slices.Equal(bases, []string{"builtins.object"}) || len(class.Decorators()) > 0 {
			return true // a field's default
		}
	}
	return parent.Is(syntax.Boolean, syntax.Conditional, syntax.DefaultParameter, syntax.TypedDefaultParameter) || naming.Among(s.Name, "default fallback") ||
		semantic.LookupAt(x.File.Module, call).Default == value || naming.Among(call.Name(), "Env setdefault") ||
		naming.Among(call.Name(), "get pop") && call.Argument(1, "").Unparen() == value || call.Name() == "getattr" && call.Argument(2, "").Unparen() == value
}

// replacer returns code that may give a setting another value: in its own module, or in one that builds on it.
func replacer(x *fix.Context, s semantic.Setting) syntax.Node {
	isConfig := s.Name == strings.ToUpper(s.Name) || s.Name == "secret_key"
	if s.Name == "" || s.Node.Kind() != syntax.Assignment && !isConfig {
		return syntax.Node{}
	}
	local := semantic.Body(s.Node).Kind() == syntax.Function && s.Node.First().Kind() == syntax.Identifier && s.Node.Kind() == syntax.Assignment
	for _, other := range assignmentsOf(x)[strings.ToUpper(s.Name)] {
		if other != s.Node && (local && semantic.Body(other) == semantic.Body(s.Node) || !local && buildsOn(x, x.FileOf(other).Module)) {
			return other
		}
	}
	for _, star := range x.File.Stars() {
		if !local && star.Statement.Span().Start > s.Node.Span().Start {
			return star.Statement
		}
	}
	for _, loader := range strings.Fields("from_envvar from_pyfile from_prefixed_env from_file from_json from_object exec") {
		for _, call := range x.CallsNamed(loader) {
			if later := call.Tree() == s.Node.Tree() && call.Span().Start > s.Node.Span().Start; isConfig && !local &&
				(later || call.Tree() != s.Node.Tree() && !naming.Among(loader, "from_object exec")) {
				return call
			}
		}
	}
	if class := semantic.Body(s.Node); class.Kind() == syntax.Class && len(class.Arguments()) > 0 {
		for other := range x.File.Root().Find(syntax.Class) {
			if other != class && other.Field(syntax.FieldSuperclasses).Text() == class.Field(syntax.FieldSuperclasses).Text() {
				return other // it is one of several sets of settings, and all are made on import
			}
		}
	}
	return syntax.Node{}
}

// assignmentsOf gives the repository's assignments, and the keywords of its calls of update, by their name in upper case.
func assignmentsOf(x *fix.Context) map[string][]syntax.Node {
	type key struct{}
	return rewrite.Once(x.Workspace, key{}, func() map[string][]syntax.Node {
		assignments := map[string][]syntax.Node{}
		for n := range x.Nodes(syntax.Assignment, syntax.KeywordArgument) {
			if s := semantic.SettingAt(n); s.Name != "" && (n.Kind() == syntax.Assignment || naming.Among(s.Call().Name(), "update from_mapping")) {
				assignments[strings.ToUpper(s.Name)] = append(assignments[strings.ToUpper(s.Name)], n)
			}
		}
		return assignments
	})
}

// buildsOn reports whether a module is the finding's, or loads it, however indirectly.
func buildsOn(x *fix.Context, m *index.Module) bool {
	type key struct{ from, to *index.Module }
	return rewrite.Once(x.Workspace, key{m, x.File.Module}, func() bool {
		queue, seen := []*index.Module{m}, map[*index.Module]bool{m: true}
		for ; len(queue) > 0; queue = queue[1:] {
			for _, loaded := range x.Index.Loads(queue[0]) {
				if !seen[loaded] {
					queue, seen[loaded] = append(queue, loaded), true
				}
			}
		}
		return seen[x.File.Module]
	})
}
