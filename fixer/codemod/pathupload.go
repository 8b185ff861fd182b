package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// checkUploadNames refuses an upload whose name holds a folder. Cutting the folder off would get a name past
// the program's own checks, and part it from its other uses. It reports whether it did, which it does only
// if nothing else in the path is untrusted, and the name is in the path's own last part: as a folder, `..` would
// still lead out. A name with no folder before it counts only where it is saved to: elsewhere it may be a path that the program set.
func (c confinement) checkUploadNames(n syntax.Node) bool {
	parts, _ := partsOf(c.Context, n)
	if parts == nil {
		parts = []syntax.Node{n}
	}
	var names []syntax.Node
	for i, part := range parts {
		t := c.ReadExpression(part)
		for _, at := range untrustedIn(c.Context, t, n) {
			hole := t.Cells[at].Hole
			if i == 0 && at == 0 && !c.saves() || i < len(parts)-1 || strings.Contains(t.Content[at:], "/") || hole.Format != "" || !c.isUploadName(hole.Node) {
				return false
			}
			names = append(names, hole.Node)
		}
	}
	if len(names) == 0 || c.makesFolders(n) {
		return false
	}
	if names = slices.DeleteFunc(names, c.isChecked); len(names) > 0 && refuseSeparators(c.Context, names) != nil {
		return false
	}
	for _, name := range names {
		c.held[name] = ""
	}
	c.Describe("Keep uploads inside their folder", "The sender chooses an upload's name, and could put folders and `..` into it. "+
		"Such a name is now refused. A browser sends one only when it uploads a whole folder.")
	return true
}

// isChecked reports whether the same value has been checked on every way to a name.
func (c confinement) isChecked(name syntax.Node) bool {
	for earlier := range c.held {
		if earlier != name && earlier.Text() == name.Text() && c.IsSameAt(earlier, name) {
			return true
		}
	}
	return false
}

// saves reports whether the finding's sink writes a file.
func (c confinement) saves() bool {
	mode, _ := c.Site.Argument(1, "mode").StringValue()
	return naming.Among(c.Site.Name(), "save write_text write_bytes") || c.Site.Name() == "open" && strings.ContainsAny(mode, "wax")
}

// makesFolders reports whether a path's function creates the folder that it lies in, as it would for the upload of a whole folder.
func (c confinement) makesFolders(n syntax.Node) bool {
	return slices.ContainsFunc(c.Takers(n), func(use syntax.Node) bool {
		return use.Parent().Name() == "parent" || c.Callee(use.Parent().Parent()) == "os.path.dirname"
	})
}

// isUploadName reports whether a value is the name that an uploaded file was sent with, or a part of it.
func (c confinement) isUploadName(n syntax.Node) bool {
	origin, found := c.OriginOf(n), false
	for _, field := range origin.Fields {
		switch {
		case field.Kind() == syntax.Attribute && field.Name() == "filename" && c.isUpload(field.First()):
			found = true
		case field.Kind() != syntax.Subscript || field.Field(syntax.FieldSubscript).Kind() == syntax.String:
			return false
		}
	}
	return found && origin.Unknown() == "" && !origin.Adds("/")
}

func (c confinement) isUpload(file syntax.Node) bool {
	declared := func(n syntax.Node) bool {
		_, p := c.Parameter(n)
		return catches(p.Type, "UploadFile FileStorage")
	}
	if declared(c.Value(file)) || c.Site.Name() == "save" && c.Site.First().First().Text() == file.Text() {
		return true
	}
	if loop := semantic.Latest(c.FileOf(file).Module, file).Name.Parent(); loop.Kind() == syntax.For && declared(loop.Field(syntax.FieldRight)) {
		return true
	}
	return slices.ContainsFunc(c.OriginOf(file).Fields, func(field syntax.Node) bool {
		return field.Kind() == syntax.Attribute && naming.Among(field.Name(), "files FILES")
	})
}
