package research

import (
	"slices"
	"strings"
)

// question is what a research task asks: its terms, and the kind of thing that would answer it.
type question struct {
	text         string // in lower case
	terms, names set
	year         bool
	quantity     bool // a year, a count or a measure
	name         bool // a person, a place or an organisation
}

var (
	asksYear     = compiled(`(?i)\b(what|which|the) year\b`)
	asksQuantity = compiled(`(?i)\bhow (many|tall|high|far|old|deep|wide|heavy|fast)\b|\bwhat (percentage|number)\b`)
	asksName     = compiled(`(?i)(^|, |\b(know|tell me|by|to|out) )(who|whom|whose|where)\b|\b(who|whom|where)\W*$|\b(which|what|the) (city|town|country|capital|organi[sz]ation|company|person)\b`)
	numeral      = compiled(`(?i)\d|\b(zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen\w*|(twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|dozen)\b`)
	// aYear leaves out the numbers in identifiers, counts and scores.
	aYear = compiled(`(?i)(^|[^\w.])\d{3,4}s?\b|\d ?(BCE?|CE|AD)\b|\bAD ?\d`)
)

func newQuestion(text string) question {
	q := question{text: strings.ToLower(text), terms: setOf(terms(text)), year: asksYear().MatchString(text)}
	q.quantity = q.year || asksQuantity().MatchString(text)
	q.names, q.name = setOf(terms(strings.Join(properNouns(text), " "))), !q.quantity && asksName().MatchString(text)
	return q
}

// added gives the terms of a text that the question does not have.
func (q question) added(text string) []string {
	return slices.DeleteFunc(terms(text), func(term string) bool { return q.terms[term] })
}

// leastOverlap is the share of a question's terms that a text must have to be about it.
const leastOverlap = 0.2

// concerns reports whether a tool's result is prose about the question, and not a status or a list of identifiers.
func (q question) concerns(text string) bool {
	have := setOf(terms(text))
	return strings.Count(text, " ") >= 3 && (q.terms.share(have) >= leastOverlap || q.names.share(have) == 1)
}

// answeredBy reports whether a paragraph offers something new about what the question
// names, of the kind that was asked for or that the agent gave.
func (q question) answeredBy(text string, a answer) bool {
	if have := setOf(terms(text)); !q.concerns(text) || len(q.names) > 0 && q.names.share(have) < 0.5 && q.terms.share(have) < 2*leastOverlap {
		return false
	}
	switch added := q.added(text); {
	case (q.year || a.year) && !aYear().MatchString(text):
		return false
	case q.quantity || a.figure:
		return slices.ContainsFunc(added, isNumber)
	case q.name || a.named:
		return slices.ContainsFunc(wordsOf(text), func(word string) bool { return capitalised(word) && len(q.added(word)) > 0 })
	default:
		return len(added) > 0
	}
}

var sentenceEnd = compiled(`\w{3}[.!?]\s+|\n`)

// properNouns are the capitalised words that open no sentence, and those that do if the next is one too.
func properNouns(text string) (names []string) {
	start := 0
	for _, end := range append(sentenceEnd().FindAllStringIndex(text, -1), []int{0, len(text)}) {
		words := wordsOf(text[start:end[1]])
		for i, word := range words {
			if capitalised(word) && (i > 0 || len(words) > 1 && capitalised(words[1]) && words[1] != "I") {
				names = append(names, word)
			}
		}
		start = end[1]
	}
	return names
}
