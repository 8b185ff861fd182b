package secrets

import (
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func cleartextPasswordStorage() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "cleartext-password-storage", Title: "Password stored in clear", CWE: []int{256, 312, 522, 257}, Severity: audit.High,
			Doc: "A password goes into a database, a cookie or the session as its owner typed it. Whoever reads that store " +
				"has every account, here and wherever the password is used again.",
			Advice: "Store only a hash made by Argon2, scrypt or bcrypt, such as by Django's set_password or Werkzeug's generate_password_hash.",
		},
		On:         []syntax.Kind{syntax.Module},
		ReadsNames: true,
		Check:      checkPasswordStorage,
	}
}

// checkPasswordStorage reports the writes of a module, or if it has none the look-ups that only work on passwords in clear.
func checkPasswordStorage(p *rule.Pass, module syntax.Node) {
	if !rule.MentionsPassword(module) {
		return
	}
	if !reportPasswords(p, storedBy, "A password is stored without being hashed.") {
		reportPasswords(p, lookedUpBy, "A password is compared with the stored one as it was typed, so passwords are stored without being hashed.")
	}
}

func reportPasswords(p *rule.Pass, operand func(*rule.Pass, syntax.Node) syntax.Node, explanation string) (found bool) {
	for n := range p.Module.Root().Find(syntax.Call, syntax.Assignment, syntax.Comparison) {
		if password := p.PasswordIn(operand(p, n)); password.OK() && !hashedOnTheWay(p, n) {
			found = true
			p.ReportHabit(p.Module.Root(), rule.Report{
				Site: n, Operand: password, Subject: "password", Explanation: explanation, Doubt: storageDoubt(p, n),
				NoFix: "hashing new passwords alone would lock out every stored one: hash the stored ones and change the check in the same release",
			})
		}
	}
	return found
}

// lookedUpBy returns what a comparison or a query of an ORM matches against stored passwords.
func lookedUpBy(p *rule.Pass, n syntax.Node) syntax.Node {
	if n.Kind() == syntax.Call && (n.Name() == "filter_by" || strings.HasSuffix(n.First().First().Dotted(), ".objects") && naming.Among(n.Name(), "get filter")) {
		return n.Argument(-1, "password")
	}
	if n.Kind() != syntax.Comparison || !naming.Among(n.Operator(), "== !=") {
		return syntax.Node{}
	}
	for _, pair := range [][2]syntax.Node{{n.First(), n.First().Next().Next()}, {n.First().Next().Next(), n.First()}} {
		if kept := pair[0]; rule.NamesPassword(naming.Label(kept)) && kept.Is(syntax.Attribute, syntax.Subscript) &&
			naming.Mentions(kept.First(), "user users account row") && !p.IsClearPassword(kept) {
			return pair[1]
		}
	}
	return syntax.Node{}
}

// storedBy returns what a call or assignment puts into a store.
func storedBy(p *rule.Pass, n syntax.Node) syntax.Node {
	if n.Kind() == syntax.Assignment {
		if assignsToStore(p, n) {
			return n.Field(syntax.FieldRight)
		}
		return syntax.Node{}
	}
	arguments := n.Field(syntax.FieldArguments)
	switch name := n.Name(); name {
	case "insert_one", "update_one", "set_cookie", "hset":
		return arguments
	case "create", "get_or_create", "update_or_create", "update", "insert", "append", "values":
		if naming.Mentions(n.First(), "objects users accounts insert") {
			return arguments
		}
	default:
		if strings.HasPrefix(name, "execute") && writesRows(p, n.Argument(0, "")) ||
			name != "" && name[0] <= 'Z' && isAccount(p, n) && saves(p.Scan(rule.Region(n))) {
			return arguments
		}
	}
	return syntax.Node{}
}

// isAccount knows the constructor of a user by its name, or of any table's row that is given a password.
func isAccount(p *rule.Pass, call syntax.Node) bool {
	if naming.Among(naming.LastWord(strings.TrimSuffix(call.Name(), "Model")), "user users account customer member admin") {
		return true
	}
	if !call.Argument(-1, "password").OK() {
		return false
	}
	class := p.Definition(call.First())
	return class != nil && isTable(class.Node)
}

// isTable knows a class that an ORM maps to a table.
func isTable(class syntax.Node) bool {
	return isModel(class) && (naming.Mentions(class, "column tablename") || rule.Calls(class, "CharField"))
}

func assignsToStore(p *rule.Pass, n syntax.Node) bool {
	target := n.First()
	switch target.Kind() {
	case syntax.Subscript:
		return rule.MentionsPassword(n) && naming.Mentions(target.First(), "session users accounts db")
	case syntax.Attribute:
		return rule.MentionsPassword(target) && rule.NamesPassword(target.Name()) && target.First().Text() != "self" && saves(p.Scan(rule.Region(n)))
	}
	return false
}

func saves(function syntax.Node) bool { return naming.Mentions(function, "save commit") }

func writesRows(p *rule.Pass, query syntax.Node) bool {
	return naming.Mentions(p.Origin(query), "insert update") && !naming.Mentions(p.Origin(query), rule.HashingWords)
}

// hashedOnTheWay reports whether the function hashes the password afterwards, or the model does so itself.
func hashedOnTheWay(p *rule.Pass, n syntax.Node) bool {
	hashes := func(code syntax.Node) bool {
		return naming.Mentions(code, rule.HashingWords) || rule.Uses(code, "set_password make_password")
	}
	for call := range p.Scan(rule.Region(n)).Find(syntax.Call) {
		if call.Span().Start > n.Span().Start && hashes(call.First()) {
			return true
		}
	}
	return slices.ContainsFunc(modelOf(p, n), func(class *index.Symbol) bool { return hashes(class.Node) })
}

// modelOf gives the class, with its bases, whose object a call makes or an assignment changes.
func modelOf(p *rule.Pass, n syntax.Node) []*index.Symbol {
	model := n.First()
	if n.Kind() == syntax.Assignment {
		model = p.Origin(model.First())
	}
	for model.Is(syntax.Call, syntax.Attribute) && (model.Name() == "" || model.Name()[0] > 'Z' || model.Kind() == syntax.Call) {
		model = model.First()
	}
	if class := p.Definition(model); class != nil && class.IsClass() {
		own, _ := p.Ancestry(class)
		return own
	}
	return nil
}

func storageDoubt(p *rule.Pass, n syntax.Node) string {
	switch model := modelOf(p, n); {
	case model == nil && n.Kind() == syntax.Assignment && n.First().Kind() == syntax.Attribute, model == nil && n.Kind() == syntax.Call && isAccount(p, n):
		return "The model's class was not found, and it may hash the password itself."
	case model != nil && isForService(model[0].Node), model == nil && isForService(n):
		return forService
	case n.Kind() == syntax.Assignment && naming.Mentions(n.First(), "session"):
		return "Only the visitor's own session holds it."
	}
	return ""
}

const forService = "This may be a password for another service, which must be read back."

// isForService knows a record that keeps a password with the address of a server.
func isForService(record syntax.Node) bool {
	return !naming.SpeaksOf(record.Name(), "user") && naming.Mentions(record, "host hostname server url port smtp imap ldap proxy")
}
