package embed

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	maxTokens   = 256 // what the model was trained on
	longestWord = 100 // in characters; a longer one is unknown
	longestText = 64 << 10
)

// vocabulary numbers BERT's word pieces. A piece that continues a word starts with "##".
type vocabulary map[string]int

func newVocabulary(file string) vocabulary {
	v := vocabulary{}
	for id, piece := range strings.Split(file, "\n") {
		v[piece] = id
	}
	return v
}

func (v vocabulary) tokens(text string) []int {
	ids := []int{v["[CLS]"]}
	for word := range strings.FieldsSeq(spaced(text[:min(len(text), longestText)])) {
		if ids = append(ids, v.pieces([]rune(word))...); len(ids) >= maxTokens {
			break
		}
	}
	return append(ids[:min(len(ids), maxTokens-1)], v["[SEP]"])
}

// pieces splits a word greedily, longest piece first.
func (v vocabulary) pieces(word []rune) (ids []int) {
	for prefix := ""; len(word) > 0; prefix = "##" {
		end := len(word)
		for ; 0 < end && end <= longestWord; end-- {
			if id, ok := v[prefix+string(word[:end])]; ok {
				ids = append(ids, id)
				break
			}
		}
		if end == 0 || end > longestWord {
			return []int{v["[UNK]"]}
		}
		word = word[end:]
	}
	return ids
}

// spaced lowers the case, drops accents and controls, and sets each mark and ideograph apart.
func spaced(text string) string {
	var out strings.Builder
	for _, r := range norm.NFD.String(text) {
		switch {
		case unicode.IsSpace(r):
			out.WriteByte(' ')
		case r == unicode.ReplacementChar || unicode.In(r, unicode.C, unicode.Mn):
		case unicode.IsPunct(r) || r <= unicode.MaxASCII && unicode.IsSymbol(r) || r >= 0x3400 && unicode.Is(unicode.Han, r):
			out.WriteString(" " + string(r) + " ")
		default:
			out.WriteRune(unicode.ToLower(r))
		}
	}
	return out.String()
}
