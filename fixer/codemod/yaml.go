package codemod

import (
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// loadSafely replaces PyYAML's loaders that build any object by the one that
// builds plain data. It is safe unless the repository has documents or
// constructors that need more. Pickle and its kin have no safe way to read what
// they wrote, so those get advice.
func loadSafely(x *fix) error {
	module, name, _ := strings.Cut(x.callee(x.site), ".")
	if module != "yaml" || !strings.Contains(name, "load") {
		return advise("another format could not read the data that is already stored or sent in this one: move the writers and readers to JSON together")
	}
	if where := x.pythonTags(); where != "" {
		return advise("%s keeps Python objects in YAML, which the safe loader refuses: register each type on SafeLoader first", where)
	}
	x.describe("Load YAML safely", "The safe loader reads the same plain data, and refuses the tags that build Python objects or call functions.")
	loader := x.site.Argument(1, "Loader")
	switch kind := x.resolve(loader); {
	case spreads(x.site) || loader.OK() && !strings.HasPrefix(kind, "yaml."):
		return decline("the loader is the repository's own")
	case strings.HasPrefix(kind, "yaml.C"):
		x.replace(loader, x.useName(loader, "yaml", "CSafeLoader"))
		return nil
	case loader.OK():
		x.drop(loader)
	}
	safe := "safe_load"
	if strings.HasSuffix(name, "_all") {
		safe += "_all"
	}
	x.replace(x.site.First(), x.useName(x.site, "yaml", safe))
	return nil
}

var customTag = pattern(`yaml\.add_(?:multi_)?constructor\(|\(\s*(?:yaml\.)?YAMLObject\s*\)`)

// pythonTags names a file that shows YAML with Python objects in it.
func (x *fix) pythonTags() string {
	for name, content := range x.texts(".yaml", ".yml", ".py") {
		if strings.HasSuffix(name, ".py") && customTag().MatchString(content) || !strings.HasSuffix(name, ".py") && hasHonestTag(content) {
			return name
		}
	}
	for call := range x.file.Root().Find(syntax.Call) {
		if !naming.Among(x.callee(call), "yaml.dump yaml.dump_all") {
			continue
		}
		for part := range x.value(call.Argument(0, "data")).Find(syntax.Tuple, syntax.Call, syntax.Identifier) {
			class := x.Index.Definition(x.file.Module, part)
			if part.Kind() == syntax.Tuple || class != nil && class.IsClass() || part.Text() == "self" && part.Parent().Kind() != syntax.Attribute {
				return x.file.Path
			}
		}
	}
	return ""
}

var pythonTag = pattern(`!!python/\S+`)

// hasHonestTag reports whether a document has a Python tag that is no sample of an attack, nor one of MkDocs's.
func hasHonestTag(document string) bool {
	for _, tag := range pythonTag().FindAllString(document, -1) {
		if !naming.SpeaksOf(tag, "os subprocess eval exec builtins pymdownx material materialx") {
			return true
		}
	}
	return false
}
