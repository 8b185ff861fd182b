package secrets

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/mask"
	"sentinel/internal/project"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// around is how much of a line, on each side of a value, is read to judge it.
const around = 200

// candidate is a possible secret with the text that it is judged by.
type candidate struct {
	mask.Secret
	file, name, value string
	before, after     string // the rest of its line
}

func newCandidate(file, text string, s mask.Secret) candidate {
	before := text[max(0, s.Value.Start-around):s.Value.Start]
	after, _, _ := strings.Cut(text[s.Value.End:min(len(text), s.Value.End+around)], "\n")
	return candidate{
		Secret: s, file: file, name: text[s.Name.Start:s.Name.End], value: text[s.Value.Start:s.Value.End],
		before: before[strings.LastIndexByte(before, '\n')+1:], after: after,
	}
}

func (c candidate) isReal() bool {
	switch {
	case c.Kind == mask.Sequel, c.Kind == mask.Nearby, containsAny(c.after, "gitleaks:allow", "allowlist secret"), c.isPlaceholder(), c.isPublic(),
		c.Kind != mask.Known && (containsAny(c.value, "${", "%(") || c.isPattern()):
		return false
	case c.Kind == mask.Known:
		return !isIllustration(c.file) && semantic.StageOfFile(c.file) != semantic.Example || !containsAny(c.Rule, "jwt", "curl-", "private-key", "kubernetes", "-tf-")
	case isIllustration(c.file) || semantic.StageOfFile(c.file) == semantic.Example || c.isHash() || c.isCode() || c.isProse():
		return false
	case c.Kind == mask.InURL && localHost().MatchString(c.after):
		return mask.LooksRandom(c.value) && isDeployed(c.file)
	case c.Kind == mask.InURL:
		return mask.LooksRandom(c.value) || c.isChosen()
	case mask.IsSecretName(c.name):
		return mask.LooksRandom(c.value) || c.isChosen()
	}
	return len(c.value) >= 16 && mask.LooksRandom(c.value) && isWritten(c.file) && !identifierKey().MatchString(c.before) &&
		(!repo.IsPython(c.file) || strings.ContainsAny(c.before, `"'`))
}

// isChosen reports whether a value that does not look generated still looks
// like a password that somebody chose, and not a word, a label, a path or a format.
func (c candidate) isChosen() bool {
	settings := c.Kind == mask.InURL || isDotenv(c.file)
	return len(c.value) >= 6 && isWritten(c.file) && isDeployed(c.file) && !notPassword().MatchString(c.value) &&
		!mask.IsCommon(c.value) && (settings || strings.ContainsAny(c.value, "0123456789!@#$&*+"))
}

var (
	notPassword = compiled(`\s|\\[wdsb]|\.[*+]|%[sdr(]|\{\w*\}|^[/.~#^(\[<$!*&]|^\w+://|^urn:|^\d+/\w+(?:/|,|$)|^[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+$|^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$|[^\x00-\x7f]`)
	localHost   = compiled(`^@(?:\$|localhost|127\.|0\.0\.0\.0|\[::1|[\w-]+(?:[:/"'\s]|$)|[\w.-]*\b(?:example|test|invalid|local|host|domain)\b)`)
	placeholder = compiled(`(?i)example|sample|dummy|fake|placeholder|redacted|change[-_ ]?(?:me|this|it)|replace[-_ ]?(?:me|this|with)|` +
		`(?:^|[^a-z])(?:your|insert|enter|todo|fixme|mock|unused|not[-_ ]?(?:a[-_ ]?)?(?:real|set|used|secret))(?:[^a-z]|$)|^your|[-_ ]here$|` +
		`^test(?:ing)?(?:[-_]|pass|\d*$)|x{5}|\*{4}|\.{3}|0{12}|1234567890|abcdefgh|<[\w -]+>`)
	patternParts = compiled(`\(\?:|\\[wdS][+*{]|\[(?:\\[wdS]|[^\]]*(?:a-z|A-Z|0-9))[^\]]*\][+*{]`)
	// The first two are the starts of Argon2's and bcrypt's hashes in base64.
	hashed         = compiled(`^(?:JGFyZ29u|JDJ[iah]|\$(?:2[aby]?|argon2\w*|pbkdf2[\w-]*|scrypt|apr1|[156y])\$|(?:pbkdf2|argon2|bcrypt|scrypt|md5|sha\d+)[\w:]*[$:-]|\{S?SHA)`)
	passwordKey    = compiled(`["'](?:password|passwd|pwd)["']\s*:\s*["']$`)
	hexDigest      = compiled(`^(?:[\da-f]{32}|[\da-f]{40}|[\da-f]{64}|[\da-f]{128})$`)
	hashName       = compiled(`(?i)hash|digest|checksum|fingerprint|sha\d|md5|integrity|commit`)
	publicName     = compiled(`(?i)public|publishable|pub_?key|site_?key|gpg|salt|(?:^|_)id$`)
	identifierName = compiled(`(?i)_id[_\W]`)
	identifierKey  = compiled(`(?i)\bkey["']?: \W*$|(?:cache|idempotency|object|partition|row|sort|unique|lock|storage|session|csrf\w*|page|next)[-_]?(?:key|token)s?\W*$|(?:_id|uuid)\W*$`)
)

func compiled(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func (c candidate) isPlaceholder() bool {
	if c.Rule == "private-key" { // long enough to spell anything by chance
		return containsAny(c.value, "...", "XXXXXXXX", "{", "<") || !slices.ContainsFunc(strings.Fields(c.value), func(word string) bool { return len(word) >= 40 })
	}
	return placeholder().MatchString(c.value)
}

// isProse knows words of another script, which JSON writes as escapes. A password may hold one or two, for a character such as &.
func (c candidate) isProse() bool {
	const fewest = 3
	return strings.Count(c.value, `\u`) >= fewest
}

// isCode knows a name or an expression in a script, where only a string can be a secret.
func (c candidate) isCode() bool {
	return c.Kind != mask.InURL && naming.Among(path.Ext(c.file), ".js .mjs") && c.isCollected() &&
		(c.before == "" || !strings.ContainsAny(c.before[len(c.before)-1:], "\"'`") || c.after == "" || c.after[0] != c.before[len(c.before)-1])
}

// isPattern knows a regular expression, by the groups and classes on its line.
func (c candidate) isPattern() bool { return patternParts().MatchString(c.before + c.value + c.after) }

func (c candidate) isHash() bool {
	label := c.before[max(0, len(c.before)-30):]
	if passwordKey().MatchString(label) && hexDigest().MatchString(c.value) {
		return true // a stored user's record
	}
	return hashed().MatchString(c.value) || c.Kind != mask.InURL && hashName().MatchString(c.name) || c.name == "" && c.Kind == mask.Generic && hashName().MatchString(label)
}

// isPublic knows the halves of credentials that are meant to be seen.
func (c candidate) isPublic() bool {
	return strings.HasSuffix(c.Rule, "-id") || strings.Contains(c.Rule, "-pub") || strings.HasPrefix(c.value, "pk_") ||
		c.Kind != mask.Known && (publicName().MatchString(c.name) || c.Kind == mask.Generic && publicName().MatchString(c.before))
}

// isIllustration tells prose, translations and templates of settings, by their endings, from what runs.
func isIllustration(file string) bool {
	endings := strings.Split(strings.ToLower(path.Base(file)), ".")[1:]
	return path.Base(file) == "PKG-INFO" || containsAny("/"+file, "/locale/", "/locales/") ||
		slices.ContainsFunc(endings, func(ending string) bool {
			return naming.Among(ending, "md mdx rst adoc example sample template tpl dist test spec")
		})
}

// isDeployed is false for examples, CI's files and a developer's settings, whose passwords mostly guard throwaway servers.
func isDeployed(file string) bool { return semantic.StageOfFile(file) == semantic.Deployed }

// doubt says why a candidate that isReal may still be harmless. isUsed says whether deployed code holds or names its file.
func (c candidate) doubt(isUsed func() bool) string {
	forBrowsers := naming.Among(path.Ext(c.file), ".js .jsx .mjs .ts .tsx .vue .svelte .html")
	switch before := strings.TrimSpace(c.before); {
	case c.isCollected():
		return "This is in collected or generated data, which may quote other people's keys."
	case strings.Contains(c.value, "_test_"):
		return "This is a key to a service's test mode."
	case c.isKnownByName():
		return rule.When(!isUsed() || identifierName().MatchString(c.before), "Only a service's name beside this value suggests that it is a key that is in use.")
	case c.Rule == "aws-access-token" && (forBrowsers || isIllustration(c.file)):
		return "This is the ID of a key, which opens nothing without its secret."
	case c.Kind == mask.Known && !naming.Among(c.Rule, "gcp-api-key jwt private-key kubernetes-secret-yaml") && !strings.HasPrefix(c.Rule, "curl-"):
		return ""
	case !isDeployed(c.file):
		return rule.StageDoubt(semantic.StageOfFile(c.file))
	case rule.ContainerDoubt(c.file) != "":
		return rule.ContainerDoubt(c.file)
	case c.Rule == "gcp-api-key" || c.Rule == "jwt" || forBrowsers || strings.Contains(c.after+c.value, "sentry") || naming.SpeaksOf(c.before, "dsn") && strings.HasSuffix(c.before, "://"):
		return "Keys like this are often given to every browser, or have expired."
	case c.Kind == mask.Known:
		return rule.When(!isUsed(), "The application is not seen to use this key, which may be for development or a sample.")
	case strings.HasPrefix(before, "#") || strings.HasPrefix(before, "//"):
		return "The line is commented out, and may be only an illustration."
	case c.Kind == mask.InURL:
		return rule.When(localHost().MatchString(c.after), "The server is local, so this may be a default that guards nothing.")
	case !mask.IsSecretName(c.name) || strings.Contains(c.name, ":"):
		return "The value looks generated, but nothing says that it is secret."
	case !repo.IsPython(c.file) && !isDotenv(c.file) && !isConfiguration(c.file):
		return "This file is not known to hold settings, and may be sample data."
	case !repo.IsPython(c.file) && !isLiveDotenv(c.file) && (naming.SpeaksOf(path.Base(c.file), "example sample test empty demo") || !isUsed()):
		return "The application is not seen to read this file, which may be a sample or a recipe for a deployment."
	}
	return rule.SecretDoubt(c.name, c.value)
}

// isKnownByName reports whether a value has no prefix of its own, and was taken for a service's key because that service is named before it.
func (c candidate) isKnownByName() bool {
	service, _, _ := strings.Cut(c.Rule, "-")
	return c.Kind == mask.Known && strings.Contains(strings.ToLower(c.before), service) && !naming.Among(service, "aws gcp jwt private curl kubernetes") &&
		(!strings.ContainsAny(c.value[:min(len(c.value), 8)], "_-.:"))
}

// isCollected knows bundles, locks and dumps, by their endings or by lines that no person writes.
func (c candidate) isCollected() bool {
	return !isWritten(c.file) || !repo.IsPython(c.file) && len(c.before)+len(c.after) > around+around/2
}

func isDotenv(file string) bool { return strings.Contains(strings.ToLower(path.Base(file)), ".env") }

func isConfiguration(file string) bool {
	return naming.SpeaksOf(file, "config configs configuration conf cfg ini toml properties settings secret secrets credentials auth prod production")
}

// isLiveDotenv knows the files of variables that tools load by themselves, or that are named for production.
func isLiveDotenv(file string) bool {
	return file == ".env" || isDotenv(file) && naming.SpeaksOf(file, "prod production live")
}

// isWritten tells what a person writes from bundles, locks and data, which are full of keys that open nothing.
func isWritten(file string) bool {
	return !strings.Contains(file, ".min.") && !strings.Contains(file, "-lock.") &&
		!slices.Contains([]string{".lock", ".map", ".svg", ".csv", ".tsv", ".jsonl", ".css", ".sum"}, strings.ToLower(path.Ext(file)))
}

// isDocstring reports whether a span is in a string that is a statement of its own.
func isDocstring(p *project.Project, file string, span audit.Span) bool {
	module := p.Index.Module(file)
	if module == nil || module.Tree() == nil {
		return false
	}
	for n := module.Tree().At(span); n.OK(); n = n.Parent() {
		if n.Is(syntax.String) {
			return n.Statement().Span() == n.Span()
		}
	}
	return false
}
