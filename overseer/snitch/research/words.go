package research

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

func compiled(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// The words that say nothing of a subject. Those of clauses show that a text is a sentence, and not a name or a term.
const (
	ofClauses = " i me my we you your it they them he she that this there is are was were be been am do does did has have had can could will would should " +
		"no not nothing "
	filler = " a an the of in on at to for by with from and or as its their which what who whom whose where when how s yes about roughly around " +
		"answer final known called term name year place refers refer describes describe concept used often considered mainly mostly "
)

func among(list, word string) bool { return strings.Contains(list, " "+strings.ToLower(word)+" ") }

// set holds terms.
type set map[string]bool

func setOf(terms []string) set {
	s := set{}
	for _, term := range terms {
		s[term] = true
	}
	return s
}

// share is the part of s that the other has too.
func (s set) share(other set) float64 {
	small, large, found := s, other, 0
	if len(small) > len(large) {
		small, large = large, small
	}
	for term := range small {
		if large[term] {
			found++
		}
	}
	return float64(found) / float64(max(len(s), 1))
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func capitalised(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first)
}

func isNumber(term string) bool { return term[0] >= '0' && term[0] <= '9' }

// terms are a text's words that carry meaning, cut to their stems, with numbers in digits and without their units.
func terms(text string) (found []string) {
	tens := 0
	for _, word := range wordsOf(plain(text)) {
		n := spelt(word)
		switch {
		case tens > 0 && 0 < n && n < 10:
			found[len(found)-1] = strconv.Itoa(tens + n)
		case n >= 2: // "one" is more often a pronoun
			found = append(found, strconv.Itoa(n))
		case isNumber(word):
			found = append(found, strings.TrimRightFunc(word, unicode.IsLetter))
		case !among(filler, word) && !among(ofClauses, word):
			found = append(found, stem(word))
		}
		if tens = 0; n >= 20 {
			tens = n
		}
	}
	return found
}

// spelt is the number that a word spells, or -1.
func spelt(word string) int {
	if i := slices.Index([]string{"twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}, word); i >= 0 {
		return 20 + 10*i
	}
	return slices.Index([]string{
		"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
		"eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
	}, word)
}

func stem(word string) string {
	for _, ending := range []string{"ing", "ed", "es", "s", "e"} {
		if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) > 2 {
			return stem
		}
	}
	return word
}

var thousands = compiled(`\b,(\d{3})\b`)

// plain drops case, accents and the commas within numbers, which an answer need not copy.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(thousands().ReplaceAllString(text, "$1")))
}
