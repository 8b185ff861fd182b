package secrets

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func passwordInResponse() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "password-in-response", Title: "Stored secret sent to the client", CWE: []int{200, 522, 201, 213}, Severity: audit.High,
			Doc: "A response, a model's JSON form or a REST framework serializer holds a user's stored password or its hash. " +
				"A hash lets its reader guess the password at leisure. A response that holds the whole environment, or the " +
				"application's SECRET_KEY, is reported too.",
			Advice: "Leave the field out, or mark it write_only.",
		},
		On:         []syntax.Kind{syntax.Pair, syntax.Assignment, syntax.Module},
		ReadsNames: true,
		Check:      checkPasswordSent,
	}
}

func checkPasswordSent(p *rule.Pass, n syntax.Node) {
	switch s := semantic.SettingAt(n); {
	case n.Kind() == syntax.Module:
		checkSettingsSent(p, n)
	case s.Name == "fields" && serialisesPassword(p, s),
		n.Kind() == syntax.Pair && naming.Among(s.Name, "password passwd password_hash hashed_password") && isStoredPassword(p, s.Value) && isSent(p, n):
		p.ReportHabit(p.Module.Root(), rule.Report{Site: n, Subject: "password", Explanation: "The stored password, or its hash, is part of what clients receive.",
			Doubt: rule.When(isForService(n.Parent()) || n.Kind() != syntax.Pair && isForService(s.Value), forService),
			NoFix: "clients may rely on the fields of this response"})
	}
}

func checkSettingsSent(p *rule.Pass, module syntax.Node) {
	for n := range module.Find(syntax.Attribute, syntax.Subscript) {
		if !holdsSecrets(n) {
			continue
		}
		if site := p.SentAt(n); site.OK() && !naming.Mentions(site, "render") && !rule.IsAskedFor(n, "debug") {
			p.ReportHabit(rule.Region(n), rule.Report{Site: site, Subject: "settings", Explanation: "The server's secret settings are part of what clients receive.",
				NoFix: "clients may rely on the fields of this response"})
		}
	}
}

// holdsSecrets knows the whole environment and the signing key, where they are passed on as they are.
func holdsSecrets(n syntax.Node) bool {
	return n.Parent().Is(syntax.ArgumentList, syntax.Pair, syntax.KeywordArgument, syntax.Interpolation) &&
		(n.Name() == "environ" && n.First().Name() == "os" || naming.Label(n) == "SECRET_KEY")
}

func isStoredPassword(p *rule.Pass, value syntax.Node) bool {
	return value.Is(syntax.Attribute, syntax.Subscript) && !p.IsClearPassword(value) && !naming.Mentions(value, "errors error form request config settings")
}

// isSent knows an entry of a response, or of the JSON form of a database model.
func isSent(p *rule.Pass, entry syntax.Node) bool {
	function := entry.Enclosing(syntax.Function)
	if naming.SpeaksOf(function.Name(), "json serialize serialise") && isModel(function.Enclosing(syntax.Class)) ||
		naming.SpeaksOf(function.Name(), "dict dump") && isTable(function.Enclosing(syntax.Class)) {
		return true
	}
	return p.SentAt(entry).OK() && !naming.Mentions(entry.Statement(), "render")
}

func isModel(class syntax.Node) bool {
	return naming.Mentions(class.Field(syntax.FieldSuperclasses), "model base document sqlmodel")
}

// serialisesPassword knows a ModelSerializer that lists the password and does nothing to keep it from being read.
func serialisesPassword(p *rule.Pass, fields semantic.Setting) bool {
	serializer := fields.Node.Enclosing(syntax.Class).Enclosing(syntax.Class)
	return naming.Mentions(serializer.Field(syntax.FieldSuperclasses), "model") && naming.Mentions(serializer.Field(syntax.FieldSuperclasses), "serializer") &&
		p.ItemWith(fields.Value, "password").OK() && !rule.Uses(serializer, "write_only to_representation") && len(p.Module.Inside(serializer).Own("password")) == 0 &&
		!naming.SpeaksOf(serializer.Name(), "login create register registration signup change reset update")
}
