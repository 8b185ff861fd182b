package flow

import (
	"slices"

	"sentinel/internal/python/syntax"
)

// StoredField is a field of a kind of record in a database. Record is the name of its class.
type StoredField struct{ Record, Name string }

// storedField tells from a trail which field of a query's record it has read. It is zero if the trail does not show that.
func storedField(steps []*step) StoredField {
	record := recordOf(steps[0].node)
	var names []string
	for _, s := range steps {
		if s.note == readAsAttribute {
			names = append(names, s.key)
		}
	}
	if record == "" || len(names) != 1 {
		return StoredField{}
	}
	return StoredField{record, names[0]}
}

// recordOf names the class in `Class.objects.filter()`, `get_object_or_404(Class)` or `session.query(Class)`.
func recordOf(n syntax.Node) string {
	if n.Text() == "self" {
		return n.Enclosing(syntax.Class).Name()
	}
	if n.Role() == syntax.FieldFunction {
		n = n.Parent()
	}
	for ; n.Is(syntax.Call, syntax.Attribute); n = n.First() {
		if first := n.Argument(0, ""); n.Kind() == syntax.Call && isClassName(first.Name()) {
			return first.Name()
		}
		if n.Kind() == syntax.Attribute && isClassName(n.First().Name()) {
			return n.First().Name()
		}
	}
	return ""
}

func isClassName(name string) bool {
	return len(name) > 1 && 'A' <= name[0] && name[0] <= 'Z' && slices.ContainsFunc([]byte(name), func(b byte) bool { return 'a' <= b && b <= 'z' })
}

// store notes that outside data, which no check has vouched for, is put into a field of a record.
func (f *frame) store(record, name string, v *Value) {
	if record == "" || f.outsider || v.kinds&f.model.Outside == 0 {
		return
	}
	if slices.ContainsFunc(v.allTaints(), func(t taint) bool { return f.model.Outside&(1<<t.kind) != 0 && t.safe&f.urls != f.urls }) {
		f.stores = union(f.stores, []StoredField{{record, name}})
	}
}

// storeKeywords notes the fields that a call such as `Class(url=x)` or `Class.objects.create(url=x)` fills.
func (f *frame) storeKeywords(record string, c *call) {
	for _, a := range c.args {
		if a.keyword != "" && a.keyword != "defaults" {
			f.store(record, a.keyword, a.value)
			continue
		}
		for _, entry := range a.value.fields {
			if isEntry(entry) && (a.stars == 2 || a.keyword != "") {
				f.store(record, entry.key[1:], entry.value)
			}
		}
	}
}

// recordIn names the class of an object that a database keeps, or that a query returns.
func recordIn(object *Value) string {
	for _, r := range object.refs {
		if r.is == isInstance && isRecord(r.place) {
			return r.node.Name()
		}
	}
	for _, t := range object.taints {
		if t.slots == 0 {
			return recordOf(t.trail.list()[0].node)
		}
	}
	return ""
}

// isRecord reports whether a class declares its fields by calls and has a base, as an ORM's models do.
func isRecord(class place) bool {
	return class.node.Field(syntax.FieldSuperclasses).OK() && slices.ContainsFunc(class.node.Field(syntax.FieldBody).Children(), func(s syntax.Node) bool {
		return s.First().Kind() == syntax.Assignment && s.First().Field(syntax.FieldRight).Kind() == syntax.Call
	})
}

// fromRecord taints what is read from a database where no model says so, for the rules that ask whether a request fills the field.
func (f *frame) fromRecord(v *Value, n syntax.Node) *Value {
	i := slices.IndexFunc(f.model.rules, func(r Rule) bool { return r.IfFilled != nil })
	if i < 0 {
		return v
	}
	t := f.begin(f.model.judged[i][len(f.model.judged[i])-1], n, "", "")
	for rule, minded := range f.model.Minds {
		if slices.Contains(minded, t.kind) {
			t.safe |= 1 << rule
		}
	}
	return join(v, tainted([]taint{t}))
}

// isTextField reports whether an object's own class declares an attribute as a column that may hold a text.
func isTextField(object *Value, name string) bool {
	if len(object.refs) != 1 || object.refs[0].is != isInstance {
		return false
	}
	own := object.refs[0].module.Inside(object.refs[0].node).Own(name)
	return len(own) == 1 && holdsFreeText(own[0].Name.Parent())
}

// storeListed notes the fields that a form or a serializer fills, by the model and the fields that its Meta names.
func (f *frame) storeListed(form place, c *call) {
	meta := form.module.Inside(form.node).Own("Meta")
	if len(meta) == 0 || meta[0].Symbol == nil {
		return
	}
	settings := form.module.Inside(meta[0].Symbol.Node)
	record, fields := settings.Own("model"), settings.Own("fields")
	if len(record) == 0 || len(fields) == 0 {
		return
	}
	data, _ := c.find("data")
	for n := range fields[0].Value.Find(syntax.String) {
		name, _ := n.StringValue()
		f.store(record[0].Value.Name(), name, blend(c.arg(0), data.value))
	}
}
