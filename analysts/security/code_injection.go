package security

import (
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
)

func codeInjection() rule {
	return rule{
		Rule: audit.Rule{
			ID: "code-injection", Title: "Code injection", CWE: []int{94, 95}, Severity: audit.Critical,
			Doc: "Request data is run as Python, by eval, exec or the like, or is written to a .py file, so whoever sends it can do anything that the " +
				"server can.",
			Advice: "Parse the data instead: ast.literal_eval or json.loads for values, a dictionary of functions for " +
				"choices.",
		},
		Reaches: "code that the server runs",
		Flow:    flow.Rule{Kinds: []string{flow.Untrusted, typed}, Narrow: narrowCode},
	}
}

// narrowCode passes over the name of a module within a package that the program chose,
// and of a member unless its module can run anything.
func narrowCode(u flow.Use) *flow.Value {
	if (u.Form == "module" || u.Form == "member") && u.Operand.Lead() != "" ||
		u.Form == "member" && !naming.Among(u.Argument("0").Name(), "os subprocess builtins") {
		return nil
	}
	return narrowWritten("", ".py")(u)
}

// narrowWritten keeps what is written to a file only if the file's path has this folder and ending.
func narrowWritten(folder, ending string) func(flow.Use) *flow.Value {
	return func(u flow.Use) *flow.Value {
		if path := u.Receiver.Setting("0"); u.Form == "file" && (path == nil || !strings.HasSuffix(path.Text(), ending) || !strings.Contains(path.Text(), folder)) {
			return nil
		}
		return u.Operand
	}
}
