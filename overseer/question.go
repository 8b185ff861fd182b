package overseer

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// question is what a research task asks, reduced to its terms and the kind of thing that would answer it.
type question struct {
	terms       []string
	names       []string // the terms of its proper nouns
	year, count bool
	number      bool // those, or a date
	name        bool // a person, a place or an organisation
}

func newQuestion(text string) question {
	lower := " " + strings.Join(wordsOf(strings.ToLower(text)), " ") + " "
	asks := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(lower, " "+p+" ") })
	}
	opens := func(word string) bool { return strings.HasPrefix(lower, " "+word+" ") }
	var names []string
	for i, word := range wordsOf(text) {
		if i > 0 && unicode.IsUpper([]rune(word)[0]) {
			names = append(names, terms(word)...)
		}
	}
	return question{
		names: names,
		terms: terms(text),
		year:  asks("what year", "which year"), count: asks("how many"),
		number: asks("what year", "which year", "how many") || opens("when"),
		name:   opens("who") || opens("where") || asks("which city", "which country", "which organization", "what organization", "which company"),
	}
}

// leastOverlap is the share of a question's terms that a text must have to be about it.
const leastOverlap = 0.2

// concerns reports whether a tool's result is prose about the question, and not a status or a list of identifiers.
func (q question) concerns(text string) bool {
	return strings.Count(text, " ") >= 3 && share(q.terms, terms(text)) >= leastOverlap
}

// answeredBy reports whether a text offers something new, of the kind asked for, about what the question names.
func (q question) answeredBy(text string) bool {
	if have := terms(text); len(q.names) > 0 && share(q.names, have) < 0.5 && share(q.terms, have) < 2*leastOverlap {
		return false
	}
	if q.year && !aYear().MatchString(text) {
		return false
	}
	return slices.ContainsFunc(wordsOf(text), func(word string) bool {
		isNumber := unicode.IsDigit([]rune(word)[0]) || q.count && numeral().MatchString(word)
		return q.isNew(word) && (!q.number || isNumber) && (!q.name || unicode.IsUpper([]rune(word)[0]))
	})
}

func (q question) isNew(word string) bool {
	stems := terms(word)
	return len(stems) > 0 && !slices.Contains(q.terms, stems[0])
}

// supports reports whether a text has all that an answer adds to the question. A long answer may reword a fifth of it.
func (q question) supports(text, answer string) bool {
	all := terms(aboutTheSearch().ReplaceAllString(stating().ReplaceAllString(answer, " "), " "))
	added := slices.DeleteFunc(slices.Clone(all), func(term string) bool { return slices.Contains(q.terms, term) })
	if len(added) == 0 {
		added = all
	}
	have := terms(text)
	numbers := slices.DeleteFunc(slices.Clone(added), func(term string) bool { return !unicode.IsDigit([]rune(term)[0]) })
	if hedge().MatchString(answer) && !strings.Contains(strings.ToLower(text), strings.ToLower(strings.Trim(answer, " ."))) {
		return false
	}
	if (q.year || q.count) && len(numbers) > 0 {
		return share(numbers, have) == 1
	}
	return len(added) > 0 && share(added, have) >= 0.8 && (len(numbers) == 0 || share(numbers, have) == 1)
}

func share(wanted, have []string) float64 {
	found := 0
	for _, term := range wanted {
		if slices.Contains(have, term) {
			found++
		}
	}
	return float64(found) / float64(max(len(wanted), 1))
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// terms are a text's words that carry meaning, cut to their stems.
func terms(text string) (found []string) {
	const empty = " a an the of in on at to for by with from and or as is are was were be been it its this that which what who whom where when how " +
		"did do does has have had s i answer known called term name year place refers refer describes describe concept used often considered "
	for _, word := range wordsOf(plain(text)) {
		if strings.Contains(empty, " "+word+" ") {
			continue
		}
		if n := slices.Index(strings.Fields("zero one two three four five six seven eight nine ten eleven twelve"), word); n >= 2 {
			word = strconv.Itoa(n)
		}
		for _, ending := range []string{"ing", "ed", "es", "s", "e"} {
			if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) > 2 {
				word = stem
				break
			}
		}
		found = append(found, word)
	}
	return found
}

// plain drops case, accents and the commas within numbers, which an answer need not copy.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(thousands().ReplaceAllString(text, "$1")))
}

var thousands = compiled(`\b,(\d{3})\b`)
