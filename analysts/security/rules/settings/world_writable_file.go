package settings

import (
	"cmp"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func worldWritableFile() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "world-writable-file", Title: "File that anyone may change", CWE: []int{732, 276}, Severity: audit.Low,
			Doc:    "chmod lets every user of the machine write to a file or folder. Shared folders with the sticky bit are not reported.",
			Advice: "Give write permission only to the owner, or to a group.",
		},
		Aliases: "103 chmod permissions",
		On:      []syntax.Kind{syntax.Call},
		Check:   checkPermissions,
	}
}

func checkPermissions(p *rule.Pass, call syntax.Node) {
	const othersWrite, sticky = 0o002, 0o1000
	if call.Name() != "chmod" || len(call.Arguments()) == 0 {
		return
	}
	mode := cmp.Or(call.Argument(1, "mode"), call.Argument(0, ""))
	if !mode.OK() || naming.Mentions(p.Scan(rule.Region(call)), "rmtree unlink remove socket sock") {
		return
	}
	if bits, ok := p.Constant(mode).(int64); ok && bits&othersWrite != 0 && bits&sticky == 0 {
		p.Report(rule.Report{Site: call, Operand: mode, Explanation: "Every user of the machine may change this file.",
			Doubt: "It matters only on a machine that has other users, which a container has not.", NoFix: "the code does not show which other users need to write to it"})
	}
}
