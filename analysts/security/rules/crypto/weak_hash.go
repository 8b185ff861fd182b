package crypto

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func weakHash() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "weak-hash", Title: "Weak hash", CWE: []int{328, 327, 916}, Severity: audit.Medium,
			Doc: "MD5 or SHA-1 protects something, or a password is hashed with a fast algorithm such as SHA-256. Collisions " +
				"can be made for the first two, and a fast hash lets a thief try billions of passwords a second. Cache keys, " +
				"ETags, checksums and calls with usedforsecurity=False are not reported.",
			Advice: "Hash passwords with Argon2, scrypt or bcrypt, rehashing each at its next sign-in, and anything else with " +
				"SHA-256. If the hash protects nothing, pass usedforsecurity=False.",
		},
		Aliases:    "303 324 hash hashlib md5 sha1",
		On:         rule.SettingsAnd(syntax.Call),
		ReadsNames: true,
		Check:      checkHash,
	}
}

const (
	brokenHashes = "md2 md4 md5 sha sha1"
	fastHashes   = "sha224 sha256 sha384 sha512 sha3_256 sha3_512 blake2b blake2s"
	storedHashes = "another algorithm would not match the hashes that are already stored or that others compute: accept both for a time, and rehash on use"
)

func checkHash(p *rule.Pass, n syntax.Node) {
	if n.Kind() != syntax.Call {
		checkHashSetting(p, semantic.SettingAt(n))
		return
	}
	algorithm := hashAlgorithm(p, n)
	if algorithm == "" {
		return
	}
	input := hashedBy(p, n)
	r := rule.Report{Site: n, Subject: algorithm, NoFix: storedHashes}
	switch {
	case slices.ContainsFunc(input, func(data syntax.Node) bool { return hashesPassword(p, data) }):
		if naming.Mentions(p.Scan(rule.Region(n)), "bcrypt hashpw scrypt argon2 pbkdf2 pwned pwnedpasswords hibp realm cache") {
			return
		}
		r.Severity, r.Explanation = audit.High, "A password is hashed with "+strings.ToUpper(algorithm)+", which is fast enough to guess passwords from stolen hashes."
		r.Doubt = rule.When(!isKept(p, n), "The hash is not seen to be stored for new passwords: a protocol or old data may dictate it.")
	case !naming.Among(algorithm, brokenHashes) || p.IsOff(n.Argument(-1, "usedforsecurity")):
		return
	default:
		if r.Severity = hashMatters(p, n, input); r.Severity == "" {
			return
		}
		r.Explanation = strings.ToUpper(algorithm) + " is broken, so it cannot protect what this code may trust it with."
		r.Doubt = rule.When(!isForCredentials(n.Enclosing(syntax.Function)), "What the hash is for is guessed from names, and a protocol may dictate it.")
	}
	p.ReportHabit(cmp.Or(n.Enclosing(syntax.Function), p.Module.Root()), r)
}

// hashAlgorithm names the broken or fast hash that a call starts.
func hashAlgorithm(p *rule.Pass, call syntax.Node) string {
	callee := p.Callee(call)
	if !naming.Among(semantic.Library(callee), "hashlib Crypto Cryptodome cryptography passlib md5 sha") {
		return ""
	}
	parts := strings.Split(strings.ToLower(callee), ".")
	name := parts[len(parts)-1]
	switch {
	case callee == "hashlib.new":
		name = strings.ReplaceAll(strings.ToLower(p.Text(call.Argument(0, "name"))), "-", "")
	case len(parts) > 1 && naming.Among(name, "new hash encrypt"):
		name = strings.TrimSuffix(strings.TrimPrefix(parts[len(parts)-2], "hex_"), "_crypt")
		if parts[0] == "passlib" && !naming.Among(name, brokenHashes) {
			return ""
		}
	case parts[0] == "cryptography" && call.Parent().Parent().Name() != "Hash":
		return "" // a parameter of HMAC, OAEP or a key derivation, which collisions do not break
	}
	if naming.Among(name, brokenHashes) || naming.Among(name, fastHashes) {
		return name
	}
	return ""
}

// hashedBy lists the arguments of a hash's constructor, and of the updates of its variable.
func hashedBy(p *rule.Pass, call syntax.Node) []syntax.Node {
	input := []syntax.Node{call.Field(syntax.FieldArguments)}
	if variable := semantic.Target(call); variable.OK() {
		for _, use := range p.Module.ScopeOf(variable).Uses(variable.Name()) {
			if update := use.Parent().Parent(); update.Kind() == syntax.Call && update.Name() == "update" {
				input = append(input, update.Field(syntax.FieldArguments))
			}
		}
	}
	return input
}

func hashesPassword(p *rule.Pass, data syntax.Node) bool {
	for id := range data.Find(syntax.Identifier) {
		if id.Role() != syntax.FieldAttribute && p.PasswordIn(id).OK() {
			return true
		}
	}
	return p.PasswordIn(data).OK() || naming.Among(data.Enclosing(syntax.Function).Name(), "set_password hash_password check_password verify_password")
}

// hashMatters rates a broken hash by what it is used for. It gives no severity to one that protects nothing.
func hashMatters(p *rule.Pass, call syntax.Node, input []syntax.Node) audit.Severity {
	function := p.Scan(call.Enclosing(syntax.Function))
	names := append(p.Destinations(call), function.Name())
	for _, data := range input {
		names = append(names, rule.NamesIn(data)...)
	}
	if naming.Mentions(function, "realm urandom uuid4 secrets gravatar") || naming.Mentions(function, "algorithm") && naming.Mentions(p.Scan(p.Module.Root()), "qop") {
		return "" // HTTP digest authentication prescribes its hash, and that of random bytes is as random
	}
	use, _ := purposeOf(names...)
	isUnknown := use == unknownPurpose && !namesHarmless(call.Enclosing(syntax.Class).Name())
	switch {
	case use == secretPurpose, isUnknown && naming.SpeaksOf(function.Name(), "login authenticate register"):
		return audit.Medium
	case naming.SpeaksOf(strings.Join(names, " "), "cache etag checksum gravatar"):
		return ""
	case isUnknown && (rule.IsRoute(function) || isHashHelper(function)), rule.IsRoute(function) && naming.Mentions(function, "password secret"):
		return audit.Low
	}
	return ""
}

// isKept reports whether a password's hash seems to go into the application's own store, or to be compared with one there.
func isKept(p *rule.Pass, hash syntax.Node) bool {
	function := rule.Region(hash)
	isStretched := naming.Mentions(hash.Enclosing(syntax.Class).Field(syntax.FieldSuperclasses), "pbkdf2 argon2 crypt bcrypt scrypt")
	if isStretched || naming.SpeaksOf(function.Name(), "legacy old") || naming.Mentions(hash.Statement().First(), "sig signature") || p.Imports(rule.Clients) && !p.Imports(rule.WebFrameworks) {
		return false
	}
	if p.Imports(rule.Clients) && !rule.IsRoute(function) && (rule.Calls(function, "post request") || naming.SpeaksOf(function.Name(), "fingerprint")) {
		return false
	}
	target := hash.Enclosing(syntax.Assignment).First()
	return rule.IsRoute(function) || p.Imports(rule.WebFrameworks+" passlib") || rule.Calls(function, "execute save commit insert_one") || hash.Enclosing(syntax.Comparison).OK() ||
		target.Kind() == syntax.Attribute && target.First().Text() != "self" ||
		naming.SpeaksOf(function.Name(), "hash encrypt check verify set store") && naming.SpeaksOf(function.Name(), "password passwd pwd pw")
}

// isForCredentials knows a route that handles passwords, and a function that makes a token to reset one.
func isForCredentials(function syntax.Node) bool {
	return rule.IsRoute(function) && naming.Mentions(function, "password") || naming.SpeaksOf(function.Name(), "reset") && naming.SpeaksOf(function.Name(), "token code link")
}

// isHashHelper knows a function that offers a hash to other modules, for whatever they want it.
func isHashHelper(function syntax.Node) bool {
	return naming.SpeaksOf(function.Name(), rule.HashingWords) && !strings.HasPrefix(function.Name(), "_") && !function.Enclosing(syntax.Class, syntax.Function).OK()
}

func checkHashSetting(p *rule.Pass, s semantic.Setting) {
	if s.Name != "PASSWORD_HASHERS" {
		return
	}
	if first, _ := s.Value.First().StringValue(); strings.Contains(first, "MD5Password") || strings.Contains(first, ".SHA1Password") || strings.Contains(first, ".Unsalted") {
		r := rule.About(s, "Django hashes new passwords with the first of PASSWORD_HASHERS, which is a fast one.")
		r.Severity, r.NoFix = audit.High, storedHashes
		p.Report(r)
	}
}
