package secrets

import (
	"regexp"
	"strings"
	"sync"

	"sentinel/analysts/security/rule"

	"sentinel/internal/mask"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// secretLiteral returns the literal that an expression is, wraps or falls back on, unless that is plainly no secret.
func secretLiteral(p *rule.Pass, n syntax.Node) (syntax.Node, string) {
	if n = p.Fallback(n); n.Kind() == syntax.Call && naming.IsTextMethod(n) {
		n = n.First().First()
	} else if n.Kind() == syntax.Call && naming.Among(n.Name(), "SecretStr SecretBytes bytes") {
		n = n.Argument(0, "")
	}
	text, ok := n.StringValue()
	if !ok || !mayBeSecret(text) {
		return syntax.Node{}, ""
	}
	return n, text
}

func mayBeSecret(text string) bool {
	const long = 40 // enough for a generated key to spell %s by chance
	if len(text) >= long && !strings.ContainsAny(text, " /:{") && !storedHash().MatchString(text) && mask.LooksRandom(text) {
		return true
	}
	return len(text) >= 3 && strings.Trim(text, "*xX.-_ ") != "" && !notSecret().MatchString(text) && !storedHash().MatchString(text)
}

var storedHash = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\$2[aby]\$|\$argon2|argon2\$|\$?pbkdf2[_:-]|scrypt:)`)
})

// notSecret matches templates, paths, addresses, patterns, rates, stand-ins, dotted names and variables' names.
var notSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:<.*>|\[.*\]|\$\{?[A-Z_]+\}?|(?:\.{0,2}|~)/[\w./-]*|--?[a-z-]+|[a-z_]\w*(?:[.:][A-Za-z_]+){2,}|[\w/-]+\.(?:html|txt|pem|key|json)|` +
		`[A-Z_]+_(?:KEY|SECRET|TOKEN|PASSWORD)|(?i:missing|unset|none|null|undefined|true|false|required|optional|string|str|redacted|hidden))$|` +
		`^(?:\w+://|\^|\(\?|\d+/\w|(?i:not[-_ ]a[-_ ]|dummy|unused))|\\[wdsS/]|\[[\w-]+\][+*]|%s|%\(\w+\)s|\{\w*\}|\{\{`)
})

// looksLikeKey judges the value of a name, such as "key", that need not be secret.
func looksLikeKey(name, text string) bool {
	const shortest = 16
	if naming.SpeaksOf(name, "public pub publishable site cache id") || strings.Contains(text, " ") {
		return false
	}
	return len(text) >= shortest && mask.LooksRandom(text) ||
		(naming.SpeaksOf(name, "secret") || strings.Contains(text, "secret") && !naming.SpeaksOf(text, "secret secrets")) && !repeatsName(name, text)
}

// isLabel knows a value that names or describes a secret: a caption, a member of an enumeration, a digest, the name of a field.
func isLabel(s semantic.Setting, text string) bool {
	if naming.SpeaksOf(s.Name, "regex regexp pattern re") {
		return true
	}
	if naming.SpeaksOf(s.Name, "secret") && naming.LastWord(s.Name) == "key" || naming.SpeaksOf(s.Name, "jwt signing cookie") {
		return false
	}
	if isDigest := len(text) >= 32 && strings.Trim(text, "0123456789abcdef") == ""; isDigest && strings.EqualFold(s.Name, "password") && s.Node.Kind() != syntax.Assignment {
		return true
	}
	class := s.Node.Enclosing(syntax.Class, syntax.Function)
	if strings.Contains(text, " ") && !mask.LooksRandom(text) || strings.ContainsFunc(text, func(r rune) bool { return r > 0x2ff }) ||
		naming.Mentions(class.Field(syntax.FieldSuperclasses), "enum choices") ||
		naming.SpeaksOf(s.Name, "invalid wrong incorrect bad missing forgot change error err msg label header field param url") {
		return true
	}
	return repeatsName(s.Name, text) && !hasAccountBeside(s) && (text != "password" || !naming.SpeaksOf(s.Name, "admin root db database mysql postgres"))
}

// repeatsName reports whether a value is made of the words of its name, or is an identifier that ends as the name does.
func repeatsName(name, text string) bool {
	bare := func(s string) string { return strings.Join(naming.Words(s), "") }
	return strings.Contains(bare(name), bare(text)) || strings.ContainsAny(text, "_-:") && naming.LastWord(text) == naming.LastWord(name) && strings.HasSuffix(bare(text), bare(name))
}

// hasAccountBeside reports whether a keyword or entry stands with a real user name, as in connect(user="root", password="password").
func hasAccountBeside(s semantic.Setting) bool {
	for sibling := range s.Node.Parent().Each() {
		other := semantic.SettingAt(sibling)
		if text, ok := other.Value.StringValue(); ok && naming.Among(strings.ToLower(other.Name), "user username") && !naming.SpeaksOf(text, "username name login") {
			return true
		}
	}
	return false
}
