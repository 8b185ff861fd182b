package flow

import (
	"slices"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// env holds the variables at one point of a function, by their slots. It is nil where no path leads.
type env []*Value

// frame is one interpretation of a function or of a module's top level.
type frame struct {
	*run
	module  *index.Module
	scope   *index.Scope
	slots   map[string]int
	env     env
	out     *summary
	suspect bool   // as in function
	route   *entry // set when the function answers requests

	exit, exitTrue env // the variables on returning, and on returning something true
	yields         *Value
	loop           *loop
	tried          *Value        // the outside data that calls are given in the running try block, or nil outside one
	built          []syntax.Node // tainted expressions that were put into texts
	aliases        [][2]string   // variables that are assigned once, one from the other
	vouched        vouched
	reported       map[hitKey]int // by their places in out.hits
	unclear        unclear
}

// loop gathers the paths that leave a loop's body early.
type loop struct{ broken, continued env }

func (r *run) newFrame(module *index.Module, scope *index.Scope) *frame {
	return &frame{run: r, module: module, scope: scope, env: env{}, out: &summary{}}
}

// around is a frame for a function's signature. A run asks for many in a row, so it keeps the last.
func (r *run) around(fn *function) *frame {
	if r.signature == nil || r.signature.scope != fn.scope.Parent {
		r.signature = r.newFrame(fn.module, fn.scope.Parent)
	}
	r.signature.env = env{}
	return r.signature
}

func (f *frame) at(n syntax.Node) place { return place{f.module, n} }

func (f *frame) get(name string) *Value { return f.valueIn(f.env, name) }

func (f *frame) valueIn(e env, name string) *Value {
	if slot, ok := f.slots[name]; ok && slot < len(e) {
		return e[slot]
	}
	return nil
}

func (f *frame) set(name string, v *Value) {
	if f.env == nil {
		return
	}
	slot, ok := f.slots[name]
	if f.slots == nil {
		f.slots = map[string]int{}
	}
	if !ok {
		slot = len(f.slots)
		f.slots[name] = slot
	}
	for len(f.env) <= slot {
		f.env = append(f.env, nil)
	}
	f.env[slot] = v
}

func (f *frame) fork() env {
	f.steps += len(f.env) / 16
	return slices.Clone(f.env)
}

// joinEnvs joins b into a, which it may change. It never keeps b.
func joinEnvs(a, b env) env {
	if a == nil {
		return slices.Clone(b)
	}
	for i, v := range b {
		if i < len(a) {
			a[i] = join(a[i], v)
		} else {
			a = append(a, v)
		}
	}
	return a
}

// anyOf follows each of several ways on from the same point, and joins their results and their variables.
func (f *frame) anyOf(ways int, follow func(way int) *Value) *Value {
	if ways == 1 {
		return some(follow(0))
	}
	var result *Value
	before, after, copied := f.env, env(nil), slices.Clone(f.env)
	for way := range ways {
		f.env = append(copied[:0], before...)
		if v := follow(way); v != nil {
			result, after = join(result, v), joinEnvs(after, f.env)
		}
	}
	if f.env = after; result == nil {
		f.env = before
	}
	return some(result)
}
