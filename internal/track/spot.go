package track

import (
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/silence"
)

// Spot recognises a finding's first line and the ignore comments around it, without quoting either.
type Spot struct {
	Code     string `json:"code"`
	Comments string `json:"comments"`
	Lines    int    `json:"lines"` // that the finding spans
}

// spotOf is nil for a finding that shows no code.
func spotOf(f audit.Finding) *Spot {
	if f.Frame == nil || f.Line < f.Frame.FirstLine || f.Line >= f.Frame.FirstLine+len(f.Frame.Lines) {
		return nil
	}
	lines, at := f.Frame.Lines, f.Line-f.Frame.FirstLine
	s := &Spot{Code: codeHash(lines[at]), Lines: min(max(f.EndLine-f.Line, 0)+1, len(lines)-at)}
	s.Comments = shortHash(s.ignores(lines, at))
	return s
}

func codeHash(line string) string {
	code, _, _ := strings.Cut(line, "#")
	return shortHash(unformatted(code))
}

// ignores joins the ignore comments on the spot's lines and on the one above.
func (s *Spot) ignores(lines []string, at int) string {
	around := lines[max(at-1, 0):min(at+min(max(s.Lines, 1), len(lines)), len(lines))]
	return unformatted(strings.Join(silence.Markers(strings.Join(around, "\n")), ""))
}

// silencedIn reports whether the source still has the line, now with other ignore comments.
func (s *Spot) silencedIn(source string) bool {
	lines := strings.Split(source, "\n")
	for at, line := range lines {
		if codeHash(line) != s.Code {
			continue
		}
		if now := s.ignores(lines, at); now != "" && shortHash(now) != s.Comments {
			return true
		}
	}
	return false
}
