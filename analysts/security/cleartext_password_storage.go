package security

import (
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func cleartextPasswordStorage() rule {
	return rule{
		Rule: audit.Rule{
			ID: "cleartext-password-storage", Title: "Password stored in clear", CWE: []int{256, 312, 522, 257}, Severity: audit.High,
			Doc: "A password goes into a database, a cookie or the session as its owner typed it. Whoever reads that store " +
				"has every account, here and wherever the password is used again.",
			Advice: "Store only a hash made by Argon2, scrypt or bcrypt, such as by Django's set_password or Werkzeug's generate_password_hash.",
		},
		On:    []syntax.Kind{syntax.Call, syntax.Assignment},
		Check: checkPasswordStorage,
	}
}

func checkPasswordStorage(p *pass, n syntax.Node) {
	stored := storedBy(p, n)
	if !stored.OK() || !mentionsPassword(regionOf(n)) {
		return
	}
	if password := p.PasswordIn(stored); password.OK() && !hashedOnTheWay(p, n) && !p.IsUndeployed(n) {
		p.ReportHabit(p.Module.Root(), report{
			Site: n, Operand: password, Subject: "password", Explanation: "A password is stored without being hashed.",
			NoFix: "hashing new passwords alone would lock out every stored one: hash the stored ones and change the check in the same release",
		})
	}
}

// storedBy returns what a call or assignment puts into a store.
func storedBy(p *pass, n syntax.Node) syntax.Node {
	if n.Kind() == syntax.Assignment {
		if assignsToStore(n) {
			return n.Field(syntax.FieldRight)
		}
		return syntax.Node{}
	}
	arguments := n.Field(syntax.FieldArguments)
	switch name := n.Name(); name {
	case "insert_one", "update_one", "set_cookie", "hset":
		return arguments
	case "create", "get_or_create", "update_or_create", "update", "insert", "append", "values":
		if naming.SpeaksOf(n.First().Text(), "objects users accounts insert") {
			return arguments
		}
	default:
		if strings.HasPrefix(name, "execute") && mentionsPassword(regionOf(n)) && writesRows(p, n.Argument(0, "")) ||
			name != "" && name[0] <= 'Z' && naming.Among(naming.LastWord(strings.TrimSuffix(name, "Model")), "user users account customer member admin") && saves(regionOf(n)) {
			return arguments
		}
	}
	return syntax.Node{}
}

func assignsToStore(n syntax.Node) bool {
	target := n.First()
	switch target.Kind() {
	case syntax.Subscript:
		return mentionsPassword(n) && naming.SpeaksOf(target.First().Text(), "session users accounts db")
	case syntax.Attribute:
		return mentionsPassword(target) && namesPassword(target.Name()) && target.First().Text() != "self" && saves(regionOf(n))
	}
	return false
}

func saves(function syntax.Node) bool { return naming.SpeaksOf(function.Text(), "save commit") }

func writesRows(p *pass, query syntax.Node) bool {
	return naming.SpeaksOf(p.Origin(query).Text(), "insert update") && !naming.SpeaksOf(p.Origin(query).Text(), hashingWords)
}

// hashedOnTheWay reports whether the function hashes the password afterwards, or the model does so itself.
func hashedOnTheWay(p *pass, n syntax.Node) bool {
	hashes := func(code string) bool {
		return naming.SpeaksOf(code, hashingWords) || strings.Contains(code, "set_password") || strings.Contains(code, "make_password")
	}
	for call := range regionOf(n).Find(syntax.Call) {
		if call.Span().Start > n.Span().Start && hashes(call.First().Text()) {
			return true
		}
	}
	model := n.First()
	if n.Kind() == syntax.Assignment {
		model = p.Origin(model.First())
	}
	for model.Is(syntax.Call, syntax.Attribute) && (model.Name() == "" || model.Name()[0] > 'Z' || model.Kind() == syntax.Call) {
		model = model.First()
	}
	if !model.OK() {
		return false
	}
	p.Value(model) // makes the result depend on the model's file
	class := p.project.Index.Definition(p.Module, model)
	return class != nil && class.IsClass() && hashes(class.Node.Text())
}
