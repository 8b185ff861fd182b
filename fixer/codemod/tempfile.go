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
	if x.callee(x.site) != "tempfile.mktemp" || !variable.OK() || variable.Parent().Kind() != syntax.Assignment || variable.Parent().Field(syntax.FieldType).OK() {
		return decline("other code may expect the file under this name")
	}
	written := false
	for _, use := range x.readers(variable) {
		call := use.Parent().Parent()
		mode, _ := call.Argument(1, "mode").StringValue()
		if !written && naming.Among(call.Name(), "exists isfile lexists mkdir makedirs mkfifo symlink link bind copytree") || strings.Contains(mode, "x") {
			written = false
			break
		}
		written = written || call.Name() == "open" && strings.ContainsAny(mode, "wa") || naming.Among(call.Name(), "save savefig to_csv urlretrieve copy copyfile")
	}
	if !written {
		return decline("the code may need the file not to exist yet")
	}
	descriptor := x.variable(x.site, "fd", "descriptor")
	x.change(x.file, insertion(variable.Span().Start, descriptor+", "))
	x.replace(x.site.First(), x.useName(x.site, "tempfile", "mkstemp"))
	x.after(x.site, x.use(x.site, "os", "close")+"("+descriptor+")")
	x.describe("Create the temporary file safely", "mkstemp creates the file in the step that names it, so nobody can put a link there first. Only its owner can read it.")
	return nil
}
