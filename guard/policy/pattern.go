package policy

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

// The limits on one match by the backtracking engine, whose memory grows with the text.
const (
	patternTimeout = 2 * time.Second
	longestSubject = 1 << 20
)

// Pattern is a regular expression in Python's syntax that ignores case. It runs
// in linear time wherever Go's syntax means the same, and backtracks otherwise.
type Pattern struct {
	source       string
	linear       *regexp.Regexp // for folded text
	backtracking *regexp2.Regexp
	sieve        sieve
	loose        *syntax.Prog // for a Scanner
	mindsCase    bool         // has (?-i:...), and so cannot search folded text
	classes      bool         // has \w, \d, \s or \b, which only Python extends past ASCII
	dollar       bool         // has $, which only in Python matches before a last line feed
}

func (p Pattern) String() string { return p.source }

// UnmarshalText compiles a pattern.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	p.source = string(text)
	p.mindsCase = regexp.MustCompile(`\(\?\w*-\w*i`).MatchString(p.source)
	wide := translator{folded: !p.mindsCase, wide: true}
	if p.backtracking, err = regexp2.Compile(wide.pattern(p.source), regexp2.IgnoreCase); err != nil {
		cause, _, _ := strings.Cut(err.Error(), " in `") // what follows is the translation
		return fmt.Errorf("the pattern does not compile: %.200s in `%.200s`", cause, p.source)
	}
	p.backtracking.MatchTimeout, p.dollar = patternTimeout, strings.Contains(p.source, "$")
	narrow := translator{folded: true}
	translated := narrow.pattern(p.source)
	p.loose, p.classes = loosen(translated), narrow.classes
	if tree, err := syntax.Parse(translated, syntax.Perl|syntax.FoldCase); err == nil && !p.mindsCase {
		foldLiterals(tree)
		p.sieve = sieveOf(tree)
		p.linear, _ = regexp.Compile(tree.String())
	}
	return nil
}

// foldLiterals suits a tree to folded text, in which a search can leap to a literal's first occurrence.
func foldLiterals(re *syntax.Regexp) {
	if re.Op == syntax.OpLiteral {
		re.Rune, re.Flags = []rune(fold(string(re.Rune))), re.Flags&^syntax.FoldCase
	}
	for _, sub := range re.Sub {
		foldLiterals(sub)
	}
}

func fold(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

// Subject is a text prepared for many patterns.
type Subject struct {
	text, folded string
	ascii        bool
}

// NewSubject prepares a text.
func NewSubject(text string) Subject {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || r == '\v' }) {
		return Subject{text, fold(text), false}
	}
	return Subject{text, strings.ToLower(text), true}
}

// Match searches the subject. It fails only when backtracking takes too long.
func (p Pattern) Match(s Subject) (bool, error) {
	if !p.sieve.passes(s.folded) {
		return false, nil
	}
	if p.linear != nil && (s.ascii || !p.classes) && (!p.dollar || !strings.HasSuffix(s.text, "\n")) {
		return p.linear.MatchString(s.folded), nil
	}
	if len(s.text) > longestSubject {
		return false, errors.New("the pattern " + p.source + " needs backtracking, and the text is over 1 MB")
	}
	text := s.folded
	if p.mindsCase {
		text = s.text
	}
	found, err := p.backtracking.MatchString(text)
	if err != nil { // the library's own error quotes the whole text
		return false, errors.New("the pattern " + p.source + " took too long: remove its nested repetition")
	}
	return found, nil
}
