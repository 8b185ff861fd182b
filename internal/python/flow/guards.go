package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// vouched is what the last call proves about its arguments by returning something true.
type vouched struct {
	call  syntax.Node
	facts []func()
}

func (f *frame) vouch(call syntax.Node, fact func()) {
	if f.vouched.call != call {
		f.vouched = vouched{call: call}
	}
	f.vouched.facts = append(f.vouched.facts, fact)
}

// refine changes what is known of an expression, and of what it is a plain copy of.
func (f *frame) refine(n syntax.Node, change func(*Value) *Value) {
	for range maxHops {
		if n = n.Unparen(); isPath(n) {
			if v := f.eval(n); v.Tainted() {
				f.replace(n, change(v))
			}
		}
		switch {
		case n.Kind() == syntax.Walrus:
			n = n.First()
		case n.Kind() != syntax.Call:
			return
		case oneOf(n.Name(), "lower upper strip casefold resolve as_posix") && n.First().Kind() == syntax.Attribute:
			n = n.First().First()
		case oneOf(n.Name(), "str fspath realpath abspath normpath Path"):
			n = n.Argument(0, "")
		default:
			return
		}
	}
}

func (f *frame) clear(n syntax.Node, rules ruleSet) {
	f.refine(n, func(v *Value) *Value { return v.safeFor(rules) })
}

func (f *frame) mark(n syntax.Node, add traits) {
	f.refine(n, func(v *Value) *Value { return f.knowing(v, add) })
}

func (f *frame) knowing(v *Value, add traits) *Value {
	return v.retaint(func(t taint) taint {
		if t.traits |= add; t.traits&noDots != 0 && t.traits&(relative|noSlash|segment) != 0 {
			t.safe |= f.paths
		}
		return t
	})
}

// origin looks through a local variable that is assigned once.
func (f *frame) origin(n syntax.Node) syntax.Node {
	if n = n.Unparen(); n.Kind() == syntax.Identifier {
		if bindings := f.scope.Own(n.Text()); len(bindings) == 1 && bindings[0].Kind == index.Assigned {
			return bindings[0].Value.Unparen()
		}
	}
	return n
}

// learn draws conclusions from a condition that is neither a comparison nor made of others.
func (f *frame) learn(n syntax.Node, holds bool) {
	for n.Is(syntax.Walrus, syntax.Await) {
		n = n.Children()[len(n.Children())-1].Unparen()
	}
	if n.Kind() == syntax.Call && n.Name() == "isinstance" && holds && n.Argument(1, "").Name() == "dict" {
		f.refine(n.Argument(0, ""), f.asDict)
	}
	if !holds {
		f.learnFalse(n)
	} else if n.Kind() == syntax.Call && n.Name() == "isinstance" {
		f.learnType(n.Argument(0, ""), n.Argument(1, ""))
	} else if f.vouched.call == n || f.vouched.call == f.origin(n) {
		for _, fact := range f.vouched.facts {
			fact()
		}
	}
}

// learnType handles a value that is of one of some classes.
func (f *frame) learnType(subject, classes syntax.Node) {
	choices := []syntax.Node{classes}
	if classes.Kind() == syntax.Tuple {
		choices = classes.Children()
	}
	allAmong := func(names string) bool {
		return !slices.ContainsFunc(choices, func(class syntax.Node) bool { return !oneOf(class.Name(), names) })
	}
	switch {
	case allAmong(harmlessTypes):
		f.clear(subject, allRules)
	case allAmong("str bytes unicode basestring " + harmlessTypes):
		f.refine(subject, func(v *Value) *Value { return v.marked(0, parsed) })
	case allAmong("FileStorage UploadFile UploadedFile"):
		f.mark(subject, upload)
	}
}

// asDict is a value where it is known to be a dictionary. An object of a class with no such base is none.
func (f *frame) asDict(v *Value) *Value {
	isDict := func(r ref) bool {
		return r.is != isInstance || slices.ContainsFunc(f.ancestry(r.place), func(base ref) bool { return base.lib != nil && base.lib.Does == model.Dict })
	}
	if v.refs == nil || v.form == mapping || slices.ContainsFunc(v.refs, isDict) {
		return v
	}
	return unknown
}

func (f *frame) learnFalse(n syntax.Node) {
	f.learnNoSurplus(f.origin(n))
	switch name := n.Name(); {
	case n.Kind() == syntax.Attribute && name == "netloc":
		f.clearURL(n, f.redirects)
	case n.Kind() == syntax.Identifier:
		if v := f.get(name); v != nil && v.Tainted() && v.size == 0 && len(f.scope.Own(name)) > 0 {
			f.set(name, v.safeFor(allRules)) // it is empty
		}
	case n.Kind() != syntax.Call:
	case name == "isabs":
		f.mark(n.Argument(0, ""), relative)
	case name == "is_absolute", name == "startswith" && strings.Contains(n.Argument(0, "").Text(), `/`):
		f.mark(n.First().First(), relative)
		if strings.Contains(n.Argument(0, "").Text(), "//") {
			f.clear(n.First().First(), f.redirects)
		}
	case name == "startswith" && oneOf(strings.Trim(n.Argument(0, "").Text(), `"'`), "-"):
		f.clear(n.First().First(), f.options)
	case name == "any":
		f.learnNone(n.Argument(0, ""))
	case name == "search":
		f.learnNoMatch(n)
	}
}

// learnNone handles `any(c in x for c in forbidden)` being false.
func (f *frame) learnNone(generator syntax.Node) {
	test := generator.First()
	if test.Kind() != syntax.Comparison || test.Operator() != "in" {
		return
	}
	for _, forbidden := range f.eval(generator.Child(syntax.ForIn).Field(syntax.FieldRight)).items {
		f.learnAbsent(forbidden, test.First().Next().Next())
	}
}

// learnNoMatch handles a failed search for any character outside a harmless class.
func (f *frame) learnNoMatch(n syntax.Node) {
	pattern, _ := f.eval(n.Argument(0, "pattern")).Literal()
	if class, ok := strings.CutPrefix(pattern, "[^"); ok {
		f.prove(n.Argument(1, "string"), f.provenBy("["+class, true))
	}
}

func (f *frame) learnComparison(operator string, left, right piece, holds bool) {
	switch {
	case operator == "is" && right.value.constant == None{}:
		if !holds {
			f.learn(left.node.Unparen(), true)
		}
	case operator == "in" && !holds:
		f.learnAbsent(left.value, right.node)
	case !holds:
	case operator == "in" && right.node.Name() == "parents":
		f.confine(right.node.First())
	case operator == "in" && right.node.Kind() == syntax.Tuple && right.node.Child(syntax.ListSplat).First().Name() == "parents":
		f.confine(right.node.Child(syntax.ListSplat).First().First())
	case operator == "in" && f.isList(right.value) && right.value.form != str && right.value.Name() != "builtins.globals":
		f.learnListed(left.node)
	case operator == "<=" && left.node.Name() == "set":
		f.learnKeysListed(left.node)
	case operator == "==":
		f.learnEqual(left, right)
		f.learnEqual(right, left)
	}
}

func (f *frame) learnEqual(subject, other piece) {
	switch n := f.origin(subject.node); {
	case n.Kind() == syntax.Call && oneOf(n.Name(), "commonpath commonprefix"):
		for path := range n.Argument(0, "").Each() {
			f.confine(path)
		}
	case n.Kind() == syntax.Call && oneOf(n.Name(), "basename secure_filename") && n.Argument(0, "").Text() == other.node.Text():
		f.clear(other.node, f.paths)
	case other.value.fixed && !other.value.Tainted():
		f.learnListed(subject.node)
	case other.node.Name() == "netloc" || other.node.Name() == "host" || other.node.Name() == "get_host":
		f.clearURL(n, f.redirects)
	case other.value.Tainted():
		f.clear(subject.node, safety(other.value))
	}
}

// vouchForSigned notes that a match of two digests vouches for the variables that one of them was computed from.
func (f *frame) vouchForSigned(c *call) {
	f.vouch(c.node, func() {
		for _, a := range c.args {
			digest := f.origin(a.node)
			if digest.Kind() != syntax.Call || !naming.SpeaksOf(digest.Text(), "hmac digest hexdigest sign signature mac") {
				continue
			}
			for id := range digest.Find(syntax.Identifier) {
				if v := f.get(id.Text()); v != nil && v.refs == nil && f.module.IsUse(id) {
					f.clear(id, allRules)
				}
			}
		}
	})
}

// learnListed handles an expression that is one of the values that the program allows.
func (f *frame) learnListed(n syntax.Node) {
	f.clearURL(f.origin(n), f.urls)
	f.clear(n, allRules)
}

// clearURL vouches for a URL whose host has been checked, given as `urlparse(url).netloc`.
func (f *frame) clearURL(host syntax.Node, rules ruleSet) {
	if host.Kind() == syntax.Call && host.Name() == "lower" {
		host = host.First().First()
	}
	parse := host.First().Unparen()
	if b := semantic.Latest(f.module, parse); b.Value.OK() {
		parse = b.Value.Unparen()
	}
	if host.Kind() != syntax.Attribute || !oneOf(host.Name(), "netloc hostname host") || parse.Kind() != syntax.Call {
		return
	}
	f.clear(host.First(), rules)
	for part := range parse.Argument(0, "url").Find(syntax.Identifier) {
		if f.get(part.Text()) != nil {
			f.clear(part, rules)
		}
	}
}

// learnAbsent handles a text that is known not to hold another.
func (f *frame) learnAbsent(part *Value, whole syntax.Node) {
	if whole.Kind() == syntax.Call && whole.Name() == "split" || whole.Name() == "parts" {
		whole = whole.First()
		if whole.Kind() == syntax.Attribute && whole.Name() == "split" {
			whole = whole.First()
		}
	}
	switch part.constant {
	case "..", "../":
		f.mark(whole, noDots)
	case ".":
		f.mark(whole, noDots)
	case "/":
		f.clear(whole, f.paths)
	case "'", `"`, "`", "]":
		f.mark(whole, lacking(part.constant))
	case "\n":
		f.clear(whole, f.headers)
	}
}

// confine vouches for a path that lies below a folder, provided that ".." was resolved first.
func (f *frame) confine(path syntax.Node) {
	for _, t := range f.eval(path).allTaints() {
		if t.traits&(normalised|noDots) == 0 {
			return
		}
	}
	f.clear(path, f.paths)
}

// vouchForText notes what a true result of a string's or a path's method proves.
func (f *frame) vouchForText(name string, c *call) {
	subject, first := c.receiver.node, c.arg(0)
	switch {
	case oneOf(name, "isdigit isdecimal isnumeric isalnum isalpha isidentifier"):
		f.vouch(c.node, func() { f.clear(subject, allRules) })
	case first.Tainted():
	case name == "is_relative_to":
		f.vouch(c.node, func() { f.confine(subject) })
	case name == "relative_to":
		f.confine(subject)
	case name == "startswith":
		f.vouch(c.node, func() {
			f.confine(subject)
			if start := knownStart(some(append(slices.Clip(first.items), first)[0])); start != "" && start[0] != '-' {
				f.clear(subject, f.options)
			}
			if FixesHost(some(first.items...).Text()) || FixesHost(first.Text()) || first.Text() == Hole && !first.fixed {
				f.clear(subject, f.urls)
			}
		})
	}
}

// oneOf reports whether a word is in a list separated by spaces.
func oneOf(word, words string) bool { return naming.Among(word, words) }

// isList reports whether being in a container shows that a value is one that the program knows: no outside data chooses its keys.
func (f *frame) isList(container *Value) bool {
	return !slices.ContainsFunc(container.element().allTaints(), func(t taint) bool {
		return f.model.Outside&(1<<t.kind) != 0 && t.doubts == 0 && t.kind != f.public
	})
}
