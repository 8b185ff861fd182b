package policy

import (
	"math"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Closed is what Scanner.Open gives when nothing read so far can be part of a match.
const Closed = math.MaxInt

// Scanner follows a pattern through a text that comes in numbered pieces. It errs
// towards a match: what it cannot judge, such as look-around, it takes to hold.
type Scanner struct {
	program   *syntax.Prog
	classes   bool
	previous  rune
	threads   []thread // oldest first
	spare     []thread
	visited   []int // for each instruction, the step that last reached it
	step      int
	matchedIn int
}

// thread is a match under way, with the piece in which it began.
type thread struct {
	pc    uint32
	piece int
}

// Scanner starts on a new text.
func (p Pattern) Scanner() *Scanner {
	return &Scanner{program: p.loose, classes: p.classes, previous: -1, visited: make([]int, len(p.loose.Inst)), matchedIn: Closed}
}

// Feed reads the next piece.
func (s *Scanner) Feed(piece int, text string) {
	for _, r := range text {
		if s.matchedIn != Closed {
			return
		}
		s.step++
		waiting := append(s.threads, thread{uint32(s.program.Start), piece})
		s.threads = s.spare[:0]
		for _, t := range waiting {
			s.advance(t, r)
		}
		s.spare, s.previous = waiting, r
	}
}

// Open gives the first piece that holds part of a match, or of what could still become one.
func (s *Scanner) Open() int {
	if len(s.threads) > 0 {
		return min(s.threads[0].piece, s.matchedIn)
	}
	return s.matchedIn
}

func (s *Scanner) advance(t thread, r rune) {
	if s.visited[t.pc] == s.step {
		return
	}
	s.visited[t.pc] = s.step
	inst := &s.program.Inst[t.pc]
	next := thread{inst.Out, t.piece}
	switch inst.Op {
	case syntax.InstFail:
	case syntax.InstMatch:
		s.matchedIn = min(s.matchedIn, t.piece)
	case syntax.InstAlt, syntax.InstAltMatch:
		s.advance(next, r)
		s.advance(thread{inst.Arg, t.piece}, r)
	case syntax.InstNop, syntax.InstCapture:
		s.advance(next, r)
	case syntax.InstEmptyWidth: // Python's \b knows more letters, and its $ holds before a last line feed
		if max(s.previous, r) >= utf8.RuneSelf || r == '\n' && syntax.EmptyOp(inst.Arg) == syntax.EmptyEndText || inst.MatchEmptyWidth(s.previous, r) {
			s.advance(next, r)
		}
	default:
		if inst.MatchRune(r) || inst.MatchRune(unicode.ToLower(unicode.ToUpper(r))) || s.classes && (r >= utf8.RuneSelf || r == '\v') && len(inst.Rune) > 1 {
			s.threads = append(s.threads, next)
		}
	}
}

// loosen compiles a pattern of Go's syntax that may hold look-around and back-references.
// The program matches wherever the pattern does, and perhaps elsewhere.
func loosen(source string) *syntax.Prog {
	var out strings.Builder
	skipped := 0 // how deep within look-around
	for _, token := range regexp.MustCompile(`(?s)\(\?<?[=!]|\\k<\w+>|\\[1-9]\d?|\\.|.`).FindAllString(source, -1) {
		switch {
		case strings.HasPrefix(token, "(?") || skipped > 0 && token == "(":
			skipped++
		case skipped > 0:
			if token == ")" {
				skipped--
			}
		case strings.HasPrefix(token, `\k`) || token[0] == '\\' && len(token) > 1 && '1' <= token[1] && token[1] <= '9':
			out.WriteString(`(?s:.*)`)
		default:
			out.WriteString(token)
		}
	}
	tree, err := syntax.Parse(out.String(), syntax.Perl|syntax.FoldCase)
	if err != nil || strings.Contains(source, "(?x") {
		tree = &syntax.Regexp{Op: syntax.OpEmptyMatch}
	}
	program, _ := syntax.Compile(tree.Simplify()) // it never fails
	return program
}
