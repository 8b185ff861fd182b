package flow

import (
	"slices"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/syntax"
)

// attribute is `v.name`.
func (f *frame) attribute(v *Value, name string, n syntax.Node) *Value {
	var found *Value
	for _, known := range v.fields {
		if known.key[0] == '.' && known.key[1:] == name {
			if found = known.value; !known.maybe {
				return found
			}
		}
	}
	if name == "sep" && oneOf(v.Name(), "os os.path") {
		return constant("/")
	}
	var member *Value
	for _, r := range v.refs {
		member = join(member, f.memberOf(v, r, name, n))
	}
	if member == nil {
		member = f.unknownMember(v, name, n)
	} else if len(v.taints) > 0 && member.holdsData() {
		member = join(member, tainted(v.taints))
	}
	if !member.Tainted() && n.Kind() == syntax.Attribute && n.First().Text() == "self" && f.about == aFunction && isTextField(v, name) {
		member = f.fromRecord(member, n.First()).readUnder(f.at(n), readAsAttribute, name)
	}
	if (name == "id" || name == "pk") && member.Tainted() && member.kinds&(f.model.Outside|1<<unseen) == 0 {
		member = number // of a row
	}
	if member.Tainted() {
		member = f.ofFile(member, v, name)
		if len(v.taints) > 0 && n.Role() != syntax.FieldFunction {
			member = f.validated(v, name, member.readUnder(f.at(n), readAsAttribute, name), asModel)
		}
		if field := n.First(); name == "data" && field.Kind() == syntax.Attribute && isPath(field) && v.Name() != "" {
			member = f.validated(f.eval(field.First()), field.Name(), member, asWidget)
		}
	}
	return f.sourced(f.named(name), join(found, member), n)
}

// ofFile knows which attributes of an upload or a path are the file, its name, or a name without a folder.
func (f *frame) ofFile(member, object *Value, name string) *Value {
	switch {
	case name == "file":
		return member.marked(upload, 0)
	case object.Name() == "pathlib.Path" && oneOf(name, "name stem suffix"), name == "name" && (isSentFile(object) || isSentData(object)):
		return member.marked(0, upload).safeFor(f.paths)
	case name == "filename" || name == "name":
		return member.marked(0, upload)
	}
	return member
}

// isSentFile knows a request's upload. Only Django calls its file's name `name`, and keeps only the last part of it.
func isSentFile(v *Value) bool {
	return len(v.taints) > 0 && !slices.ContainsFunc(v.taints, func(t taint) bool { return t.traits&upload == 0 || t.kind != untrusted })
}

// isSentData knows an entry of what a Django form or the REST framework has parsed. One that has attributes is an upload or a record.
func isSentData(v *Value) bool {
	isForm := func(t taint) bool {
		source := t.trail.list()[0].node.Name()
		return source == "cleaned_data" || source == "data" && t.traits&parsed != 0
	}
	return v.refs == nil && len(v.taints) > 0 && !slices.ContainsFunc(v.taints, func(t taint) bool {
		return t.kind != untrusted || t.slots != 0 || !isForm(t)
	})
}

// holdsData reports whether a member that a class declares is filled with text when its object is.
func (v *Value) holdsData() bool {
	isNumber := v.fixed && v.form == other
	return !isNumber && !slices.ContainsFunc(v.refs, func(r ref) bool { return r.is != isInstance })
}

func (f *frame) unknownMember(v *Value, name string, n syntax.Node) *Value {
	member := tainted(v.taints)
	switch {
	case n.Role() == syntax.FieldFunction:
		return member
	case name == "request" && n.First().Text() == "self":
		return join(libraryRef(f.requestType(f.module)), member)
	}
	at := f.model.Duck(name)
	if at != nil && at.Members != nil && !at.Acts() { // as in client.chat.completions.create
		return join(libraryRef(at), member)
	}
	if member = f.sourced(at, member, n); at != nil && at.Does == model.Cleaned {
		return f.cleaned(v, member)
	}
	return member
}

func (f *frame) memberOf(v *Value, r ref, name string, n syntax.Node) *Value {
	switch r.is {
	case isLibrary:
		if at := r.lib.Get(name); at != nil {
			return f.libraryValue(at, n)
		}
	case isPackage:
		if v := f.export(r.pkg, name, maxHops); v != nil {
			return f.sourcedByType(v, n)
		}
	case isClass, isInstance, isSuper:
		return f.classMember(v, r, name, n)
	case isFunction:
		if oneOf(name, "delay delay_on_commit s si __call__ __wrapped__") {
			return v
		}
	}
	return nil
}

func (f *frame) libraryValue(at *model.Member, n syntax.Node) *Value {
	return f.sourced(at, refer(ref{lib: at}), n)
}

// sourcedByType taints an imported name that is itself a source.
func (f *frame) sourcedByType(v *Value, n syntax.Node) *Value {
	if len(v.refs) > 0 && !v.Tainted() {
		return f.sourced(v.refs[0].lib, v, n)
	}
	return v
}

// sourced adds the taint of a source, if the member is one.
func (f *frame) sourced(at *model.Member, v *Value, n syntax.Node) *Value {
	if at == nil || at.Source == nil || at.Source.Path && f.situation().fixedPath || v.constant != nil || v.kinds&(1<<at.Source.Kind) != 0 {
		return v
	}
	t := f.begin(at.Source.Kind, n, "", at.Source.In)
	t.safe = at.Source.Safe
	if at.Source.Parsed {
		t.traits = parsed
	} else if at.Source.Upload {
		t.traits = upload
	}
	next := *v
	next.taints, next.fixed = merge(v.taints, t), false
	return next.sealed()
}
