package flow

import (
	"sentinel/internal/python/syntax"
)

// noteSaved follows outside data into a file. From then on the file's path stands for its contents, as one that a request names does.
func (f *frame) noteSaved(c *call) {
	var data *Value
	var file syntax.Node
	switch c.node.Name() {
	case "save": // of an upload
		if data, file = c.receiver.value, c.node.Argument(0, "dst"); data.IsInstance() {
			return
		}
	case "write", "write_bytes", "write_text":
		data, file = c.arg(0), c.receiver.node
	case "extractall":
		data, file = c.receiver.value, c.node.Argument(0, "path")
	case "copyfileobj":
		data, file = c.arg(0), c.node.Argument(1, "fdst")
	default:
		return
	}
	opener := f.model.Find("builtins.open")
	if data.kinds&f.model.Outside == 0 || opener == nil || opener.Cleans == 0 {
		return
	}
	if opened := f.openedAs(file); opened.Name() == "open" {
		if file = opened.Argument(0, "file"); f.eval(opened.First().First()).Name() == "pathlib.Path" {
			file = opened.First().First()
		}
	} else if c.node.Name() == "write" && opened.Name() != "NamedTemporaryFile" {
		return
	}
	if file.Kind() == syntax.Call && file.First().Text() == "str" {
		file = file.Argument(0, "")
	}
	if file.Name() == "name" { // of a temporary file
		file = file.First()
	}
	if isPath(file) {
		contents := blend(data).without(^f.model.Outside).marked(0, upload|parsed|built).safeFor(opener.Cleans).through(f.at(c.node), savedIn, file.Text())
		f.replace(file, f.eval(file).alsoTainted(contents))
	}
}

// openedAs gives the call whose result a variable holds, by an assignment or by the `with` that it is used in.
func (f *frame) openedAs(file syntax.Node) syntax.Node {
	for with := file.Enclosing(syntax.With); with.OK(); with = with.Enclosing(syntax.With) {
		for item := range with.First().Each() {
			if bound := item.First(); bound.Kind() == syntax.AsPattern && bound.Field(syntax.FieldAlias).Text() == file.Text() {
				return bound.First()
			}
		}
	}
	return f.origin(file)
}

// alsoTainted is the same object or text, with another value's taint beside its own.
func (v *Value) alsoTainted(by *Value) *Value {
	next := *v
	next.taints, next.constant, next.fixed = mergeAll(v.taints, by.taints), nil, false
	return next.sealed()
}
