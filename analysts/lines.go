package analysts

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/analysts/security/rules"
	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/python/index"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
)

const (
	maxSettingsSize = 8 << 10 // a longer file of settings is data
	maxHeaderLines  = 4       // a longer comment at the top of a file is its licence
	docstringLines  = 2
)

// worthReading says of each line of a file, counted from 1, whether a model is shown it. It is nil for a file that is not reviewed.
func (a *analyst) worthReading(file string, escaping, isScript bool) func(n int) bool {
	stat, _ := a.Project.Snapshot.Stat(file)
	base := strings.ToLower(path.Base(file))
	lines := func() []string { all, _ := a.agent.Code.Lines(file); return all }
	var dull map[int]bool
	switch ext := path.Ext(base); {
	case a.Project.Index.IsTest(file) || a.Project.IsGenerated(file) || repo.IsNotebook(file) || manifest.KindOf(file) != "" || strings.Contains("/"+file, "/."):
		return nil
	case stat.Python && strings.Contains("/"+file, "/migrations/") && !slices.ContainsFunc(lines(), changesData.MatchString):
		return nil
	case stat.Python:
		dull = prose(a.Project.Index.Module(file), lines())
		for i, line := range lines() {
			dull[i+1] = dull[i+1] || saysNothing.MatchString(line)
		}
	case strings.HasPrefix(file, "docs/"):
		return nil
	case isScript:
		dull = inertScript(lines())
	case agent.IsTemplate(file):
		dull = inertMarkup(lines(), escaping && strings.HasPrefix(ext, ".htm"))
	case stat.Size <= maxSettingsSize && isSettings(file):
		dull = map[int]bool{}
		for i, line := range lines() {
			dull[i+1] = isComment(line)
		}
	default:
		return nil
	}
	return func(n int) bool { return !dull[n] }
}

func isSettings(file string) bool {
	base := strings.ToLower(path.Base(file))
	return strings.HasPrefix(base, "dockerfile") || slices.Contains([]string{".yml", ".yaml", ".ini", ".cfg", ".conf", ".toml"}, path.Ext(base))
}

// changesData tells a migration that does more than declare tables.
var changesData = regexp.MustCompile(`Run(?:SQL|Python)|execute|insert`)

// saysNothing is the import of a module under its own name, or a comment that is a ruled heading or a link.
var saysNothing = regexp.MustCompile(`^import [\w.]+\s*$|^\s*#+\s*(?:[-*=#_~]{10,}[\w ]*[-*=#_~|]*|https?://[\w./#-]+)\s*$`)

func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

// prose marks a module's licence, and the inside of each docstring past its opening.
func prose(m *index.Module, lines []string) map[int]bool {
	dull := map[int]bool{}
	mark := func(first, last int) {
		for n := first; n <= last; n++ {
			dull[n] = true
		}
	}
	if header := slices.IndexFunc(lines, func(line string) bool { return !isComment(line) }); header > maxHeaderLines {
		mark(1, header)
	}
	if m == nil || m.Tree() == nil {
		return dull
	}
	for _, s := range append([]*index.Symbol{{Node: m.Root()}}, m.Symbols()...) {
		if doc := s.Node.Docstring(); doc.OK() {
			mark(doc.Line()+docstringLines, doc.EndLine()-1)
		}
	}
	return dull
}

var (
	// output is a value that a template writes, other than the address of one of the site's own pages or files.
	output     = regexp.MustCompile(`\{\{-?\s*[\w(]|\$\{`)
	ownAddress = regexp.MustCompile(`\{\{-?\s*(?:url_for|url|static|csrf_token)\b[^}]*\}\}`)
	// unescaped is where escaping does not apply, or does not suffice, and what a page should not show or trust.
	unescaped = regexp.MustCompile(`(?i)\|\s*(?:safe|raw|n)\b|\{%-?\s*(?:autoescape|raw\s+\w)|(?:href|src|action|on\w+)\s*=\s*["']?\s*\{\{|\bon\w+="[^"]*\{\{|\w=\{\{|` +
		`\{\{[^}]*(?:password|secret|token|key|hash)|type=["']?hidden.*name=.*(?:price|amount|role|admin|user)`)
	// callerCheck shows a part of a page to some callers only, and so says whom an action is meant for.
	callerCheck = regexp.MustCompile(`(?i)\{%-?\s*(?:el)?if\b.*(?:admin|staff|superuser|role|perm|owner|authenticated|logged_?in|signed_?in|(?:auth|current)_user)`)
	pageSink    = regexp.MustCompile(`(?:inner|outer)HTML\s*\+?=\s*(?:[^\s"']|.*\+)|document\.write\(|insertAdjacentHTML|\beval\(|\.html\([^)"']`)
)

// inertMarkup marks the lines of a template in which nothing can go wrong: text, and values that are escaped.
func inertMarkup(lines []string, escaping bool) map[int]bool {
	dull := map[int]bool{}
	inScript, escaped := false, escaping
	for i, line := range lines {
		lower := strings.ToLower(ownAddress.ReplaceAllString(line, ""))
		opens, closes := strings.LastIndex(lower, "<script"), strings.LastIndex(lower, "</script")
		inScript = inScript || opens >= 0
		escaped = escaped && !strings.Contains(lower, "autoescape")
		writes := strings.Contains(lower, "{") && (unescaped.MatchString(lower) || callerCheck.MatchString(lower) || (inScript || !escaped) && output.MatchString(lower))
		dull[i+1] = !writes && (!inScript || !pageSink.MatchString(line))
		inScript = inScript && closes <= opens
		escaped = escaped || escaping && strings.Contains(lower, "endautoescape")
	}
	return dull
}

// callerChecks gives, for a finding on access, the first places where its function's pages check the caller.
func (a *analyst) callerChecks(f audit.Finding) (reads []audit.Read) {
	const maxChecks, guardedLines = 3, 8
	if !rules.Named(f.Rule).OnAccess {
		return nil
	}
	for _, file := range slices.DeleteFunc(a.Project.FilesOf(f), func(name string) bool { return !agent.IsTemplate(name) }) {
		lines, _ := a.agent.Code.Lines(file)
		for i, line := range lines {
			if len(reads) < maxChecks && callerCheck.MatchString(line) {
				reads = append(reads, audit.Read{File: file, First: i + 1, Last: i + 1 + guardedLines})
			}
		}
	}
	return reads
}
