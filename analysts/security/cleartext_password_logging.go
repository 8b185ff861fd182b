package security

import (
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func cleartextPasswordLogging() rule {
	return rule{
		Rule: audit.Rule{
			ID: "cleartext-password-logging", Title: "Password in a log", CWE: []int{532, 312, 200}, Severity: audit.Medium,
			Doc: "A password is written to a log, or printed by a server, or SQLite is told to print every statement with its " +
				"values. Logs are kept long, copied widely and read by people who should not know passwords.",
			Advice: "Leave the password out of the message, and clear the logs that hold it.",
		},
		On:    []syntax.Kind{syntax.Call},
		Check: checkPasswordLogging,
	}
}

func checkPasswordLogging(p *pass, call syntax.Node) {
	switch call.Name() {
	case "set_trace_callback":
		if p.Name(call.Argument(0, "")) == "builtins.print" && !p.IsUndeployed(call) && !p.IsAskedFor(call, "verbose trace echo") {
			p.ReportHabit(p.Module.Root(), report{Site: call, Subject: "set_trace_callback", Severity: audit.Low,
				Explanation: "SQLite prints every statement with its values, passwords and personal data included."})
		}
		return
	case "debug", "info", "warning", "warn", "error", "exception", "critical", "log":
		if call.First().Kind() != syntax.Attribute || naming.SpeaksOf(call.First().Text(), "messages st parser") {
			return
		}
	case "print":
		if !p.Imports(webFrameworks) || call.Enclosing(syntax.Function).Name() == "handle" || !call.Enclosing(syntax.Function).OK() {
			return
		}
	default:
		return
	}
	const quickToSearch = 8 << 10
	if region := regionOf(call); len(region.Text()) < quickToSearch && !mentionsPassword(region) {
		return
	}
	if password := p.PasswordIn(call.Field(syntax.FieldArguments)); password.OK() && !p.IsUndeployed(call) {
		region := regionOf(call)
		if call.Name() == "print" {
			region = p.Module.Root()
		}
		p.ReportHabit(region, report{Site: call, Operand: password, Explanation: "A password is written to the log as its owner typed it."})
	}
}
