package codemod

import (
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// tempFileFix replaces tempfile.mktemp, which only names a file, by mkstemp,
// which also creates it. That is right where the code goes on to write the file in a
// way that does not mind if it exists.
func tempFileFix() fix.Codemod { return fix.Codemod{Rule: "insecure-temp-file", Run: createTempFile} }

func createTempFile(x *fix.Context) error {
	variable := semantic.Target(x.Site)
	switch assignment := variable.Parent(); {
	case x.Callee(x.Site) != "tempfile.mktemp":
		return fix.Decline("other code may expect the file under this name")
	case assignment.Kind() == syntax.AugmentedAssignment || assignment.Field(syntax.FieldType).OK() || !rewrite.Unconditional(x.Site) || !isOverwritten(x.Takers(x.Site)):
		return fix.Decline("the code may need the file not to exist yet")
	}
	descriptor, create := x.Variable(x.Site, "fd", "descriptor"), x.UseName(x.Site, "tempfile", "mkstemp")
	closing := x.Use(x.Site, "os", "close") + "(" + descriptor + ")"
	if variable.OK() {
		x.Change(x.File, rewrite.Insertion(variable.Span().Start, descriptor+", "))
		x.Replace(x.Site.First(), create)
		x.After(x.Site, closing)
	} else {
		name := x.Variable(x.Site, "path", "temp_path")
		x.Before(x.Site, descriptor+", "+name+" = "+create+x.Site.Field(syntax.FieldArguments).Text(), closing)
		x.Replace(x.Site, name)
	}
	x.Describe("Create the temporary file safely", "mkstemp creates the file in the step that names it, so nobody can put a link there first. Only its owner can read it.")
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
