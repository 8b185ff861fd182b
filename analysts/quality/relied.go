package quality

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/stdlib"
	"sentinel/internal/python/syntax"
)

// reliedOn reports whether the imported name has a use that ruff cannot see.
func reliedOn(x *index.Index, c candidate) bool {
	return takenByAnother(x, c) || readByName(c) || usedInText(c) || askedToStay(c) || looksUpNames(c)
}

func takenByAnother(x *index.Index, c candidate) bool {
	if c.Scope.Node.Is(syntax.Class) {
		return true // it is an attribute of the class
	}
	if c.Scope != c.module.Scope() {
		return false
	}
	_, limited := c.module.Exports()
	return slices.ContainsFunc(x.Importers(c.module, c.Bound), func(by index.Importer) bool {
		if !by.Star {
			return true
		}
		passesOn := by.Module.IsPackage() || isConfiguration(by.Module) || len(x.Importers(by.Module, c.Bound)) > 0
		return !limited && (passesOn || hasWord(by.Module.Tree().Source(), c.Bound))
	})
}

// readByName reports whether the module exists to offer names, to a framework
// or to other programs, so that a name needs no use within it.
func readByName(c candidate) bool {
	if c.Scope != c.module.Scope() {
		return false
	}
	stem := strings.TrimSuffix(path.Base(c.module.Path), ".py")
	if strings.Contains(stem, "compat") || !definesAnything(c.module) {
		return true
	}
	if stdlib.Has(c.Module) {
		return false
	}
	entryPoints := []string{"app", "application", "urlpatterns", "handler", "lambda_handler", "celery", "setup", "api", "router"}
	return slices.Contains(entryPoints, c.Bound) || strings.HasPrefix(c.Bound, "__") ||
		isConfiguration(c.module) && c.Name != "" && (c.Bound == strings.ToUpper(c.Bound) || c.Module[0] == '.')
}

func isConfiguration(m *index.Module) bool {
	name := strings.ToLower(m.Path)
	return strings.Contains(name, "settings") || strings.Contains(name, "conf") || strings.Contains(name, "constants")
}

// definesAnything is false for a module that only imports, on any condition.
func definesAnything(m *index.Module) bool {
	for n := range m.Root().Find(syntax.Function, syntax.Class, syntax.Assignment, syntax.Call) {
		if !n.Is(syntax.Assignment) || !strings.HasPrefix(n.Field(syntax.FieldLeft).Text(), "__") {
			return true
		}
	}
	return false
}

// usedInText finds the name in a type comment, a doctest, or a string that is code.
func usedInText(c candidate) bool {
	for _, comment := range c.module.Tree().Comments() {
		if text := strings.TrimLeft(comment.Text(), "# \t"); strings.HasPrefix(text, "type:") && hasWord(text, c.Bound) {
			return true
		}
	}
	for n := range c.module.Root().Find(syntax.String) {
		text := n.Text()
		if !hasWord(text, c.Bound) {
			continue
		}
		// timeit's set-up and pandas' queries name a module's globals in strings.
		if strings.Contains(text, ">>>") || strings.Contains(text, "__main__") || strings.Contains(text, "@"+c.Bound) {
			return true
		}
		if around := n.Statement().Text(); containsAny(around, "__all__", "__annotations__", "ForwardRef", "make_dataclass") {
			return true
		}
	}
	return false
}

var stayWords = regexp.MustCompile(`(?i)re-?export|compat|side[- ]?effect|unused|noqa|nopycln|W0611|regist|keep|needed|required|do(n't| not) (remove|delete)|expose|public`)

// askedToStay looks at the comments on the import's lines and on the line above.
func askedToStay(c candidate) bool {
	tree := c.module.Tree()
	return slices.ContainsFunc(tree.Comments(), func(comment syntax.Node) bool {
		line := tree.LineSpan(comment.Line())
		alone := strings.TrimSpace(tree.Source()[line.Start:comment.Span().Start]) == ""
		beside := comment.Line() >= c.Statement.Line() && comment.Line() <= c.Statement.EndLine()
		return (beside || alone && comment.Line() == c.Statement.Line()-1) && stayWords.MatchString(comment.Text())
	})
}

// looksUpNames reports whether the module reaches its own names at run time.
func looksUpNames(c candidate) bool {
	m := c.module
	for n := range m.Root().Find(syntax.Call, syntax.Subscript, syntax.Attribute) {
		switch n.Kind() {
		case syntax.Attribute:
			if name := n.Name(); name == "f_globals" || name == "f_locals" || name == "__globals__" {
				return true
			}
		case syntax.Subscript:
			if semantic.StaticName(m, n.Field(syntax.FieldValue)) == "sys.modules" && namesItself(n.Field(syntax.FieldSubscript)) {
				return true
			}
		default:
			if callLooksUp(c, n) {
				return true
			}
		}
	}
	return false
}

func callLooksUp(c candidate, call syntax.Node) bool {
	switch semantic.StaticName(c.module, call.Field(syntax.FieldFunction)) {
	case "builtins.globals", "builtins.eval", "builtins.exec", "code.interact", "IPython.embed", "inspect.getmodule",
		"cProfile.run", "profile.run", "pdb.run":
		return true
	case "builtins.locals", "builtins.vars", "builtins.dir":
		return len(call.Arguments()) == 0 && c.module.ScopeOf(call) == c.Scope
	case "sys.modules.get", "importlib.import_module", "builtins.__import__":
		return namesItself(call.Argument(0, "name"))
	}
	return false
}

func namesItself(n syntax.Node) bool {
	return n.Text() == "__name__" || containsAny(n.Text(), "__module__", "__main__", "__spec__")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func hasWord(text, word string) bool {
	for found := range words(text) {
		if text[found.Start:found.End] == word {
			return true
		}
	}
	return false
}
