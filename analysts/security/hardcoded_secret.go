package security

import (
	"regexp"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/mask"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func hardcodedSecret() rule {
	return rule{
		Rule: audit.Rule{
			ID: "hardcoded-secret", Title: "Hard-coded secret", CWE: []int{798, 259, 321, 540}, Severity: audit.High,
			Doc: "A password, signing key or API key is written in the source: as a setting, as the default for an environment " +
				"variable, as an argument, in a table of accounts, or in a comparison. Everyone who can read the repository " +
				"or its history has it, and every deployment shares it.",
			Advice: "Read it from the environment or a secret store, with no default, and replace the old value.",
		},
		On:    settingsAnd(syntax.Call, syntax.Comparison),
		Check: checkSecret,
	}
}

func checkSecret(p *pass, n syntax.Node) {
	switch n.Kind() {
	case syntax.Call:
		checkSecretArgument(p, n)
		checkSeedRows(p, n)
	case syntax.Comparison:
		checkSecretComparison(p, n)
	default:
		s := settingAt(n)
		checkSecretSetting(p, s)
		checkAccounts(p, s)
		checkAddress(p, s)
	}
}

// SecretLiteral returns the literal that an expression is, wraps or falls back on, unless that is plainly no secret.
func (p *pass) SecretLiteral(n syntax.Node) (syntax.Node, string) {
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

var storedHash = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\$2[aby]\$|\$argon2|\$?pbkdf2[_:-]|scrypt:)`) })

// notSecret matches templates, paths, addresses, patterns, rates, stand-ins, dotted names and variables' names.
var notSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:<.*>|\[.*\]|\$\{?[A-Z_]+\}?|(?:\.{0,2}|~)/[\w./-]*|--?[a-z-]+|[a-z_]\w*(?:[.:][A-Za-z_]+){2,}|[\w/-]+\.(?:html|txt|pem|key|json)|` +
		`[A-Z_]+_(?:KEY|SECRET|TOKEN|PASSWORD)|(?i:none|null|true|false|required|optional|string|str|redacted|hidden))$|` +
		`^(?:\w+://|\^|\d+/\w|(?i:not[-_ ]a[-_ ]|dummy|unused))|%s|%\(\w+\)s|\{\w*\}|\{\{`)
})

// reportSecret keeps one finding for a function, or outside functions for a statement.
func reportSecret(p *pass, site, literal syntax.Node, explanation string) {
	line := site.Tree().LineSpan(literal.Line())
	if p.IsUndeployed(site) || strings.Contains(site.Tree().Source()[line.Start:line.End], "pragma: allowlist secret") {
		return
	}
	text, _ := literal.StringValue()
	r := report{Site: site, Operand: literal, Explanation: explanation, Subject: "credential"}
	if name := settingAt(site).name; site.Kind() == syntax.Assignment && !strings.Contains(name, text) {
		r.Subject = name
	}
	p.ReportHabit(regionOf(site), r)
}

func checkSecretSetting(p *pass, s setting) {
	if !s.value.Is(syntax.String, syntax.ConcatenatedString, syntax.Call, syntax.Boolean) || len(s.name) < 2 || strings.Contains(s.name, " ") {
		return
	}
	isSecret, last := mask.IsSecretName(s.name), ""
	if !isSecret {
		if s.value.Kind() != syntax.String && !readsEnvironment(s.value) {
			return
		}
		if last = naming.LastWord(s.name); !naming.Among(last, "key token pwd pass") {
			return
		}
	}
	literal, text := p.SecretLiteral(s.value)
	if !literal.OK() || !isSecret && !looksLikeKey(s.name, text) || isSecret && isLabel(s, text) {
		return
	}
	explanation := "A secret is written in the source."
	if s.value.Kind() == syntax.Boolean || readsEnvironment(s.value) {
		explanation = "Where the environment gives no value, a secret that is written in the source is used."
	}
	reportSecret(p, s.node, literal, explanation)
}

// looksLikeKey judges the value of a name, such as "key", that need not be secret.
func looksLikeKey(name, text string) bool {
	const shortest = 16
	if naming.SpeaksOf(name, "public pub publishable site cache id") || strings.Contains(text, " ") {
		return false
	}
	return len(text) >= shortest && mask.LooksRandom(text) || naming.SpeaksOf(name, "secret") && !repeatsName(name, text)
}

// isLabel knows a value that names or describes a secret: a caption, a member of an enumeration, a digest, the name of a field.
func isLabel(s setting, text string) bool {
	if naming.SpeaksOf(s.name, "secret") && naming.LastWord(s.name) == "key" || naming.SpeaksOf(s.name, "jwt signing cookie") {
		return false
	}
	if isDigest := len(text) >= 32 && strings.Trim(text, "0123456789abcdef") == ""; isDigest && strings.EqualFold(s.name, "password") && s.node.Kind() != syntax.Assignment {
		return true
	}
	class := s.node.Enclosing(syntax.Class, syntax.Function)
	if strings.Contains(text, " ") && !mask.LooksRandom(text) || strings.ContainsFunc(text, func(r rune) bool { return r > 0x2ff }) ||
		naming.SpeaksOf(class.Field(syntax.FieldSuperclasses).Text(), "enum choices") ||
		naming.SpeaksOf(s.name, "invalid wrong incorrect bad missing forgot change error err msg label header field param url") {
		return true
	}
	return repeatsName(s.name, text) && !hasAccountBeside(s)
}

// repeatsName reports whether a value is made of the words of its name, or is an identifier that ends as the name does.
func repeatsName(name, text string) bool {
	bare := func(s string) string { return strings.Join(naming.Words(s), "") }
	return strings.Contains(bare(name), bare(text)) || strings.ContainsAny(text, "_-") && naming.LastWord(text) == naming.LastWord(name) && strings.HasSuffix(bare(text), bare(name))
}

// hasAccountBeside reports whether a keyword or entry stands with a real user name, as in connect(user="root", password="password").
func hasAccountBeside(s setting) bool {
	for sibling := range s.node.Parent().Each() {
		other := settingAt(sibling)
		if text, ok := other.value.StringValue(); ok && naming.Among(strings.ToLower(other.name), "user username") && !naming.SpeaksOf(text, "username name login") {
			return true
		}
	}
	return false
}

func checkSecretComparison(p *pass, n syntax.Node) {
	given, expected := n.First(), n.First().Next().Next()
	if given.Kind() == syntax.String {
		given, expected = expected, given
	}
	if expected.Kind() != syntax.String || n.Operator() != "==" && n.Operator() != "!=" {
		return
	}
	if given.Kind() == syntax.Call && !naming.IsTextMethod(given) && !strings.HasPrefix(given.Name(), "get") {
		return // something about a secret, such as its kind
	}
	name := naming.Label(given)
	if !mask.IsSecretName(name) && !naming.Among(name, "pwd pw") || p.IsAskedFor(n, "default insecure") {
		return
	}
	if literal, _ := p.SecretLiteral(expected); literal.OK() && !isSettingCheck(given) {
		reportSecret(p, n, literal, "What a user gives is compared with a secret that is written in the source.")
	}
}

// isSettingCheck knows code that tests whether a setting still has its stock value.
func isSettingCheck(given syntax.Node) bool {
	name := naming.Label(given)
	return !naming.SpeaksOf(given.Text(), "request headers") && (name == strings.ToUpper(name) || naming.SpeaksOf(given.Text(), "settings config"))
}

var passwordInAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][\w+]*://([^:/@\s]*):([^/@\s]+)@([\w.-]+)`) })

// checkAddress finds the password in a connection string, but for the stock one of a server on the developer's machine.
func checkAddress(p *pass, s setting) {
	if s.node.Kind() != syntax.Assignment || !s.value.Is(syntax.String, syntax.Call, syntax.Boolean) {
		return
	}
	literal := p.Fallback(s.value)
	if s.value.Name() == "create_engine" || s.value.Name() == "MongoClient" {
		literal = s.value.Argument(0, "")
	}
	if literal.Kind() != syntax.String || !strings.Contains(literal.Text(), "@") {
		return
	}
	text, _ := literal.StringValue()
	match := passwordInAddress().FindStringSubmatch(text)
	if match == nil || !mayBeSecret(match[2]) || naming.SpeaksOf(match[3], "example host hostname") {
		return
	}
	if isStock := match[2] == match[1] || mask.IsCommon(match[2]); !isStock || !naming.Among(match[3], "localhost 127.0.0.1") {
		reportSecret(p, s.node, literal, "A connection string with its password is written in the source.")
	}
}
