package codemod

import (
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// createTempFile replaces tempfile.mktemp, which only names a file, by mkstemp,
// which also creates it. It is safe where the code goes on to write the file in a
// way that does not mind if it exists.
func createTempFile(x *fix) error {
	variable := target(x.site)
	switch assignment := variable.Parent(); {
	case x.callee(x.site) != "tempfile.mktemp":
		return decline("other code may expect the file under this name")
	case assignment.Kind() == syntax.AugmentedAssignment || assignment.Field(syntax.FieldType).OK() || !unconditional(x.site) || !isOverwritten(x.takers(x.site)):
		return decline("the code may need the file not to exist yet")
	}
	descriptor, create := x.variable(x.site, "fd", "descriptor"), x.useName(x.site, "tempfile", "mkstemp")
	closing := x.use(x.site, "os", "close") + "(" + descriptor + ")"
	if variable.OK() {
		x.change(x.file, insertion(variable.Span().Start, descriptor+", "))
		x.replace(x.site.First(), create)
		x.after(x.site, closing)
	} else {
		name := x.variable(x.site, "path", "temp_path")
		x.before(x.site, descriptor+", "+name+" = "+create+x.site.Field(syntax.FieldArguments).Text(), closing)
		x.replace(x.site, name)
	}
	x.describe("Create the temporary file safely", "mkstemp creates the file in the step that names it, so nobody can put a link there first. Only its owner can read it.")
	return nil
}

// isOverwritten reports whether the uses of a path write the file before anything asks whether it exists.
func isOverwritten(uses []syntax.Node) bool {
	for _, use := range uses {
		call := use.Parent().Parent()
		if call.Name() == "Path" {
			call = call.Parent().Parent()
		}
		mode, _ := call.Argument(1, "mode").StringValue()
		switch {
		case naming.Among(call.Name(), "exists isfile lexists mkdir makedirs mkfifo symlink link bind copytree") || call.Name() == "open" && strings.Contains(mode, "x"):
			return false
		case call.Name() == "open" && strings.ContainsAny(mode, "wa"), naming.Among(call.Name(), "write_text write_bytes save savefig to_csv urlretrieve copy copyfile"):
			return true
		}
	}
	return false
}
