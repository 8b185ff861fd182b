package rule

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/repo"
)

var (
	directive = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:#|//|<!--)\s*(nosec|noqa|nosemgrep|nosem|sentinel:\s*ignore)\b([^#]*)`)
	})
	ruleNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[bs](\d{3})\b`) })
	ruleName   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\w+(?:[-_.]\w+)+`) })
)

// Suppresses reports whether a comment on the lines of one of the rule's findings, or alone on the line before, sets it aside.
func (r *Rule) Suppresses(p *project.Project, f audit.Finding) bool {
	for _, comment := range commentsAt(p, f) {
		if r.Literal && (strings.Contains(comment, "allowlist secret") || strings.Contains(comment, "gitleaks:allow")) {
			return true
		}
		for _, match := range directive().FindAllStringSubmatch(comment, -1) {
			if r.covers(strings.ToLower(match[1]), strings.ToLower(match[2])) {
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
func (r *Rule) covers(tool, rest string) bool {
	known := strings.Fields(r.Aliases)
	numbers := ruleNumber().FindAllStringSubmatch(rest, -1)
	if tool == "noqa" || tool == "nosec" && numbers != nil {
		return slices.ContainsFunc(numbers, func(match []string) bool { return slices.Contains(known, match[1]) })
	}
	if strings.HasPrefix(tool, "sentinel") {
		listed, bracketed := strings.CutPrefix(strings.TrimSpace(rest), "[")
		listed, _, _ = strings.Cut(listed, "]")
		first, _, _ := strings.Cut(listed, " ")
		namesRule := bracketed || strings.Contains(first, "-") && ruleName().MatchString(first) && !strings.HasPrefix(first, "false-")
		return !namesRule || slices.Contains(strings.FieldsFunc(listed, isSeparator), r.ID)
	}
	names := ruleName().FindAllString(rest, -1)
	if tool == "nosec" {
		names = slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, "_") })
	}
	words := strings.FieldsFunc(strings.Join(names, " "), func(c rune) bool { return isSeparator(c) || strings.ContainsRune("-_.", c) })
	return len(names) == 0 || slices.Contains(names, r.ID) || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(known, word) })
}

func isSeparator(r rune) bool { return r == ' ' || r == ',' || r == '\r' }
