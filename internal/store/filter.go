package store

import (
	"fmt"
	"strings"
	"unicode"

	"sentinel/audit"
)

// FindingFilter selects findings. A zero field selects all.
type FindingFilter struct {
	RepositoryID int64
	State        FindingState
	Severity     audit.Severity
	Confidence   audit.Confidence
	Counted      *bool // whether they reach their repository's minimum confidence
	Analyst      audit.Analyst
	Rule         string
	Advisory     string
	Held         bool
	// Text is words that must all occur, in any letter case: in the title, rule,
	// file:line, symbol, or the advisory with its aliases, package and version.
	Text string
}

// where is the condition that findings and finding_counts share. Held is $8, for the caller to use.
func (f FindingFilter) where(scope Scope) (where string, args []any) {
	where = ` WHERE` + visible("repository_id") + `AND ($2::bigint = 0 OR repository_id = $2) AND ($3 = '' OR state = $3)
		AND ($4::smallint < 0 OR rank = $4) AND ($5 = '' OR analyst = $5) AND ($6 = '' OR rule = $6) AND ($7 = '' OR advisory = $7)
		AND ($9::smallint < 0 OR confidence = $9) AND ($10::boolean IS NULL OR counted = $10)`
	confidence := -1
	if f.Confidence != "" {
		confidence = f.Confidence.Rank()
	}
	return where, []any{scope.ids(), f.RepositoryID, string(f.State), f.Severity.Rank(), string(f.Analyst), f.Rule, f.Advisory, f.Held, confidence, f.Counted}
}

// findingWords is the expression of the index findings_text.
const findingWords = `(title || ' ' || rule || ' ' || file || ':' || line::text || ' in ' || symbol || ' ' || advisory || ' ' || aliases)`

// maxWords is how many words of a search are looked for.
const maxWords = 30

// matching gives the conditions, each after an AND, that the expression has every word of the text.
func matching(expression, text string, args []any) (string, []any) {
	var conditions strings.Builder
	words := strings.Fields(text)
	for _, word := range words[:min(len(words), maxWords)] {
		args = append(args, patterns(word, len(words) == 1))
		fmt.Fprintf(&conditions, ` AND %s ILIKE ANY ($%d)`, expression, len(args))
	}
	return conditions.String(), args
}

// patterns finds one or two letters alone only where a word starts with them, which is all that the trigram index knows of so few.
func patterns(word string, alone bool) []string {
	if !alone || len(word) > 2 || !unicode.IsLetter(rune(word[0])) {
		return []string{containing(word)}
	}
	patterns := []string{containing(word)[1:]}
	for _, before := range []string{" ", "/", ".", "_", "-"} {
		patterns = append(patterns, containing(before+word))
	}
	return patterns
}
