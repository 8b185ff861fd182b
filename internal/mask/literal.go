package mask

import (
	"strings"

	"sentinel/audit"
)

// literalAt finds the text of a literal that starts after its opening quote.
func literalAt(text string, start int, quote string) (audit.Span, bool) {
	for i := start; i < min(len(text), start+maxLiteral) && (text[i] != '\n' || len(quote) == 3); i++ {
		if strings.HasPrefix(text[i:], quote) {
			return audit.Span{Start: start, End: i}, true
		}
		if text[i] == '\\' {
			i++
		}
	}
	return audit.Span{}, false
}

// sequels finds the literals that are joined to a secret, or listed in brackets after it.
func sequels(text string, first Secret) []Secret {
	between := " \t+\\"
	switch lead := strings.TrimRight(text[first.Name.End:first.Value.Start], "bBrRuU\"' \t\r\n"); {
	case first.Site.End == first.Value.End: // unquoted
		return nil
	case strings.HasSuffix(lead, "["):
		between += ",\r\n"
	case strings.HasSuffix(lead, "("), strings.HasPrefix(strings.TrimLeft(text[first.Site.End:], " +"), "\\"):
		between += "\r\n"
	}
	var found []Secret
	for at := first.Site.End; ; {
		rest := strings.TrimPrefix(strings.TrimLeft(text[at:], between), "b")
		if rest == "" || rest[0] != '"' && rest[0] != '\'' {
			return found
		}
		value, ok := literalAt(text, len(text)-len(rest)+1, rest[:1])
		if !ok {
			return found
		}
		if at = value.End + 1; value.End-value.Start >= minQuoted {
			found = append(found, Secret{Kind: Sequel, Value: value, Site: audit.Span{Start: value.Start - 1, End: at}})
		}
	}
}
