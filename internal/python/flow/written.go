package flow

import (
	"slices"
	"strings"

	"sentinel/internal/markup"
	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Written is the kind, if a library declares it, of a record's text that code puts into HTML which it writes by hand.
// Frameworks pass records in with no type, so one is known by the name of its column.
const Written = "written"

// columnMark stands before the name of a column that is searched for.
const columnMark = "="

// written taints a column's text where it is put after a tag as it is.
func (f *frame) written(p piece, before string) *Value {
	if p.value.fixed || p.value.kinds&f.model.Outside != 0 || f.outsider || !p.node.OK() || !strings.Contains(before, "<") {
		return p.value
	}
	read := semantic.Origin(f.module, p.node)
	for read.Kind() == syntax.Boolean || read.Kind() == syntax.Call && read.First().Text() == "str" {
		if read.Kind() == syntax.Call {
			read = read.Argument(0, "")
		} else {
			read = read.First().Unparen()
		}
	}
	if read.Kind() != syntax.Attribute {
		return p.value
	}
	k, isDeclared := f.model.kindNamed(Written)
	if !isDeclared || !markup.HasTag(before) || !f.isColumn(read) {
		return p.value
	}
	t := f.begin(k, read, read.Name(), "")
	t.safe = allRules &^ f.markup
	return join(p.value, tainted([]taint{t}))
}

// isColumn reports whether an attribute is named as a column of free text is, in the running method's own class if it is read from self.
func (f *frame) isColumn(read syntax.Node) bool {
	name := read.Name()
	if read.First().Text() == "self" {
		return isTextField(some(f.get("self")), name)
	}
	if name == "url" { // a file field's, which is quoted
		return false
	}
	f.reads.own.Add(searchFor(columnMark + name))
	return oneOf(name, "first_name last_name") || f.columns.find(f.index, name, eachColumn) != nil
}

// eachColumn visits the columns of free text that a module's records declare.
func eachColumn(m *index.Module, visit func(string, syntax.Node)) {
	for _, s := range m.Symbols() {
		if !s.IsClass() {
			continue
		}
		for statement := range s.Node.Field(syntax.FieldBody).Each() {
			if declared := statement.First(); declared.Kind() == syntax.Assignment && holdsFreeText(declared) {
				visit(declared.First().Text(), declared)
			}
		}
	}
}

// holdsFreeText reports whether an assignment declares a column of Django's or SQLAlchemy's, for a text that nothing confines.
func holdsFreeText(declared syntax.Node) bool {
	column := declared.Field(syntax.FieldRight)
	if column.Kind() != syntax.Call || slices.ContainsFunc(column.Arguments(), func(a syntax.Argument) bool { return oneOf(a.Keyword, "choices validators editable") }) {
		return false
	}
	if oneOf(column.Name(), "Column mapped_column") {
		return slices.ContainsFunc(slices.Collect(declared.Find(syntax.Identifier)), func(id syntax.Node) bool {
			return oneOf(id.Text(), "str String Text Unicode UnicodeText VARCHAR TEXT")
		})
	}
	return oneOf(column.Name(), "CharField TextField URLField") && !oneOf(column.First().First().Name(), "forms serializers")
}
