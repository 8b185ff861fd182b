package codemod

import (
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
)

// yamlFix replaces PyYAML's loaders that build any object by the one that
// builds plain data. That is right unless the repository has documents or
// constructors that need more. Pickle and its kin have no safe way to read what
// they wrote, so those get advice.
func yamlFix() fix.Codemod { return fix.Codemod{Rule: "unsafe-deserialization", Run: loadSafely} }

func loadSafely(x *fix.Context) error {
	type key struct{}
	module, name, _ := strings.Cut(x.Callee(x.Site), ".")
	if module != "yaml" || !strings.Contains(name, "load") {
		return fix.Advise("another format could not read the data that is already stored or sent in this one: move the writers and readers to JSON together")
	}
	if where := rewrite.Once(x.Workspace, key{}, func() string { return pythonTags(x) }); where != "" {
		return fix.Advise("%s keeps Python objects in YAML, which the safe loader refuses: register each type on SafeLoader first", where)
	}
	if naming.SpeaksOf(name+" "+x.Site.Argument(1, "Loader").Name(), "unsafe") && slices.ContainsFunc(x.CallsNamed("dump"), func(call syntax.Node) bool { return x.Callee(call) == "yaml.dump" }) {
		return fix.Advise("the code asks for the unsafe loader by name, and yaml.dump here may write the Python objects that it reads: use safe_dump first")
	}
	x.Describe("Load YAML safely", "The safe loader reads the same plain data, and refuses the tags that build Python objects or call functions.")
	loader := x.Site.Argument(1, "Loader")
	switch kind := x.Resolve(loader); {
	case rewrite.Spreads(x.Site) || loader.OK() && !strings.HasPrefix(kind, "yaml."):
		return fix.Decline("the loader is the repository's own")
	case strings.HasPrefix(kind, "yaml.C"):
		x.Replace(loader, sibling(x, loader, "CSafeLoader"))
		return nil
	case loader.OK():
		x.Drop(loader)
	}
	safe := "safe_load"
	if strings.HasSuffix(name, "_all") {
		safe += "_all"
	}
	x.Replace(x.Site.First(), sibling(x, x.Site.First(), safe))
	return nil
}

// sibling spells another member of PyYAML in the way that the code spells one. The import may be optional.
func sibling(x *fix.Context, member syntax.Node, name string) string {
	if member.Kind() == syntax.Attribute && x.Resolve(member.First()) == "yaml" {
		return member.First().Text() + "." + name
	}
	return x.UseName(member, "yaml", name)
}

// pythonTags names a file that shows YAML with Python objects in it.
func pythonTags(x *fix.Context) string {
	for name, content := range x.Texts(".yaml", ".yml") {
		if hasHonestTag(content) {
			return name
		}
	}
	for n := range x.Nodes(syntax.Call, syntax.Class) {
		if n.Kind() == syntax.Class && catches(n.Field(syntax.FieldSuperclasses), "YAMLObject") ||
			naming.Among(n.Name(), "add_constructor add_multi_constructor dump dump_all") && needsTags(x, n) {
			return x.FileOf(n).Path
		}
	}
	return ""
}

// needsTags reports whether a call registers a tag on PyYAML's other loaders, or dumps what is no plain data.
func needsTags(x *fix.Context, call syntax.Node) bool {
	if !naming.Among(x.Callee(call), "yaml.dump yaml.dump_all") {
		return naming.Among(x.Callee(call), "yaml.add_constructor yaml.add_multi_constructor")
	}
	for part := range x.Value(call.Argument(0, "data")).Find(syntax.Tuple, syntax.Call, syntax.Identifier) {
		class := x.Definition(part)
		if part.Kind() == syntax.Tuple || class != nil && class.IsClass() || part.Text() == "self" && part.Parent().Kind() != syntax.Attribute {
			return true
		}
	}
	return false
}

var pythonTag = fix.Pattern(`!!python/\S+`)

// hasHonestTag reports whether a document has a Python tag that is no sample of an attack, nor one of MkDocs's.
func hasHonestTag(document string) bool {
	for _, tag := range pythonTag().FindAllString(document, -1) {
		if !naming.SpeaksOf(tag, "os subprocess eval exec builtins pymdownx material materialx") {
			return true
		}
	}
	return false
}
