package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// commonMethods are so usual in libraries that the repository's method of that name proves nothing.
const commonMethods = "add close commit connect debug delete emit error exception exclude filter get info log match open parse post put " +
	"read remove render save search send set sub submit update validate warning write"

// guessMethod finds the method of an object of unknown class among the classes of
// the module and of those that it imports, or for outside data and a name of several words, among all.
// Several classes may have it only if they share a base.
func (f *frame) guessMethod(object *Value, name string, c *call) *Value {
	if oneOf(name, commonMethods) || name[0] == '_' {
		return nil
	}
	f.reads.own.Add(searchFor(methodMark + name))
	found, farAway := f.definers(f.homesOf(c.receiver.node), name, c), false
	if found == nil && isDistinct(name) && f.passesOutside(c) {
		found, farAway = f.definers(f.modulesDefining(name), name, c), true
	}
	if len(found) == 0 || len(found) > maxItems || len(found) > 1 && (!farAway && !passesObject(c) || !f.related(found)) {
		return nil
	}
	var methods *Value
	for _, class := range found {
		methods = join(methods, f.method(join(refer(class), object), name))
	}
	return methods
}

// definers lists the classes of some modules that have a method which fits a call.
func (f *frame) definers(modules []*index.Module, name string, c *call) (found []ref) {
	for _, m := range modules {
		for _, s := range f.methodsOf(m)[name] {
			if len(s.Node.Parameters()) > len(c.args) {
				found = append(found, ref{is: isInstance, place: place{m, s.Parent.Node}})
			}
		}
	}
	return found
}

// isDistinct reports whether a method's name is unlikely to be a library's too.
func isDistinct(name string) bool { return name[0] != '_' && strings.Contains(name, "_") }

// passesOutside reports whether a call is given data that an outsider is seen to send, and that rests on no assumption.
func (f *frame) passesOutside(c *call) bool {
	return !f.outsider && slices.ContainsFunc(c.args, func(a argument) bool {
		if a.stars == 1 {
			a.value = a.value.element()
		}
		return slices.ContainsFunc(a.value.taints, func(t taint) bool { return f.model.Outside&(1<<t.kind) != 0 && t.doubts == 0 && t.safe == 0 })
	})
}

// modulesDefining lists the modules that have a method of a distinct name.
func (r *run) modulesDefining(name string) []*index.Module {
	return r.definitions.find(r.index, name, func(m *index.Module, visit func(string, *index.Module)) {
		for name := range r.methodsOf(m) {
			visit(name, m)
		}
	})
}

func passesObject(c *call) bool {
	return slices.ContainsFunc(c.args, func(a argument) bool { return a.value.IsInstance() && a.value.kinds&yieldsTaint != 0 })
}

func (f *frame) related(classes []ref) bool {
	return slices.ContainsFunc(f.ancestry(classes[0].place), func(base ref) bool {
		return !slices.ContainsFunc(classes, func(class ref) bool { return !slices.Contains(f.ancestry(class.place), base) })
	})
}

// homesOf lists the modules that may define an object's class. An attribute of
// the application is usually made by a package above, whose imports then count too.
func (f *frame) homesOf(object syntax.Node) []*index.Module {
	f.read(f.module, importList)
	modules := slices.Clip(f.neighbours(f.module))
	if !oneOf(object.First().Name(), "current_app app application state") {
		return modules
	}
	for _, above := range []string{".", ".."} {
		if p, ok := f.index.Find(f.module, above); ok && p.Module != nil {
			f.read(p.Module, importList)
			for _, m := range f.neighbours(p.Module) {
				if !slices.Contains(modules, m) {
					modules = append(modules, m)
				}
			}
		}
	}
	return modules
}

// neighbours lists a module and those that it imports.
func (e *Engine) neighbours(m *index.Module) []*index.Module {
	return remember(&e.neighbourhoods, m, func() []*index.Module { return e.findNeighbours(m) })
}

func (e *Engine) findNeighbours(m *index.Module) []*index.Module {
	modules := []*index.Module{m}
	for _, i := range m.Imports() {
		p, ok := e.index.Find(m, i.Module)
		if below, isModule := e.index.Below(p, i.Name); ok && isModule {
			p = below
		}
		if ok && p.Module != nil && !e.index.IsTest(p.Module.Path) && !slices.Contains(modules, p.Module) {
			modules = append(modules, p.Module)
		}
	}
	return modules
}

func (e *Engine) methodsOf(m *index.Module) map[string][]*index.Symbol {
	return remember(&e.methods, m, func() map[string][]*index.Symbol {
		methods := map[string][]*index.Symbol{}
		for _, s := range m.Symbols() {
			if s.IsMethod() {
				methods[s.Node.Name()] = append(methods[s.Node.Name()], s)
			}
		}
		return methods
	})
}
