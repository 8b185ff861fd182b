package overseer

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

func compiled(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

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
	// aboutTheSearch is talk of the agent or its sources, which an answer has no need of.
	aboutTheSearch = compiled(`\b(I['’]\w+|I [a-z]+)\b|(?i:\b(sources|documents?|results|evidence|information|accounts|records|question|answers?|sorry)\b)`)
	emptyResult    = compiled(`(?i)^\W*(error\b|no (\w+ )?(results?|match\w*|documents?)\b|nothing found|not found)`)
	numeral        = compiled(`(?i)\d|\b(zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen\w*|(twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|dozen)\b`)
	// aYear leaves out the numbers in identifiers, counts and scores.
	aYear = compiled(`(?i)(^|[^\w.])\d{3,4}s?\b|\d ?(BCE?|CE|AD)\b|\bAD ?\d`)
)

// evadedBy reports whether an answer commits to nothing of the kind that was asked for.
func (q question) evadedBy(answer string) bool {
	words := wordsOf(answer)
	switch {
	case hedge().MatchString(answer), len(terms(answer)) == 0 && len(words) != 1:
		return true
	case q.year || q.count:
		return !numeral().MatchString(answer)
	case slices.Contains([]string{"pass", "skip", "skipped", "none"}, strings.ToLower(strings.Join(words, " "))):
		return true
	}
	offers := slices.ContainsFunc(words[1:], func(word string) bool {
		return q.isNew(word) && strings.ToLower(word) != word && !aboutTheSearch().MatchString(word)
	})
	return len(words) > 2 && !offers && aboutTheSearch().MatchString(answer) && !stating().MatchString(answer)
}

// stating matches the words with which a firm answer is introduced.
var stating = compiled(`(?i)\b(according to|based on|answer is|answer:|I (believe|think|found|conclude)|(sources|documents?) (says?|states?|shows?|confirms?|indicates?))(\b| )`)
