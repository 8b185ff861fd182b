package secrets

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/mask"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func hardcodedSecret() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "hardcoded-secret", Title: "Hard-coded secret", CWE: []int{798, 259, 321, 540}, Severity: audit.High,
			Doc: "A password, signing key or API key is written in the source: as a setting, as the default for an environment " +
				"variable, as an argument, in a table of accounts, or in a comparison. Everyone who can read the repository " +
				"or its history has it, and every deployment shares it.",
			Advice: "Read it from the environment or a secret store, with no default, and replace the old value.",
		},
		Aliases:    "105 106 107 hardcoded secret secrets",
		Literal:    true,
		On:         rule.SettingsAnd(syntax.Call, syntax.Comparison, syntax.DefaultParameter, syntax.TypedDefaultParameter),
		ReadsNames: true,
		Doubt:      doubtSecret,
		Check:      checkSecret,
	}
}

func checkSecret(p *rule.Pass, n syntax.Node) {
	switch n.Kind() {
	case syntax.Call:
		checkSecretArgument(p, n)
		checkSeedRows(p, n)
	case syntax.Comparison:
		checkSecretComparison(p, n)
	default:
		s := semantic.SettingAt(n)
		checkSecretSetting(p, s)
		checkAccounts(p, s)
		checkAddress(p, s)
	}
}

// reportSecret keeps one finding for a function, or outside functions for a statement.
func reportSecret(p *rule.Pass, site, literal syntax.Node, explanation, doubt string) {
	if makesFakeData(p, site) {
		return
	}
	text, _ := literal.StringValue()
	r := rule.Report{Site: site, Operand: literal, Explanation: explanation, Subject: "credential",
		Doubt: cmp.Or(doubt, rule.When(text == "guest", "A guest's account is meant to be open."))}
	if name := semantic.SettingAt(site).Name; site.Kind() == syntax.Assignment && !strings.Contains(name, text) {
		r.Subject = name
	}
	p.ReportHabit(rule.Region(site), r)
}

// makesFakeData knows a function or class of a module that fills a database with made-up people.
func makesFakeData(p *rule.Pass, site syntax.Node) bool {
	return site.Enclosing(syntax.Function, syntax.Class).OK() && p.Imports("faker factory")
}

func checkSecretSetting(p *rule.Pass, s semantic.Setting) {
	if !s.Value.Is(syntax.String, syntax.ConcatenatedString, syntax.Call, syntax.Boolean) || len(s.Name) < 2 || strings.Contains(s.Name, " ") {
		return
	}
	isSecret, last := mask.IsSecretName(s.Name) || isKeyFor(s.Name), ""
	if !isSecret {
		if s.Value.Kind() != syntax.String && !p.IsLookup(s.Value) {
			return
		}
		if last = naming.LastWord(s.Name); !naming.Among(last, "key token pwd pass") {
			return
		}
	}
	literal, text := secretLiteral(p, s.Value)
	if literal.Enclosing(syntax.Type).OK() {
		return
	}
	if semantic.LookupAt(p.Module, s.Value).Supplier == semantic.Presumed && s.Value.Name() == "get" && !naming.SpeaksOf(p.Text(s.Value.Argument(0, "")), "secret key password") && repeatsName(s.Name, text) {
		return // configparser's get(section, option)
	}
	if !literal.OK() || !isSecret && !looksLikeKey(s.Name, text) || isSecret && isLabel(s, text) {
		return
	}
	explanation := "A secret is written in the source."
	if s.Value.Kind() == syntax.Boolean || p.IsLookup(s.Value) {
		explanation = "Where the environment gives no value, a secret that is written in the source is used."
	}
	doubt := rule.SecretDoubt(s.Name+" "+p.Text(semantic.LookupAt(p.Module, s.Value).Key), text)
	reportSecret(p, s.Node, literal, explanation, cmp.Or(rule.When(!isAccountsPassword(s), doubt), doubtStore(s, text), doubtDefault(s.Value)))
}

// doubtStore knows the secret half of an object store's key, which a real store generates.
func doubtStore(s semantic.Setting, text string) string {
	hasID := slices.ContainsFunc(s.Node.Parent().Children(), func(n syntax.Node) bool { return strings.EqualFold(semantic.SettingAt(n).Name, "access_key") })
	return rule.When(hasID && !mask.LooksRandom(text), "This seems to be the key of a local object store.")
}

func doubtDefault(value syntax.Node) string {
	return rule.When(value.Name() == "get" && value.First().First().Name() == "config", "This default applies only if the application's settings have no value.")
}

// isKeyFor knows a setting that is named for a secret and then for its use, as SECRET_KEY_JWT is.
func isKeyFor(name string) bool {
	use, ok := strings.CutPrefix(name, "SECRET_KEY_")
	return ok && naming.SpeaksOf(use, "jwt hmac aes session cookie csrf token signing api")
}

func checkSecretComparison(p *rule.Pass, n syntax.Node) {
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
	if len(name) <= 2 {
		name = cmp.Or(naming.Label(p.Origin(given)), name)
	}
	isSent := naming.Among(naming.LastWord(name), "token authorization") && rule.Uses(given, "request")
	if !isSent && !mask.IsSecretName(name) && !naming.Among(name, "pwd pw") || rule.IsAskedFor(n, "default insecure") {
		return
	}
	if literal, text := secretLiteral(p, expected); literal.OK() && !isSettingCheck(given) && !isReplaced(n, given) {
		reportSecret(p, n, literal, "What a user gives is compared with a secret that is written in the source.",
			rule.When(!isSent && !mask.LooksRandom(text) && (!p.IsClearPassword(given) && !p.IsTyped(p.Origin(given)) || isMarker(given, text)) || repeatsName(name, text) && !namesAccount(n),
				"This may be a marker, and not a password that lets anyone in."))
	}
}

// isMarker knows a text that no person would choose for a password, and a password that is being set.
func isMarker(given syntax.Node, text string) bool {
	return strings.HasPrefix(text, "_") || naming.Mentions(given, "new")
}

// namesAccount reports whether a test stands beside another against a text, as that of a password does beside that of a user's name.
func namesAccount(test syntax.Node) bool {
	for other := range test.Parent().Find(syntax.Comparison) {
		if test.Parent().Kind() == syntax.Boolean && other != test && other.Child(syntax.String).OK() {
			return true
		}
	}
	return false
}

// isReplaced knows a test for a marker, such as "random", for which the variable then gets its real value.
func isReplaced(test, variable syntax.Node) bool {
	first := test.Parent().Field(syntax.FieldConsequence).First().First()
	return test.Operator() == "==" && first.Kind() == syntax.Assignment && first.First().Text() == variable.Text()
}

// isSettingCheck knows code that tests whether a setting still has its stock value.
func isSettingCheck(given syntax.Node) bool {
	name := naming.Label(given)
	return !naming.Mentions(given, "request headers") && (name == strings.ToUpper(name) || naming.Mentions(given, "settings config"))
}

var passwordInAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][\w+]*://([^:/@\s]*):([^/@\s]+)@([\w.-]+)`) })

// checkAddress finds the password in a connection string, but for the stock one of a server on the developer's machine.
func checkAddress(p *rule.Pass, s semantic.Setting) {
	if s.Node.Kind() != syntax.Assignment || !s.Value.Is(syntax.String, syntax.Call, syntax.Boolean) {
		return
	}
	literal := p.Fallback(s.Value)
	if s.Value.Name() == "create_engine" || s.Value.Name() == "MongoClient" {
		literal = s.Value.Argument(0, "")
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
		reportSecret(p, s.Node, literal, "A connection string with its password is written in the source.", rule.SecretDoubt("", match[2]))
	}
}

// doubtSecret also knows Django's settings.configure, with which test runners and scripts set it up.
func doubtSecret(app *rule.Application, f *audit.Finding) string {
	site := app.Site(f)
	return cmp.Or(rule.When(site.Enclosing(syntax.Call).First().Dotted() == "settings.configure", rule.StageDoubt(semantic.Development)), rule.Overridden(app, f), rule.Replaceable(app, f), rule.Variant(app, f), rule.ContainerDoubt(f.File),
		rule.When(isRefused(app, site, site.At(site.Tree().At(f.Facts.Operand))), "Other code tests for this very value, and may refuse to start with it."))
}

// isRefused reports whether a setting's stock value is compared with elsewhere, by code that then stops or replaces it.
func isRefused(app *rule.Application, site, literal semantic.Expr) bool {
	text, _ := literal.StringValue()
	if site.Kind() == syntax.Comparison || text == "" {
		return false
	}
	others := slices.Collect(app.Naming(text))
	if name := semantic.SettingAt(site.Node).Name; naming.SpeaksOf(name, "default") {
		others = slices.AppendSeq(others, app.Naming(name))
	}
	for _, other := range others {
		if test := other.Enclosing(syntax.Comparison); test.OK() && naming.Mentions(test, "secret key") {
			branch := test.Enclosing(syntax.If).Field(syntax.FieldConsequence)
			return branch.Child(syntax.Raise).OK() || rule.Calls(branch, "exit fatal fatal_error abort token_hex token_urlsafe urandom")
		}
	}
	return false
}
