package tests

import (
	"context"
	"path"
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/stdlib"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// reachability is what the tests of a repository lead to.
type reachability struct {
	tests     []*index.Module
	functions []*index.Symbol // of the product, in order
	reached   map[*index.Symbol]bool
	callers   map[*index.Symbol]int

	index    *index.Index
	uses     map[*index.Symbol][]index.Reference
	inner    map[*index.Symbol][]*index.Symbol
	waiting  map[string][]*index.Symbol // by last name, until something uses that name
	literals []string                   // the tests' short strings
	queue    []*index.Symbol
}

func reach(ctx context.Context, x *index.Index, snapshot *repo.Snapshot) (*reachability, error) {
	references := make([][]index.Reference, len(x.Modules()))
	if err := x.Each(ctx, func(i int, m *index.Module) { references[i] = x.ReferencesIn(m) }); err != nil {
		return nil, err
	}
	r := &reachability{
		index: x, reached: map[*index.Symbol]bool{}, callers: map[*index.Symbol]int{},
		uses: map[*index.Symbol][]index.Reference{}, inner: map[*index.Symbol][]*index.Symbol{}, waiting: map[string][]*index.Symbol{},
	}
	var roots []index.Reference
	for i, m := range x.Modules() {
		roots = append(roots, r.add(m, references[i])...)
	}
	if len(r.tests) == 0 {
		return r, nil
	}
	for _, root := range roots {
		r.follow(root)
	}
	r.followTests()
	r.followDoctests()
	r.followSettings()
	r.followTemplates(snapshot)
	for len(r.queue) > 0 {
		s := r.queue[0]
		r.queue = r.queue[1:]
		r.visit(s)
	}
	return r, ctx.Err()
}

// add records a module, and returns the references that run under any test: a
// test module's own, and those that a product module makes as it loads.
func (r *reachability) add(m *index.Module, references []index.Reference) (roots []index.Reference) {
	if repo.IsTest(m.Path) {
		r.tests = append(r.tests, m)
		return references
	}
	for _, s := range m.Symbols() {
		r.inner[s.Parent] = append(r.inner[s.Parent], s)
		r.waiting[s.Node.Name()] = append(r.waiting[s.Node.Name()], s)
		if !s.IsClass() && isProduct(m.Path) {
			r.functions = append(r.functions, s)
		}
	}
	for _, ref := range references {
		if ref.To != nil && ref.IsCall() {
			r.callers[ref.To]++
		}
		if ref.From != nil {
			r.uses[ref.From] = append(r.uses[ref.From], ref)
		} else if !strings.Contains(ref.Node.Enclosing(syntax.If).Field(syntax.FieldCondition).Text(), "__main__") {
			roots = append(roots, ref)
		}
	}
	return roots
}

func isProduct(file string) bool {
	aside := []string{"docs", "doc", "examples", "example", "scripts", "tools", "migrations", "benchmarks", "benchmark", "bench",
		"demos", "demo", "samples", ".github"}
	helpers := []string{"setup.py", "manage.py", "noxfile.py", "fabfile.py", "hatch_build.py", "runtests.py", "runshell.py", "versioneer.py", "ez_setup.py",
		"dodo.py", "pavement.py", "gunicorn.py", "gunicorn.conf.py", "gunicorn_config.py"}
	return !slices.Contains(helpers, path.Base(file)) && !strings.HasPrefix(file, "contrib/") && file != "tasks.py" &&
		!slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(dir string) bool { return slices.Contains(aside, dir) })
}

func (r *reachability) mark(s *index.Symbol) {
	if s != nil && !r.reached[s] {
		r.reached[s] = true
		r.queue = append(r.queue, s)
	}
}

func (r *reachability) markName(name string) {
	for _, s := range r.waiting[name] {
		r.mark(s)
	}
	delete(r.waiting, name)
}

// follow marks what a reference names. A method may be overridden, so it stands for all of its name.
func (r *reachability) follow(ref index.Reference) {
	r.mark(ref.To)
	if ref.To == nil || ref.To.IsMethod() {
		r.markName(ref.Node.Name())
	}
}

// isHook reports whether Python itself calls a function of this name.
func isHook(name string) bool {
	return strings.HasSuffix(name, "__") || naming.Among(name, "find_spec find_module load_module create_module exec_module load_ipython_extension")
}

// registered reports whether a decorator hands the definition to something that may call it under test.
func (r *reachability) registered(s *index.Symbol) bool {
	return slices.ContainsFunc(s.Node.Decorators(), func(decorator syntax.Node) bool {
		if route, ok := decorator.Argument(0, "").StringValue(); ok && strings.HasPrefix(route, "/") {
			fixed, _, _ := strings.Cut(strings.ReplaceAll(route, "{", "<"), "<")
			name, _ := decorator.Argument(-1, "name").StringValue()
			return slices.ContainsFunc(r.literals, func(literal string) bool { return strings.Contains(literal, fixed) || name != "" && literal == name })
		}
		if decorator.Is(syntax.Call) {
			decorator = decorator.Field(syntax.FieldFunction)
		}
		return !stdlib.Has(semantic.StaticName(s.Module, decorator)) && decorator.Name() != "setter"
	})
}

func (r *reachability) visit(s *index.Symbol) {
	r.mark(s.Parent)
	for _, ref := range r.uses[s] {
		r.follow(ref)
	}
	if !s.IsClass() {
		r.followStrings(s.Node)
	}
	open := s.IsClass() && r.dispatches(s)
	for _, inner := range r.inner[s] {
		name := inner.Node.Name()
		routed := len(inner.Node.Decorators()) > 0
		if r.registered(inner) || !s.IsClass() && !routed || s.IsClass() && (open || inner.IsClass() || isHook(name)) {
			r.mark(inner)
		}
	}
	if open {
		r.markInherited(s)
	}
}

// markInherited marks the methods that a dispatching class takes from the repository's own bases.
func (r *reachability) markInherited(class *index.Symbol) {
	for _, c := range r.lineage(class) {
		for _, method := range r.inner[c] {
			r.mark(method)
		}
	}
}

// lineage lists a class and its bases in the repository.
func (r *reachability) lineage(class *index.Symbol) []*index.Symbol {
	classes := []*index.Symbol{class}
	for i := 0; i < len(classes); i++ {
		for _, base := range classes[i].Node.Arguments() {
			if own := r.index.Definition(classes[i].Module, base.Value); own != nil && !slices.Contains(classes, own) {
				classes = append(classes, own)
			}
		}
	}
	return classes
}

// dispatches reports whether a class's methods may be called without being
// named: by a base class from a library, or through getattr.
func (r *reachability) dispatches(class *index.Symbol) bool {
	return slices.ContainsFunc(r.lineage(class), func(c *index.Symbol) bool {
		return strings.Contains(c.Node.Text(), "getattr(self,") || slices.ContainsFunc(c.Node.Arguments(), func(base syntax.Argument) bool {
			return r.index.Definition(c.Module, base.Value) == nil && !naming.Among(semantic.StaticName(c.Module, base.Value), "builtins.object abc.ABC")
		})
	})
}
