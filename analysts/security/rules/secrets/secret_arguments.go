package secrets

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/analysts/security/rule"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// secretArgument returns the argument that a library takes as a key or password.
func secretArgument(p *rule.Pass, call syntax.Node) syntax.Node {
	switch call.Name() {
	case "set_password":
		if !call.Argument(1, "").OK() { // those of key stores take a service or a user first
			return call.Argument(0, "password")
		}
	case "make_password", "generate_password_hash", "hash_password", "get_password_hash", "hashpw":
		return call.Argument(0, "password")
	case "create_user", "create_superuser":
		if strings.HasSuffix(call.First().First().Dotted(), ".objects") {
			return call.Argument(2, "")
		}
	case "hash", "encrypt":
		if strings.HasPrefix(p.Callee(call), "passlib.") || call.First().First().Name() == "pwd_context" {
			return call.Argument(0, "secret")
		}
	}
	switch callee := p.Callee(call); semantic.Library(callee) {
	case "jwt", "jose":
		if naming.Among(call.Name(), "encode decode") {
			return call.Argument(1, "key")
		}
	case "hashlib":
		if call.Name() != "new" && slices.ContainsFunc(p.Destinations(call), rule.NamesPassword) && len(call.Arguments()) == 1 {
			return call.Argument(0, "")
		}
	case "hmac", "itsdangerous", "cryptography", "Crypto", "Cryptodome":
		if naming.Among(call.Name(), "Fernet AES HMAC Signer TimestampSigner") || strings.HasSuffix(call.Name(), "Serializer") ||
			call.Name() == "new" && (callee == "hmac.new" || strings.Contains(callee, ".Cipher.")) {
			return call.Argument(0, "key")
		}
	case "smtplib", "ftplib", "imaplib", "requests", "httpx", "aiohttp", "ldap":
		if naming.Among(call.Name(), "login simple_bind_s HTTPBasicAuth HTTPDigestAuth BasicAuth") && p.Text(call.Argument(0, "")) != "anonymous" {
			return call.Argument(1, "")
		} else if auth := call.Argument(-1, "auth"); auth.Kind() == syntax.Tuple {
			return auth.First().Next()
		}
	}
	return passwordByPosition(p, call)
}

// passwordByPosition returns what a call such as User("ann", "s3cret") passes for a parameter that the repository calls a password.
func passwordByPosition(p *rule.Pass, call syntax.Node) syntax.Node {
	arguments := call.Field(syntax.FieldArguments)
	if arguments.First().Kind() != syntax.String || !arguments.First().Next().OK() || !naming.SpeaksOf(call.Name(), "user account admin login register") {
		return syntax.Node{}
	}
	callee := p.Definition(call.First())
	if callee != nil && callee.IsClass() {
		callee = callee.Module.Symbol(callee.Name + ".__init__")
	}
	if callee == nil {
		return syntax.Node{}
	}
	parameters := slices.DeleteFunc(callee.Node.Parameters(), func(q syntax.Parameter) bool { return naming.Among(q.Name.Text(), "self cls") })
	if i := slices.IndexFunc(parameters, func(q syntax.Parameter) bool { return rule.NamesPassword(q.Name.Text()) }); i >= 0 {
		return call.Argument(i, "")
	}
	return syntax.Node{}
}

// checkSecretArgument reports a key where it is written, which may be a variable with an innocent name.
func checkSecretArgument(p *rule.Pass, call syntax.Node) {
	argument := secretArgument(p, call)
	if !argument.OK() {
		return
	}
	if argument.Kind() == syntax.Call && naming.IsTextMethod(argument) {
		argument = argument.First().First()
	}
	origin := p.Origin(argument)
	literal, _ := secretLiteral(p, origin)
	switch explanation := "The key or password that `" + call.Name() + "` takes is written in the source."; {
	case !literal.OK():
	case origin != argument:
		reportSecret(p, origin.Enclosing(syntax.Assignment, syntax.Walrus), literal, explanation, doubtDefault(origin))
	case !makesFakeData(p, call):
		p.ReportHabit(p.Module.Root(), rule.Report{Site: literal, Operand: literal, Subject: semantic.Library(cmp.Or(p.Callee(call), call.Name())) + " secret", Explanation: explanation,
			Doubt: rule.When(naming.SpeaksOf(p.Text(literal), "test dummy demo"), "The value may only try the function out, or even out its timing.")})
	}
}

// isAccountsPassword knows the password in a row of a module's table of users, as in users = {"ann": {"password": "s3cret"}}.
func isAccountsPassword(s semantic.Setting) bool {
	table := semantic.SettingAt(s.Node.Enclosing(syntax.Assignment))
	return s.Node.Kind() == syntax.Pair && rule.NamesPassword(s.Name) && !s.Node.Enclosing(syntax.Function).OK() &&
		strings.EqualFold(table.Name, "users") && table.Value.Is(syntax.List, syntax.Tuple, syntax.Dict) && table.Value != s.Node.Parent()
}

// checkAccounts finds tables such as users = [("admin", "s3cret")] and PASSWORDS = {"admin": "s3cret"}.
func checkAccounts(p *rule.Pass, s semantic.Setting) {
	if s.Node.Kind() != syntax.Assignment || !s.Value.Is(syntax.List, syntax.Tuple, syntax.Dict) || !s.Value.First().Is(syntax.Tuple, syntax.List, syntax.Pair) ||
		!naming.Among(naming.LastWord(s.Name), "users accounts credentials creds passwords logins") || !naming.Mentions(p.Scan(p.Module.Root()), "password passwords passwd") {
		return
	}
	for row := range s.Value.Each() {
		if user, ok := row.First().StringValue(); !ok || len(row.Children()) != 2 || naming.SpeaksOf(user, "username name email id password host key type") {
			return
		}
		if literal, text := secretLiteral(p, row.First().Next()); literal.OK() && !strings.ContainsAny(text, " ") && !strings.Contains(text, ".") {
			p.ReportHabit(s.Node, rule.Report{Site: literal, Operand: literal, Subject: s.Name, Explanation: "Accounts and their passwords are written in the source."})
		}
	}
}
