package mask

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// searcher finds a pattern's matches. Go's matcher tries a pattern at every byte, which is slow on
// minified code, so one whose matches open with a few known texts is tried only where those stand.
type searcher struct {
	openings []string // in lower case
	stems    *stems   // their first bytes
	stemSize int
	// With openings, this is anchored, and takes one byte before the match, for a word boundary to see.
	re *regexp.Regexp
}

const (
	minOpening  = 2 // bytes
	maxOpenings = 64
)

func newSearcher(source string) searcher {
	if parsed, err := syntax.Parse(source, syntax.Perl); err == nil {
		openings, _ := openingsOf(parsed)
		if !slices.ContainsFunc(openings, func(text string) bool { return len(text) < minOpening }) {
			size, set := maxStem, &stems{}
			for _, text := range openings {
				size = min(size, len(text))
			}
			for _, text := range openings {
				set.add(text[:size])
			}
			return searcher{openings, set, size, regexp.MustCompile(`\A(?s:.)(?:` + source + `)`)}
		}
	}
	return searcher{re: regexp.MustCompile(source)}
}

// findAll is regexp's FindAllStringSubmatchIndex, but that no letter outside ASCII counts as one of an opening.
func (s searcher) findAll(text string) (matches [][]int) {
	if s.openings == nil {
		return s.re.FindAllStringSubmatchIndex(text, -1)
	}
	for at := 0; ; {
		last := s.stems.index(text[at:])
		if last < 0 {
			return matches
		}
		start := max(at, at+last+1-s.stemSize)
		if at = start + 1; !s.opens(text[start:]) {
			continue
		}
		rest := text[max(start-1, 0):]
		if start == 0 {
			rest = " " + text
		}
		groups := s.re.FindStringSubmatchIndex(rest)
		if groups == nil {
			continue
		}
		for i, at := range groups {
			if at >= 0 {
				groups[i] += start - 1
			}
		}
		groups[0], at = start, groups[1]
		matches = append(matches, groups)
	}
}

// opens reports whether a text starts with one of the openings.
func (s searcher) opens(text string) bool {
	return slices.ContainsFunc(s.openings, func(opening string) bool { return opensWith(text, opening) })
}

// opensWith reports whether a text starts with another, in any ASCII letter case.
func opensWith(text, opening string) bool {
	last := len(opening) - 1
	return len(text) > last && text[last]|0x20 == opening[last]|0x20 && strings.EqualFold(text[:last+1], opening)
}

// openingsOf lists texts of which every match opens with one, in some ASCII letter case, and
// reports whether they are the whole matches. The empty text says that nothing is known.
func openingsOf(re *syntax.Regexp) (texts []string, whole bool) {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpWordBoundary:
		return []string{""}, true
	case syntax.OpCapture:
		return openingsOf(re.Sub[0])
	case syntax.OpLiteral:
		if text := string(re.Rune); len(text) == len(re.Rune) {
			return []string{strings.ToLower(text)}, true
		}
	case syntax.OpCharClass:
		if len(re.Rune) == 4 && re.Rune[3] < utf8.RuneSelf && re.Rune[0] == re.Rune[1] && re.Rune[2] == re.Rune[3] { // such as [Aa]
			return []string{strings.ToLower(string(re.Rune[0])), strings.ToLower(string(re.Rune[2]))}, true
		}
	case syntax.OpAlternate:
		whole = true
		for _, choice := range re.Sub {
			more, isWhole := openingsOf(choice)
			texts, whole = append(texts, more...), whole && isWhole
		}
		slices.Sort(texts)
		return slices.Compact(texts), whole
	case syntax.OpConcat:
		return openingsOfSequence(re.Sub)
	}
	return []string{""}, false
}

func openingsOfSequence(parts []*syntax.Regexp) (texts []string, whole bool) {
	texts, whole = []string{""}, true
	for i := 0; whole && i < len(parts); i++ {
		var tails, longer []string
		if tails, whole = openingsOf(parts[i]); len(texts)*len(tails) > maxOpenings {
			return texts, false
		}
		for _, text := range texts {
			for _, tail := range tails {
				longer = append(longer, text+tail)
			}
		}
		texts = longer
	}
	return texts, whole
}
