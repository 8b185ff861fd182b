package secrets

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func cleartextPasswordLogging() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "cleartext-password-logging", Title: "Password in a log", CWE: []int{532, 312, 200}, Severity: audit.Medium,
			Doc: "A password is written to a log, or printed by a server. " +
				"Logs are kept long, copied widely and read by people who should not know passwords.",
			Advice: "Leave the password out of the message, and clear the logs that hold it.",
		},
		Aliases:         "logger credential",
		MendedByRemoval: true,
		On:              []syntax.Kind{syntax.Call},
		ReadsNames:      true,
		Check:           checkPasswordLogging,
	}
}

func checkPasswordLogging(p *rule.Pass, call syntax.Node) {
	switch call.Name() {
	case "debug", "info", "warning", "warn", "error", "exception", "critical", "log":
		if call.First().Kind() != syntax.Attribute || naming.Mentions(call.First(), "messages st parser") {
			return
		}
	case "print":
		if !p.Imports(rule.WebFrameworks) || call.Enclosing(syntax.Function).Name() == "handle" || !call.Enclosing(syntax.Function).OK() {
			return
		}
	default:
		return
	}
	const quickToSearch = 8 << 10
	if region := rule.Region(call); len(region.Text()) < quickToSearch && !rule.MentionsPassword(region) {
		return
	}
	if form := formWithPassword(p, call); form.OK() {
		p.ReportHabit(rule.Region(call), rule.Report{Site: call, Operand: form, Explanation: "What the request sent is written to the log whole, with its password."})
	} else if password := p.PasswordIn(call.Field(syntax.FieldArguments)); password.OK() {
		region := rule.Region(call)
		if call.Name() == "print" {
			region = p.Module.Root()
		}
		p.ReportHabit(region, rule.Report{Site: call, Operand: password, Explanation: "A password is written to the log as its owner typed it."})
	}
}

// formWithPassword returns a logged value, such as request.form, from which the function also reads a password.
func formWithPassword(p *rule.Pass, call syntax.Node) syntax.Node {
	for part := range semantic.Ingredients(p.Module, call.Field(syntax.FieldArguments)) {
		form := p.Origin(part)
		if !rule.Uses(form, "request") || !naming.Among(naming.Label(form), "form POST json data") && form.Name() != "get_json" {
			continue
		}
		for read := range p.Scan(rule.Region(call)).Find(syntax.Subscript, syntax.Call) {
			holder := read.First()
			if read.Kind() == syntax.Call {
				holder = holder.First()
			}
			if p.Origin(holder).Name() == form.Name() && p.IsClearPassword(read) {
				return part
			}
		}
	}
	return syntax.Node{}
}
