package security

import (
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func passwordInResponse() rule {
	return rule{
		Rule: audit.Rule{
			ID: "password-in-response", Title: "Stored secret sent to the client", CWE: []int{200, 522, 201, 213}, Severity: audit.High,
			Doc: "A response, a model's JSON form or a REST framework serializer holds a user's stored password or its hash. " +
				"A hash lets its reader guess the password at leisure. A response that holds the whole environment, or the " +
				"application's SECRET_KEY, is reported too.",
			Advice: "Leave the field out, or mark it write_only.",
		},
		On:    []syntax.Kind{syntax.Pair, syntax.Assignment, syntax.Module},
		Check: checkPasswordSent,
	}
}

func checkPasswordSent(p *pass, n syntax.Node) {
	switch s := settingAt(n); {
	case n.Kind() == syntax.Module:
		checkSettingsSent(p, n)
	case s.name == "fields" && serialisesPassword(p, s),
		n.Kind() == syntax.Pair && naming.Among(s.name, "password passwd password_hash hashed_password") && isStoredPassword(p, s.value) && isSent(p, n):
		if !p.IsUndeployed(n) {
			p.ReportHabit(p.Module.Root(), report{Site: n, Subject: "password", Explanation: "The stored password, or its hash, is part of what clients receive.",
				NoFix: "clients may rely on the fields of this response"})
		}
	}
}

func checkSettingsSent(p *pass, module syntax.Node) {
	const maxVariables = 2
	if !strings.Contains(module.Text(), "os.environ") && !strings.Contains(module.Text(), "SECRET_KEY") {
		return
	}
	for n := range module.Find(syntax.Attribute, syntax.Subscript) {
		if !holdsSecrets(n) || p.IsUndeployed(n) {
			continue
		}
		if site := p.sentAt(n, maxVariables); site.OK() && !strings.Contains(site.Text(), "render") && !p.IsAskedFor(n, "debug") {
			p.ReportHabit(regionOf(n), report{Site: site, Subject: "settings", Explanation: "The server's secret settings are part of what clients receive.",
				NoFix: "clients may rely on the fields of this response"})
		}
	}
}

// holdsSecrets knows the whole environment and the signing key, where they are passed on as they are.
func holdsSecrets(n syntax.Node) bool {
	return n.Parent().Is(syntax.ArgumentList, syntax.Pair, syntax.KeywordArgument, syntax.Interpolation) &&
		(n.Text() == "os.environ" || naming.Label(n) == "SECRET_KEY")
}

func isStoredPassword(p *pass, value syntax.Node) bool {
	return value.Is(syntax.Attribute, syntax.Subscript) && !p.IsClearPassword(value) && !naming.SpeaksOf(value.Text(), "errors error form request config settings")
}

// isSent knows an entry of a response, or of the JSON form of a database model.
func isSent(p *pass, entry syntax.Node) bool {
	const maxVariables = 2
	function := entry.Enclosing(syntax.Function)
	if naming.SpeaksOf(function.Name(), "json serialize serialise") && isModel(function.Enclosing(syntax.Class)) ||
		naming.SpeaksOf(function.Name(), "dict dump") && isTable(function.Enclosing(syntax.Class)) {
		return true
	}
	if added := entry.Parent().Parent().Parent(); added.Kind() == syntax.Call && added.Name() == "append" {
		return p.variableSentAt(added, added.First().First(), maxVariables).OK()
	}
	return p.sentAt(entry, maxVariables).OK() && !strings.Contains(entry.Statement().Text(), "render")
}

func isModel(class syntax.Node) bool {
	return naming.SpeaksOf(class.Field(syntax.FieldSuperclasses).Text(), "model base document sqlmodel")
}

// serialisesPassword knows a ModelSerializer that lists the password and does nothing to keep it from being read.
func serialisesPassword(p *pass, fields setting) bool {
	serializer := fields.node.Enclosing(syntax.Class).Enclosing(syntax.Class)
	text := serializer.Text()
	return strings.Contains(serializer.Field(syntax.FieldSuperclasses).Text(), "ModelSerializer") && p.ItemWith(fields.value, "password").OK() &&
		!strings.Contains(text, "write_only") && !strings.Contains(text, "to_representation") && !strings.Contains(text, "password =") &&
		!naming.SpeaksOf(serializer.Name(), "login create register registration signup change reset update")
}
