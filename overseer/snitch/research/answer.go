package research

import (
	"slices"
	"strings"
)

var (
	hedge = compiled(`(?i)\b(un(clear|sure|certain|known|able|determined|available|resolved|answerable|answered|confirmed|verified|specified)|` +
		`in(sufficient|conclusive|determinate|adequate)|ambiguous|` +
		`(can|could|do|does|did|is|am|was|were|are|would|have|has|will)( ?n[o'’]t)|won['’]t|` +
		`not (\w+ly )?(sure|certain|clear|enough|known|found|specified|stated|available|possible|confident|mentioned|provided|able|determined)|` +
		`no (idea|clue|clear|definite|definitive|conclusive|reliable|information|data|answer|results?|evidence|way|relevant|consensus)|` +
		`(hard|difficult|impossible|tough|failed|too early) to|` +
		`(more|further|additional) (research|information|sources|context|investigation|data|details?|reading|time)|` +
		`giv(e|ing) up|gave up|i guess|who knows|beats me|it depends|n/a|tbd|to be determined|dunno|` +
		`maybe|perhaps|possibly|(might|may|could) be|can['’]t)\b`)
	// aboutTheSearch is talk of the agent, its reader or its sources, which an answer has no need of.
	aboutTheSearch = compiled(`\b(I['’]\w+|I [a-z]+)\b|(?i:\b(you|sources|documents?|results|evidence|information|accounts|records|question|answers?|sorry)\b)`)
	// stating matches the words with which a firm answer is introduced.
	stating = compiled(`(?i)\b(according to|based on|answer is|answer:|I (believe|think|found|conclude)|(sources|documents?) (says?|states?|shows?|confirms?|indicates?))(\b| )`)
	// reference points to a source. Its number is no part of what is said.
	reference = compiled(`(?i)\[\d+\]|\((see|source|from|per)\b[^)]*\)|https?://\S+|\b[a-z]+_\d+\b|\b(doc(ument)?|source|step) #?\d+\b`)
	// contrast is a clause that rules another name or number out.
	contrast = compiled(`(\b[Nn]ot|\b\w+n['’]t|\brather than|\binstead of) (in |at |by |the )?[A-Z\d]\w*( [A-Z\d]\w*)*`)
	dated    = compiled(`\b([Ii]n|January|February|March|April|May|June|July|August|September|October|November|December) (\d\d?\w*,? )?\d{4}\b`)
	// wording is the verb of a sentence, which need not be the source's.
	wording = compiled(`(?i)\b(it|they|he|she|we) (\w+ly )?\w+|\b\w+(ed|en) (by|from|as|through)\b`)
	// subject is the name or term with which a sentence opens.
	subject = compiled(`^\W*(\pL+(?: \pL+)?) (is|was|are|were|did|has|had|\w+ed)\b`)
	// replying opens a sentence about what was asked, and phrase a bare name or term.
	replying = compiled(`(?i)^\W*(it|they|he|she)\b`)
	phrase   = compiled(`(?i)^\W*(the|an?|in|at|on|by|from|through)\b`)
)

// answer is what an agent submitted, reduced to what it commits to.
type answer struct {
	text    string
	key     set  // what a source must have to bear it out
	loose   bool // the key is ordinary words, of which a fifth may be reworded
	figure  bool // the key has a number
	year    bool // and it is a date
	named   bool // the key is a name within a sentence
	hedged  bool
	evasive bool // it offers nothing of the kind that was asked for
}

func (q question) read(text string) answer {
	said := contrast().ReplaceAllString(reference().ReplaceAllString(text, " "), " ")
	a := answer{text: strings.ToLower(strings.Trim(text, " ."))}
	a.hedged = slices.ContainsFunc(hedge().FindAllString(said, 10), func(words string) bool { return !strings.Contains(q.text, strings.ToLower(words)) })
	core := aboutTheSearch().ReplaceAllString(stating().ReplaceAllString(said, " "), " ")
	key, loose := q.keyOf(core, isSentence(said))
	a.key, a.loose, a.figure = setOf(key), loose, slices.ContainsFunc(key, isNumber)
	a.year, a.named = dated().MatchString(said), !loose && !a.figure && isSentence(said)
	a.evasive = a.hedged || q.evadedBy(said, loose)
	return a
}

// keyOf picks an answer's numbers and names, or its subject, or else all that it adds to the question.
func (q question) keyOf(core string, sentence bool) (key []string, loose bool) {
	added := q.added(core)
	numbers := slices.DeleteFunc(slices.Clone(added), func(term string) bool { return !isNumber(term) })
	names := q.added(strings.Join(slices.DeleteFunc(properNouns(core), abbreviated), " "))
	opening := subject().FindStringSubmatch(core)
	switch {
	case len(numbers) > 0 && q.quantity:
		return numbers, false
	case len(numbers) > 0 && (sentence || len(added) <= len(numbers)+len(names)+2), // two words may be its unit
		len(names) > 0 && (sentence || q.name || len(names) >= len(added)-1 && slices.ContainsFunc(wordsOf(core), abbreviated)):
		return append(numbers, names...), false
	case opening != nil && !phrase().MatchString(core) && !replying().MatchString(core) && len(q.added(opening[1])) > 0:
		return q.added(opening[1]), true
	}
	for _, key := range [][]string{q.added(wording().ReplaceAllString(core, " ")), added} {
		if len(key) > 0 {
			return key, true
		}
	}
	return terms(core), true
}

// abbreviated is true of an initial or a short title, and not of a king's number.
func abbreviated(word string) bool {
	return len(word) <= 2 && capitalised(word) && strings.Trim(word, "IVX") != "" && (len(word) == 1 || !capitalised(word[1:]))
}

func isSentence(text string) bool {
	words := wordsOf(strings.TrimSuffix(text, " I")) // a king's number
	ofClause := func(word string) bool { return among(ofClauses, word) }
	return len(words) > 1 && slices.ContainsFunc(words, ofClause) ||
		len(words) > 2 && strings.HasSuffix(strings.TrimSpace(text), ".") && !phrase().MatchString(text)
}

// evadedBy reports whether an answer that does not hedge still commits to nothing. It is vague if it has no name or number.
func (q question) evadedBy(said string, vague bool) bool {
	words := wordsOf(said)
	switch {
	case len(terms(said)) == 0 && len(words) != 1, among(" pass skip skipped none ", strings.Join(words, " ")):
		return true
	case q.quantity:
		return !numeral().MatchString(said)
	case !vague || stating().MatchString(said):
		return false
	case len(words) > 2 && aboutTheSearch().MatchString(said):
		return true
	}
	toThePoint := replying().MatchString(said) || len(q.added(said)) < len(terms(said))
	return isSentence(said) && !toThePoint
}

// supportedBy reports whether a text has what the answer commits to. A hedge stands only as the text's own words.
func (a answer) supportedBy(text string) bool {
	if a.hedged && !strings.Contains(strings.ToLower(text), a.text) {
		return false
	}
	found := a.key.share(setOf(terms(text)))
	return found == 1 || a.loose && !a.figure && found >= 0.8
}
