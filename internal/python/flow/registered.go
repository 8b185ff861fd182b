package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// register follows the functions that a call such as add_url_rule makes into routes.
func (f *frame) register(router *model.CompiledRouter, c *call) {
	path := ""
	for _, a := range c.args {
		if a.value.form == str && !strings.ContainsAny(path, "/<(") {
			path = a.value.Text()
		}
		if dotted, ok := a.value.constant.(string); ok && a.node != c.args[0].node && strings.Contains(dotted, ".") {
			dot := strings.LastIndex(dotted, ".")
			a.value = f.attribute(f.modulesNamed(constant(dotted[:dot])), dotted[dot+1:], a.node)
		}
		route := entry{path: path, controls: c.controls(router).after(a.value), html: router.HTML, kind: router.Kind}
		switch isPattern := c.node.Name() == "add_url_rule" && a.keyword == "" && a.node == c.args[0].node; {
		case router.Objects && a.value.IsInstance():
			f.serveMethods(a.value, route)
		case !isPattern && a.value.isCallable():
			f.serve(a.value, route)
		}
	}
}

// registerByHand knows a route's decorator that is called with its function, as in `app.get("/")(index)`,
// and a function of the repository's that is named for adding a route and is given a path and a function.
func (f *frame) registerByHand(callee *Value, c *call) {
	if f.outsider || !slices.ContainsFunc(c.args, func(a argument) bool { return a.value.isCallable() }) {
		return
	}
	if decorator := c.node.First(); decorator.Kind() == syntax.Call {
		if route := f.decoratorEntry(decorator); route != nil && (strings.HasPrefix(route.path, "/") || route.kind != untrusted || decorator.Name() == "route") {
			f.serve(c.arg(0), *route)
		}
	} else if path := c.arg(0).Text(); callee.isCallable() && callee.refs[0].lib == nil && strings.HasPrefix(path, "/") && naming.SpeaksOf(c.node.Name(), "add register route") {
		f.serve(c.arg(1), entry{path: path, kind: untrusted})
	}
}

// serve takes over what the functions that a value may be do as a route.
func (f *frame) serve(handler *Value, route entry) {
	for _, r := range handler.refs {
		if r.is != isFunction && r.is != isMethod {
			continue
		}
		if fn := f.function(r.place); fn.suspect {
			f.noteCall(fn, make([]piece, len(fn.parameters)))
		}
		s := f.demand(query{about: aRoute, place: r.place, name: route.path, controls: route.controls, html: route.html, kind: route.kind})
		f.takeOver(s)
		for _, h := range s.hits {
			h.entry = r.place
			f.report(h)
		}
	}
}

// serveMethods serves each public method that an object's own class defines.
func (f *frame) serveMethods(object *Value, route entry) {
	for _, r := range object.refs {
		if r.is != isInstance {
			continue
		}
		for _, name := range r.module.Inside(r.node).Names() {
			if name[0] != '_' {
				f.serve(some(f.method(object, name)), route)
			}
		}
	}
}

// markedEntry knows a function by parameters that say which part of a request fills them. Nothing is known of the others.
func (f *frame) markedEntry(fn *function) *entry {
	var unmarked []string
	for _, p := range fn.parameters {
		if !f.isMarker(fn, p.Default) {
			unmarked = append(unmarked, p.Name.Text())
		}
	}
	if len(unmarked) == len(fn.parameters) {
		return nil
	}
	return &entry{kind: untrusted, harmless: unmarked}
}

func (f *frame) isMarker(fn *function, n syntax.Node) bool {
	if n.Kind() != syntax.Call {
		return false
	}
	at := f.model.Find(semantic.Callee(fn.module, n))
	return at != nil && at.Does == model.Sent
}
