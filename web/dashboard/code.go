package dashboard

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/inert"
	"sentinel/internal/report"
)

// maxLine is how much of one line of code is shown.
const maxLine = 500

// token is a piece of a line, with the class that colours it, if any does.
type token struct{ text, class string }

// line is one row of a listing or a diff.
type line struct {
	old, new int    // its numbers, or 0
	class    string // hit, added, removed, file or gap
	tokens   []token
}

// python names its groups for their classes. It sees one line at a time, since a listing can start anywhere.
var python = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?P<comment>#.*)|(?P<string>(?:\b(?i:[rbfut]{1,2}))?(?:""".*?(?:"""|$)|'''.*?(?:'''|$)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'))|` +
		`(?P<keyword>\b(?:and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|global|if|import|in|is|lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield)\b)|` +
		`(?P<constant>\b(?:True|False|None|\d[\w.]*)\b)|(?P<call>^\s*@[\w.]+|\w+\()`)
})

// highlight splits a line of a file into tokens, which together are the line.
func highlight(file, text string) (tokens []token) {
	text = inert.Clip(strings.TrimSuffix(text, "\r"), maxLine)
	if !strings.HasSuffix(file, ".py") {
		return []token{{text, ""}}
	}
	done := 0
	for _, match := range python().FindAllStringSubmatchIndex(text, -1) {
		group := 1
		for match[2*group] < 0 {
			group++
		}
		word := strings.TrimSuffix(text[match[0]:match[1]], "(")
		tokens = append(tokens, token{text[done:match[0]], ""}, token{word, python().SubexpNames()[group]})
		done = match[0] + len(word)
	}
	return append(tokens, token{text[done:], ""})
}

// listing is the code around a finding, or else its evidence, with its own lines marked.
func listing(f audit.Finding) (lines []line) {
	frame := f.Frame
	if frame == nil && f.Evidence == "" {
		return nil
	} else if frame == nil {
		frame = &audit.Frame{FirstLine: f.Line, Lines: strings.Split(f.Evidence, "\n")}
	}
	for i, text := range frame.Lines {
		l := line{new: frame.FirstLine + i, tokens: highlight(f.File, text)}
		if l.new >= f.Line && l.new <= max(f.Line, f.EndLine) {
			l.class = "hit"
		}
		lines = append(lines, l)
	}
	return lines
}

var hunkHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`) })

// side is where a hunk has got to in one version of a file.
type side struct{ next, left int }

func newSide(start, length string) (s side) {
	s.next, _ = strconv.Atoi(start)
	if s.left = 1; length != "" {
		s.left, _ = strconv.Atoi(length)
	}
	return s
}

func (s *side) take() int {
	s.next, s.left = s.next+1, s.left-1
	return s.next - 1
}

// changeLines is a change's diff, with a bump's hashes folded.
func changeLines(c audit.Change) []line {
	lines := diffLines(c.Diff)
	if c.Author != audit.ByBump {
		return lines
	}
	return report.FoldHashes(lines, func(l line) string { return l.tokens[0].text }, func(words string) line {
		return line{class: "gap", tokens: []token{{"⋯ " + words, ""}}}
	})
}

// diffLines reads a unified diff. It counts each hunk's lines, so code that looks like a header stays code.
func diffLines(diff string) (lines []line) {
	var file string
	var before, after side
	for text := range strings.SplitSeq(diff, "\n") {
		switch inHunk := before.left > 0 || after.left > 0; {
		case text == "" || text[0] == '\\':
		case inHunk && text[0] == '+':
			lines = append(lines, line{new: after.take(), class: "added", tokens: highlight(file, text[1:])})
		case inHunk && text[0] == '-':
			lines = append(lines, line{old: before.take(), class: "removed", tokens: highlight(file, text[1:])})
		case inHunk:
			lines = append(lines, line{old: before.take(), new: after.take(), tokens: highlight(file, text[1:])})
		case strings.HasPrefix(text, "+++ "):
			file = headerPath(text[4:])
			lines = append(lines, line{class: "file", tokens: []token{{file, ""}}})
		default:
			if m := hunkHeader().FindStringSubmatch(text); m != nil {
				before, after = newSide(m[1], m[2]), newSide(m[3], m[4])
				if len(lines) > 0 && lines[len(lines)-1].class != "file" {
					lines = append(lines, line{class: "gap", tokens: []token{{"⋯", ""}}})
				}
			}
		}
	}
	return lines
}

func headerPath(label string) string {
	if unquoted, err := strconv.Unquote(label); err == nil {
		label = unquoted
	}
	return strings.TrimPrefix(strings.TrimSuffix(label, "\t"), "b/")
}
