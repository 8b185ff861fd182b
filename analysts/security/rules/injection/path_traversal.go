package injection

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
)

func pathTraversal() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "path-traversal", Title: "Path traversal", CWE: []int{22}, Severity: audit.High,
			Doc: "Request data decides which file is read, written or removed. With \"..\" or an absolute path it reaches " +
				"files outside the intended folder.",
			Advice: "Resolve the path and check that it lies within the folder, or use send_from_directory or " +
				"secure_filename.",
		},
		Aliases: "path traversal",
		Reaches: "a file's path",
		Flow:    flow.Rule{Context: flow.Path, IfFilled: []string{rule.Stored}, Forms: []string{"path-or-file", "upload"}, Narrow: narrowPath},
		Once:    true,
	}
}

// narrowPath tells a path from an uploaded file, where a library takes either.
func narrowPath(u flow.Use) *flow.Value {
	switch {
	case u.Operand.Name() == "io.StringIO", u.Operand.IsMapping(), u.Operand.IsInstance():
		return nil
	case u.Form == "upload" && (!u.Receiver.Tainted() || u.Receiver.IsInstance()):
		return nil
	case u.Form == "path-or-file":
		return u.Operand.NotUploaded()
	}
	return u.Operand
}
