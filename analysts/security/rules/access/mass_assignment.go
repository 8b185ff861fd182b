package access

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func massAssignment() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "mass-assignment", Title: "Mass assignment", CWE: []int{915}, Severity: audit.High,
			Doc: "Request data decides which fields of a model are set, so whoever sends it can set one that was not meant" +
				" for them, such as is_admin. So can they where a sign-up takes a privilege from the request, or a form or " +
				"serializer accepts every field of the user model.",
			Advice: "Copy only the fields that the caller may set, by name.",
		},
		Aliases: "mass",
		Doubt:   doubtFields,
		Reaches: "the names of the fields that are set",
		Flow:    flow.Rule{Context: flow.FieldName, Forms: []string{"set"}, Narrow: narrowFields},
		On:      rule.SettingsAnd(),
		Check:   checkFields,
	}
}

// narrowFields keeps the keys of a mapping: tainted values under the program's own keys are no risk.
func narrowFields(u flow.Use) *flow.Value {
	if u.Form != "set" {
		return u.Operand.Keys()
	}
	if fields := u.Operand.Entry("$set"); fields != nil && !strings.Contains(fields.Keys().Lead(), ".") { // else they lie within a field that the program chose
		return fields.Keys()
	}
	return nil
}

func checkFields(p *rule.Pass, n syntax.Node) {
	r := rule.Report{Site: n, NoFix: "the code does not show which fields its clients may set"}
	switch s := semantic.SettingAt(n); s.Name {
	case "fields", "exclude":
		if opensUserModel(p, s) {
			r.Explanation = "Clients may set the fields of the user model that grant privileges."
			r.Doubt = "The form or serializer may be used only by administrators, or only to read."
		}
	case "admin", "is_admin", "isAdmin", "is_staff", "is_superuser", "role":
		if choosesPrivilege(p, s) {
			r.Explanation = "Whoever signs up chooses their own `" + s.Name + "`."
		}
	}
	if r.Explanation != "" {
		p.ReportHabit(rule.Region(n), r)
	}
}

// opensUserModel knows the Meta of a form or serializer that leaves a user's privileges writable, outside an admin site.
func opensUserModel(p *rule.Pass, s semantic.Setting) bool {
	meta := s.Node.Enclosing(syntax.Class, syntax.Function)
	if meta.Name() != "Meta" || s.Node.Kind() != syntax.Assignment {
		return false
	}
	owner, model := meta.Enclosing(syntax.Class), p.Module.Inside(meta).Own("model")
	if len(model) == 0 || !naming.Among(p.Name(model[0].Value), "django.contrib.auth.models.User django.contrib.auth.get_user_model()") ||
		!naming.Mentions(owner.Field(syntax.FieldSuperclasses), "form serializer") ||
		naming.SpeaksOf(owner.Name(), "admin staff change") || naming.Mentions(owner, "superuser") {
		return false
	}
	return s.Name == "exclude" && s.Value.Is(syntax.List, syntax.Tuple) || p.ItemWith(s.Value, "__all__").OK()
}

// choosesPrivilege knows a sign-up that stores a privilege as the request gave it, and tests it against nothing.
func choosesPrivilege(p *rule.Pass, s semantic.Setting) bool {
	function := s.Node.Enclosing(syntax.Function)
	name := strings.Join(naming.Words(function.Name()), "")
	if !strings.Contains(name, "regist") && !strings.Contains(name, "signup") || strings.Contains(name, "admin") ||
		s.Node.Kind() == syntax.Assignment && s.Node.First().Kind() == syntax.Identifier || !p.IsTyped(p.Origin(s.Value)) ||
		naming.SpeaksOf(s.Call().Name(), "render jsonify") || naming.Mentions(p.Origin(s.Value), "cleaned validated") || p.SentAt(s.Node).OK() {
		return false
	}
	for test := range function.Find(syntax.Comparison) {
		if naming.Label(test.First()) == naming.Label(s.Value) && test.First().Kind() != syntax.String {
			return false
		}
	}
	return p.Origin(s.Value).Kind() != syntax.Attribute // a schema's field may be an enumeration
}

func doubtFields(app *rule.Application, f *audit.Finding) string {
	return cmp.Or(doubtSchema(app, f), rule.When(len(f.Path) > 0 && !holdsPrivileges(app, f), "The record is not seen to have a field that its sender should not set."))
}

// holdsPrivileges reports whether the record that is filled is an account, or has a field of rights or money.
func holdsPrivileges(app *rule.Application, f *audit.Finding) bool {
	const accounts = "user users account accounts profile member members customer customers people"
	site := app.Site(f)
	for n := range site.Find(syntax.Identifier, syntax.Attribute) {
		if class := app.Reader.Definition(site.Module, n); class != nil && class.IsClass() &&
			slices.ContainsFunc(class.Module.Inside(class.Node).Names(), func(field string) bool {
				return naming.SpeaksOf(field, "admin staff superuser role permissions owner approved verified price balance paid")
			}) {
			return true
		}
	}
	return naming.Mentions(site.Node, accounts) || slices.ContainsFunc(app.Functions(f), func(s *index.Symbol) bool { return naming.SpeaksOf(s.Name, accounts+" register signup") })
}

// doubtSchema knows a body that FastAPI has read into a model, whose fields are the only keys unless it allows more.
func doubtSchema(app *rule.Application, f *audit.Finding) string {
	return rule.When(app.OnlyThrough(f, func(r routes.Route, source audit.Source) bool {
		return slices.ContainsFunc(r.Handler.Node.Parameters(), func(p syntax.Parameter) bool {
			return p.Name.Span().Start == source.Span.Start && slices.ContainsFunc(slices.Collect(p.Type.Find(syntax.Identifier, syntax.Attribute)),
				func(name syntax.Node) bool { return app.Reader.Definition(r.Handler.Module, name) != nil })
		})
	}), "The body is declared as a model, which may fix its keys.")
}
