package security

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/repo"
)

// otherNames gives, for a rule, the numbers of bandit's and ruff's rules for the
// same weakness, and the words by which bandit and semgrep name theirs.
func otherNames(rule string) string {
	return map[string]string{
		"sql-injection":              "608 610 611 sql sqli sqlalchemy raw extra rawsql",
		"nosql-injection":            "nosql mongo pymongo",
		"lookup-injection":           "orm lookup",
		"command-injection":          "601 602 603 604 605 606 607 609 command subprocess shell system spawn",
		"code-injection":             "102 307 eval exec code",
		"template-injection":         "702 ssti template",
		"xss":                        "308 703 704 xss markup safe html",
		"xpath-injection":            "xpath",
		"ldap-injection":             "ldap",
		"header-injection":           "header crlf",
		"regex-injection":            "regex redos",
		"regex-backtracking":         "regex redos",
		"path-traversal":             "path traversal",
		"archive-extraction":         "202 tarfile extractall",
		"ssrf":                       "310 ssrf urllib urlopen",
		"open-redirect":              "redirect",
		"unsafe-deserialization":     "301 302 506 614 deserialization pickle marshal yaml pyyaml dill shelve",
		"xxe":                        "313 314 315 316 317 318 319 320 xxe xml defused",
		"mass-assignment":            "mass",
		"session-poisoning":          "session",
		"weak-hash":                  "303 324 hash hashlib md5 sha1",
		"weak-cipher":                "304 305 505 cipher ciphers ecb",
		"weak-random":                "311 random",
		"tls-verification":           "323 501 502 503 507 cert ssl tls",
		"jwt-verification":           "jwt",
		"hardcoded-secret":           "105 106 107 hardcoded secret secrets",
		"cleartext-password-logging": "logger credential",
		"insecure-temp-file":         "108 306 mktemp tmp tempfile",
		"world-writable-file":        "103 chmod permissions",
		"debug-enabled":              "201 debug",
		"insecure-cookie":            "cookie",
		"csrf-disabled":              "csrf",
		"permissive-cors":            "cors",
		"autoescape-off":             "701 autoescape",
	}[rule]
}

var (
	directive = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:#|//|<!--)\s*(nosec|noqa|nosemgrep|nosem|sentinel:\s*ignore)\b([^#]*)`)
	})
	ruleNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[bs](\d{3})\b`) })
	ruleName   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\w+(?:[-_.]\w+)+`) })
)

// Suppressed reports whether a comment on a placed finding's lines, or alone on the line before, sets it aside.
func Suppressed(p *project.Project, f audit.Finding) bool {
	for _, comment := range commentsAt(p, f) {
		if f.Rule == "hardcoded-secret" && (strings.Contains(comment, "allowlist secret") || strings.Contains(comment, "gitleaks:allow")) {
			return true
		}
		for _, match := range directive().FindAllStringSubmatch(comment, -1) {
			if covers(strings.ToLower(match[1]), strings.ToLower(match[2]), f.Rule) {
				return true
			}
		}
	}
	return false
}

// commentsAt takes whole lines for comments in a file that is not Python.
func commentsAt(p *project.Project, f audit.Finding) []string {
	var comments []string
	last := max(f.Line, f.EndLine)
	if m := p.Index.Module(f.File); m != nil && m.Tree() != nil {
		tree := m.Tree()
		before := tree.LineSpan(max(f.Line-1, 1))
		for _, c := range tree.CommentsIn(audit.Span{Start: before.Start, End: tree.LineSpan(last).End}) {
			if c.Line() >= f.Line || strings.Trim(tree.Source()[before.Start:c.Span().Start], " \t\ufeff") == "" {
				comments = append(comments, c.Text())
			}
		}
		return comments
	}
	content, _ := p.Snapshot.Read(f.File)
	for i, line := range strings.SplitN(repo.Text(content), "\n", last+1) {
		alone := strings.IndexAny(strings.TrimSpace(line), "#/<{") == 0
		if i < last && (i+1 >= f.Line || i+2 == f.Line && alone) {
			comments = append(comments, line)
		}
	}
	return comments
}

// covers reports whether a directive applies to a rule. One that names no rule
// applies to all, but for noqa, which is mostly about style.
func covers(tool, rest, rule string) bool {
	known := strings.Fields(otherNames(rule))
	numbers := ruleNumber().FindAllStringSubmatch(rest, -1)
	if tool == "noqa" || tool == "nosec" && numbers != nil {
		return slices.ContainsFunc(numbers, func(match []string) bool { return slices.Contains(known, match[1]) })
	}
	if strings.HasPrefix(tool, "sentinel") {
		listed, bracketed := strings.CutPrefix(strings.TrimSpace(rest), "[")
		listed, _, _ = strings.Cut(listed, "]")
		return !bracketed && ruleName().FindString(rest) == "" || slices.Contains(strings.FieldsFunc(listed, isSeparator), rule)
	}
	names := ruleName().FindAllString(rest, -1)
	if tool == "nosec" {
		names = slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, "_") })
	}
	words := strings.FieldsFunc(strings.Join(names, " "), func(r rune) bool { return isSeparator(r) || strings.ContainsRune("-_.", r) })
	return len(names) == 0 || slices.Contains(names, rule) || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(known, word) })
}

func isSeparator(r rune) bool { return r == ' ' || r == ',' || r == '\r' }
