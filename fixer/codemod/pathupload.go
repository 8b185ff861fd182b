package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// cutUploadNames keeps only the last part of each upload's name in a path. It reports
// whether it did, which it does only if nothing else in the path is untrusted, and the
// name is in the path's own last part: as a folder, `..` would still lead out. A name with no
// folder before it is cut only where it is saved to: elsewhere it may be a path that the program set.
func (c confinement) cutUploadNames(n syntax.Node) bool {
	parts, isPathlib := partsOf(c.Context, n)
	if parts == nil {
		parts = []syntax.Node{n}
	}
	var holes []*rewrite.Hole
	for i, part := range parts {
		t := c.ReadExpression(part)
		for _, at := range untrustedIn(c.Context, t, n) {
			if i == 0 && at == 0 && !c.saves() || i < len(parts)-1 || strings.Contains(t.Content[at:], "/") {
				return false
			}
			holes = append(holes, t.Cells[at].Hole)
		}
	}
	if len(holes) == 0 || c.makesFolders(n) || slices.ContainsFunc(holes, func(h *rewrite.Hole) bool { return h.Format != "" || !c.isUploadName(h.Node) }) {
		return false
	}
	for _, h := range holes {
		if path := c.Imported(h.Node, "pathlib", "Path"); path != "" && (isPathlib || c.Imported(h.Node, "os", "path") == "") {
			c.Replace(h.Node, path+"("+h.Node.Text()+").name")
		} else {
			c.Replace(h.Node, c.Use(h.Node, "os", "path.basename")+"("+h.Node.Text()+")")
		}
	}
	c.Describe("Keep uploads inside their folder", "The sender chooses an upload's name, and could put folders and `..` into it. "+
		"Only its last part is now used, which is all that a browser sends.")
	return true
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
