package flow

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// unmodelled gives the taint that a call passes from its arguments to its result when neither a model nor the repository says.
func (f *frame) unmodelled(c *call) *Value {
	var passed *Value
	for _, a := range c.args {
		if a.value.kinds&(f.model.Outside|1<<unseen) != 0 && !c.isCriterion(a.value) {
			passed = blend(some(passed), a.value)
		}
	}
	if passed == nil || c.node.Kind() != syntax.Call {
		return unknown
	}
	if passes, known := f.model.Passes(semantic.StaticName(f.module, maker(c.node))); passes {
		return passed
	} else if known {
		return unknown
	}
	f.mayCheck(c, unknownCallee)
	if f.outsider || !c.isUsed() {
		return unknown
	}
	return passed.without(^f.model.Outside).marked(0, parsed|upload|normalised|built).doubted(UnmodelledCall, f.at(c.node), calleeName(c.node))
}

// reachByName checks a call that has no model against the sinks that go by a pattern for its name.
// Only a text that the program has built, or outside data, shows what such a call is given.
func (f *frame) reachByName(c *call) {
	if c.node.Kind() != syntax.Call || !slices.ContainsFunc(c.args, func(a argument) bool { return a.value.isBuilt() || a.value.kinds&f.model.Outside != 0 }) {
		return
	}
	if at := f.named(c.node.Name() + "()"); at != nil {
		at = &model.Member{Name: "*." + c.node.Name(), Sinks: at.Sinks}
		f.noteSinks(at, c)
		f.reach(at, c)
	}
}

// isGuessed reports whether all of a value's taint was only assumed to pass a call with no model, which may as well have made an object.
func (v *Value) isGuessed() bool {
	return !slices.ContainsFunc(v.allTaints(), func(t taint) bool { return t.doubts&(1<<UnmodelledCall) == 0 })
}

// isBuilt reports whether the value is a text with parts that the program wrote and parts that it did not.
func (v *Value) isBuilt() bool {
	return v.form == str && !v.fixed && strings.Trim(v.text, Hole+TaintedHole) != ""
}

// maker gives the callee of a call, or of the call that made its callee, as in `itemgetter(0)(row)`.
func maker(call syntax.Node) syntax.Node {
	for call.First().Kind() == syntax.Call {
		call = call.First()
	}
	return call.First()
}

// checkWords are those by which a function's name says that it checks its argument. A name is grounds for a doubt, never for a barrier.
const checkWords = "valid validate validated invalid validator safe unsafe allowed allow permitted check verify ensure assert trusted whitelisted"

// senderWords say that a function checks who sends a request, and not what it holds.
const senderWords = "apikey csrf xsrf login credentials"

// calleeKind says what is known of a function that may be a check.
type calleeKind uint8

const (
	unknownCallee  calleeKind = iota
	ownCallee                 // of the repository
	refusingCallee            // one of those that does nothing but raise or not
)

// mayCheck notes that a call which was not understood may check its arguments: by its result, if
// the code goes on to test that, or by raising. Of the repository's own functions the name or the shape must say so.
func (f *frame) mayCheck(c *call, what calleeKind) {
	isUnknown, isRefusal := what == unknownCallee, what == refusingCallee
	named := c.node.Kind() == syntax.Call && naming.SpeaksOf(c.node.Name(), checkWords)
	if what != unknownCallee && naming.SpeaksOf(c.node.Name(), senderWords) {
		return
	}
	if !named && what == ownCallee || c.assertsExistence() {
		return
	}
	at := cmp.Or(c.check, f.at(c.node))
	doubt := func(why Reason) {
		for _, a := range c.args {
			f.doubtWithin(a.node, why, c.node, at)
		}
	}
	statement := c.node.Statement()
	tried := isUnknown && statement.Parent().Parent().Kind() == syntax.Try && !statement.Next().OK() && !statement.Previous().OK()
	if !c.isUsed() && (named || tried || isRefusal) {
		doubt(UnknownValidator)
	} else if named || c.node.Parent().Kind() != syntax.Assignment {
		f.unclear = unclear{c.node, doubt}
	}
}

// assertsExistence knows a check that is told whether a file is there, and then only what to say if it is not.
func (c *call) assertsExistence() bool {
	return len(c.args) > 0 && c.args[0].node.Kind() == syntax.Call && oneOf(c.args[0].node.Name(), "exists isfile isdir is_file is_dir")
}

// getPast shows, in the paths of a call's arguments, a function that is named as their check and tests too little.
func (f *frame) getPast(c *call, check *function) {
	if !naming.SpeaksOf(check.node.Name(), checkWords) {
		return
	}
	for _, a := range c.args {
		f.refine(a.node, func(v *Value) *Value {
			return v.retaint(func(t taint) taint { return t.through(check.place, getsPast, check.node.Name()) })
		})
	}
}

// doubtWithin doubts an expression that a check was given, or the variables that it was computed from.
func (f *frame) doubtWithin(n syntax.Node, why Reason, check syntax.Node, at place) {
	doubt := func(v *Value) *Value {
		if v.IsInstance() || v.kinds&yieldsTaint != 0 {
			return v
		}
		return v.doubted(why, at, cmp.Or(calleeName(check), check.Text()))
	}
	if isPath(n) {
		f.refine(n, doubt)
		return
	}
	for id := range n.Find(syntax.Identifier) {
		if v := f.get(id.Text()); v != nil && v.Tainted() && f.module.IsUse(id) {
			f.refine(id, doubt)
		}
	}
}

// learnKey handles `container[key]` having been read, which raises for a key that is not there.
func (f *frame) learnKey(container, key *Value, n syntax.Node) {
	if key.kinds&f.model.Outside == 0 || container.form == sequence || container.form == str || container.Name() != "" || !f.isList(container) {
		return
	}
	if index := n.Field(syntax.FieldSubscript); container.form == mapping && container.closed && container.size > 0 {
		f.clear(index, allRules)
	} else if index.Kind() == syntax.Identifier {
		f.doubtWithin(index, UnknownValidator, n, f.at(n))
	}
}

// unclear is the last call whose result, if it is tested, may say something of its arguments.
type unclear struct {
	call  syntax.Node
	doubt func(Reason)
}

func (f *frame) learnUnclear(n syntax.Node, holds bool) {
	switch {
	case !f.unclear.call.OK() || !n.Contains(f.unclear.call) && f.unclear.call != f.origin(n):
	case holds:
		f.unclear.doubt(UnknownValidator)
	default:
		f.unclear.doubt(refusedByUnknown)
	}
}

// isResultUnknown is false for a call whose result, as the model says, holds nothing of what it is given. Nor then do the result's methods.
func (f *frame) isResultUnknown(call syntax.Node) bool {
	for call.First().First().Kind() == syntax.Call {
		call = call.First().First()
	}
	passes, known := f.model.Passes(semantic.StaticName(f.module, call.First()))
	return passes || !known
}
