package syntax

import (
	"bytes"
	"regexp"
	"sync"
	"unicode/utf8"
)

var (
	lazyImport = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(?:^\x{feff}?|[;:])[ \t]*(lazy[ \t]+(import|from))\b`)
	})
	execStatement = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(?:^|[;:])[ \t]*exec( )[ \t]*[\w"']`)
	})
	// The grammar takes the := in f"{a:=^10}" or f"{a:=08d}" for an assignment.
	formatOfEquals = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`:=[<>^=]|\S:=[-+ z#\d,_.]*(?:\{[^{}]*\}[\d,_.]*)*[a-zA-Z%]?\}`)
	})
	typeParameters = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:def|class|type)[ \t]+\w+[ \t]*\[`)
	})
)

// respell rewrites valid Python that the grammar refuses as Python that it
// accepts, without moving any name.
func respell(src []byte) []byte {
	text := bytes.Clone(src)
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 {
			text[i] = '_' // a letter of a one-byte encoding
		}
		i += size
	}
	for _, at := range lazyImport().FindAllSubmatchIndex(text, -1) {
		words := text[at[2]:at[3]]
		copy(words, bytes.Repeat([]byte(" "), len(words)))
		copy(words, src[at[4]:at[5]])
	}
	for _, at := range execStatement().FindAllSubmatchIndex(text, -1) {
		text[at[2]] = ',' // the grammar allows only a name or a string after Python 2's exec
	}
	for _, at := range formatOfEquals().FindAllIndex(text, -1) {
		text[at[0]+bytes.Index(text[at[0]:], []byte(":="))+1] = ' '
	}
	done := 0
	for _, at := range typeParameters().FindAllIndex(text, -1) {
		if at[0] >= done {
			done = at[1] + defaultsToBounds(text[at[1]:])
		}
	}
	joinBracketedLines(text)
	return text
}

// defaultsToBounds turns `T = int]` into `T : int]` and returns the list's length.
func defaultsToBounds(list []byte) int {
	depth := 0
	for i, b := range list {
		switch b {
		case '[', '(':
			depth++
		case ']', ')':
			if depth--; depth < 0 {
				return i
			}
		case '=':
			if depth == 0 {
				list[i] = ':'
			}
		}
	}
	return len(list)
}

// joinBracketedLines blanks the line ends and comments within brackets, where
// the grammar takes a line that is indented less for the end of the block.
func joinBracketedLines(text []byte) {
	depth, comment := 0, false
	for i := 0; i < len(text); i++ {
		b := text[i]
		comment = b == '#' || comment && b != '\n'
		switch {
		case depth > 0 && (comment || b == '\n' || b == '\r' || b == '\\'):
			text[i] = ' '
		case comment:
		case b == '(' || b == '[' || b == '{':
			depth++
		case b == ')' || b == ']' || b == '}':
			depth--
		case b == '"' || b == '\'':
			i += quotedLength(text[i:]) - 1
		}
	}
}

func quotedLength(text []byte) int {
	quote := text[:1]
	if len(text) >= 3 && text[1] == text[0] && text[2] == text[0] {
		quote = text[:3]
	}
	for i := len(quote); i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if bytes.HasPrefix(text[i:], quote) {
			return i + len(quote)
		}
	}
	return len(text)
}

// joinComments makes one comment of each run of comment lines, which would take the grammar quadratic time.
func joinComments(text []byte) []byte {
	at, afterComment := 0, false
	for line := range bytes.Lines(text) {
		isComment := bytes.HasPrefix(bytes.TrimLeft(line, " \t"), []byte("#")) || afterComment && len(bytes.TrimSpace(line)) == 0
		if isComment && afterComment {
			text[at-1] = ' '
		}
		at, afterComment = at+len(line), isComment && !bytes.Contains(line, []byte(`"""`)) && !bytes.Contains(line, []byte("'''"))
	}
	return text
}
