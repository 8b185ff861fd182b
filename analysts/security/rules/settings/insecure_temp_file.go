package settings

import (
	"path"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

func insecureTempFile() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "insecure-temp-file", Title: "Insecure temporary file", CWE: []int{377, 379}, Severity: audit.Low,
			Doc: "A temporary file is named first and created later, or a server writes one under a fixed name in /tmp. Another user " +
				"of the machine can put a link there first, and so read the data or have another file overwritten.",
			Advice: "Use tempfile.NamedTemporaryFile, mkstemp or TemporaryDirectory.",
		},
		Aliases: "108 306 mktemp tmp tempfile",
		On:      []syntax.Kind{syntax.Call},
		Check:   checkTempFile,
	}
}

func checkTempFile(p *rule.Pass, call syntax.Node) {
	switch p.Callee(call) {
	case "tempfile.mktemp", "os.tempnam", "os.tmpnam":
		if !call.Argument(2, "dir").OK() {
			p.Report(rule.Report{Site: call, Explanation: "The file is named here and created later, so another user can create it first."})
		}
	case "builtins.open":
		if mode, _ := call.Argument(1, "mode").StringValue(); !strings.ContainsAny(mode, "wa") || !p.Imports(rule.WebFrameworks) {
			return
		}
		if name, _ := p.Origin(call.Argument(0, "file")).StringValue(); path.Dir(name) == "/tmp" || path.Dir(name) == "/var/tmp" {
			p.ReportHabit(p.Module.Root(), rule.Report{Site: call, Explanation: "The file has a fixed name in a folder where every user can create files.",
				Doubt: "The server may have its machine or container to itself."})
		}
	}
}
