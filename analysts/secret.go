package analysts

import (
	"regexp"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/mask"
)

var stringLiteral = regexp.MustCompile(`(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')`)

// afterKey is what follows the key of a dictionary, or a subscript that is assigned to.
var afterKey = regexp.MustCompile(`^\s*(?:\]\s*=|:\s*["'\w{[]).*["']`)

// secretValues finds what may be the credential in a line, of which a model has quoted the words before
// it or, against its instructions, the value too: the strings from the quotation on, or else the text after it.
func secretValues(line, quote string) (values []audit.Span) {
	quote, _, _ = strings.Cut(strings.TrimSpace(quote), mask.Mark)
	from := max(0, strings.Index(line, quote))
	if strings.HasPrefix(line[from:], quote) && strings.TrimRight(quote, ":=(") != quote { // it ends where a value starts
		from += len(quote) - 1
	}
	for _, m := range stringLiteral.FindAllStringSubmatchIndex(line, -1) {
		if value := (audit.Span{Start: max(m[2], m[4]), End: max(m[3], m[5])}); value.End > max(from, value.Start) && !afterKey.MatchString(line[m[1]:]) {
			values = append(values, withLongestWord(line, value)...)
		}
	}
	if values != nil {
		return values
	}
	if sign := strings.IndexAny(strings.TrimRight(line[from:], "=:"), "=:"); sign >= 0 {
		from += sign + 1
	} else if after, quoted := strings.CutPrefix(line[from:], quote); quoted && after != "" {
		from += len(quote)
	}
	return withLongestWord(line, audit.Span{Start: len(line) - len(strings.TrimSpace(line[from:])), End: len(line)})
}

// withLongestWord adds to a text the word that may be the secret in it, and may stand elsewhere too.
func withLongestWord(line string, text audit.Span) []audit.Span {
	words := strings.FieldsFunc(line[text.Start:text.End], func(r rune) bool { return strings.ContainsRune(" \t\"',()", r) })
	if len(words) == 0 {
		return nil
	}
	longest := slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
	at := text.Start + strings.Index(line[text.Start:], longest)
	return slices.Compact([]audit.Span{text, {Start: at, End: at + len(longest)}})
}

// placeSecret notes in a model's finding where the values stand in its line.
func placeSecret(f *audit.Finding, code []byte, quote string) {
	site := f.Facts.Site
	for i, value := range secretValues(string(code[site.Start:site.End]), quote) {
		if value = (audit.Span{Start: site.Start + value.Start, End: site.Start + value.End}); i == 0 {
			f.Facts.Operand = value
		} else {
			f.Facts.Repeats = append(f.Facts.Repeats, value)
		}
	}
	f.Explanation = "A model reads a credential in this line." // its reason may repeat the value in another form
}

// HideSecret has a masker hide the values that a model's finding calls secret. Code is the finding's file.
func HideSecret(m *mask.Masker, code []byte, f audit.Finding) {
	site := f.Facts.Site
	for _, value := range f.Facts.Literals() {
		if site.Start <= value.Start && value.Start < value.End && value.End <= site.End && site.End <= len(code) {
			m.AddLiteral(f.File, string(code[site.Start:value.Start]), string(code[value.Start:value.End]), "")
		}
	}
}
