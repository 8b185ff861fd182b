// Package shell reads a command line as a POSIX shell does, and says what the
// program makes of each word. It touches nothing but its input.
package shell

import (
	"slices"
	"strings"
)

// The bytes of a line that are not its characters.
const (
	Hole    = '\x00' // a value that is not known
	Branch  = '\x01' // the start of another way to build the whole line
	Unknown = '\x02' // one character that is not known
)

// Line is a command line.
type Line struct {
	Words []*Word
	Quote map[int]int // for each quoted hole, the index of the opening quote
	// Plain: it is one command of literal words, which runs the same without a shell.
	Plain bool
	// Opaque: it nests quoting in ways that we do not follow.
	Opaque bool

	compound bool // it groups or substitutes commands, so their output may go anywhere
}

// Word is one word of a line.
type Word struct {
	From, To int    // in the line
	Kept     []int  // the indexes of the characters and holes that the program gets
	Text     string // those characters and holes

	command *command
}

// command is a program with its arguments.
type command struct {
	line    *Line
	words   []*Word
	targets []*Word // of its redirections
	next    *command
	piped   bool // into the next
}

// Scan reads a line.
func Scan(text string) *Line {
	s := scanner{text: text, Line: &Line{Quote: map[int]int{}, Plain: true}, open: -1}
	s.current = &command{line: s.Line}
	s.Opaque = slices.ContainsFunc([]string{"`", "<<", "$((", "$\x00", "\\\x00", "${\x00"}, func(part string) bool { return strings.Contains(text, part) })
	for i := 0; i < len(text); i++ {
		if s.open < 0 && strings.IndexByte(" \t;|&\n()<>\x01", text[i]) >= 0 {
			i = s.separator(i)
		} else {
			i = s.character(i)
		}
	}
	s.finish(len(text))
	s.Opaque = s.Opaque || s.open >= 0
	return s.Line
}

// Arguments is Scan for a list of words that no shell reads.
func Arguments(words []string) *Line {
	line := &Line{Plain: true}
	c := &command{line: line}
	for _, text := range words {
		c.words = append(c.words, &Word{Text: text, command: c})
	}
	line.Words = c.words
	return line
}

type scanner struct {
	*Line
	text       string
	current    *command
	word       *Word
	open       int // the index of the opening quote, or -1
	redirected bool
}

// separator reads what ends a word, and gives the index of its last byte.
func (s *scanner) separator(i int) int {
	c, rest := s.text[i], s.text[i:]
	redirects := c == '<' || c == '>' || strings.HasPrefix(rest, "&>")
	if redirects && s.word != nil && strings.Trim(s.text[s.word.From:i], "0123456789") == "" {
		s.word = nil // the number of a descriptor
	}
	s.finish(i)
	s.Plain = s.Plain && (c == ' ' || c == '\t')
	switch {
	case c == ' ' || c == '\t':
	case redirects:
		s.redirected = true
		return i + len(rest) - len(strings.TrimLeft(rest[1:], ">&|")) - 1
	case c == Branch:
		s.current = &command{line: s.Line}
	case len(s.current.words) > 0 || c == '(' || c == ')':
		s.compound = s.compound || c == '(' || c == ')'
		s.current.piped, s.current.next = c == '|' && !strings.HasPrefix(rest, "||"), &command{line: s.Line}
		s.current = s.current.next
	}
	return i
}

// character reads a byte of a word, and gives the index of the last byte that it took.
func (s *scanner) character(i int) int {
	c := s.text[i]
	if s.word == nil {
		s.word, s.Opaque = &Word{From: i, command: s.current}, s.Opaque || c == '#'
	}
	single := s.open >= 0 && s.text[s.open] == '\''
	switch {
	case s.open >= 0 && c == s.text[s.open]:
		s.open = -1
	case s.open < 0 && (c == '\'' || c == '"'):
		s.open = i
	case c == '\\' && !single && i+1 < len(s.text):
		s.Plain = false
		if i++; s.text[i] != '\n' {
			s.word.Kept = append(s.word.Kept, i)
		}
	default:
		s.word.Kept = append(s.word.Kept, i)
		if c == Hole && s.open >= 0 {
			s.Quote[i] = s.open
		}
		s.Opaque = s.Opaque || s.open >= 0 && !single && strings.HasPrefix(s.text[i:], "$(") || s.open < 0 && strings.HasPrefix(s.text[i:], "$'")
		s.Plain = s.Plain && c != Unknown && c != '\n' && (single || c != '$') && (s.open >= 0 || strings.IndexByte("*?[]{}~!", c) < 0)
	}
	return i
}

func (s *scanner) finish(at int) {
	w := s.word
	if s.word = nil; w == nil || s.text[w.From:at] == "\\\n" {
		return
	}
	text := make([]byte, len(w.Kept))
	for i, kept := range w.Kept {
		text[i] = s.text[kept]
	}
	w.To, w.Text, s.Words = at, string(text), append(s.Words, w)
	if s.redirected {
		s.current.targets, s.redirected = append(s.current.targets, w), false
		return
	}
	s.compound = s.compound || len(s.current.words) == 0 && slices.Contains([]string{"{", "for", "while", "until", "if", "case"}, w.Text)
	s.current.words = append(s.current.words, w)
}
