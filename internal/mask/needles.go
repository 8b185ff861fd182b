package mask

import (
	"slices"

	"sentinel/audit"
)

// prefixLength is how much of a needle indexes it, and so the shortest needle.
const prefixLength = 3

// needles is a set of texts to search for at once. A search costs one table
// look-up a byte, however many needles there are.
type needles struct {
	starts  [1 << 16]bool         // by the first two bytes
	lengths map[string][]int      // by prefix
	hidden  map[string]audit.Span // the secret part of each needle
}

func (n *needles) add(before, value, after string) {
	needle := before + value + after
	if _, known := n.hidden[needle]; known || value == "" || len(needle) < prefixLength {
		return
	}
	if n.hidden == nil {
		n.lengths, n.hidden = map[string][]int{}, map[string]audit.Span{}
	}
	needle = string([]byte(needle)) // a slice of a file would keep the whole file alive
	n.starts[pair(needle, 0)] = true
	n.hidden[needle] = audit.Span{Start: len(before), End: len(before) + len(value)}
	if prefix := needle[:prefixLength]; !slices.Contains(n.lengths[prefix], len(needle)) {
		n.lengths[prefix] = append(n.lengths[prefix], len(needle))
	}
}

// find gives the secret part of every occurrence, overlapping ones too.
func (n *needles) find(text string) []audit.Span {
	var found []audit.Span
	for i := 0; i+prefixLength <= len(text); i++ {
		if !n.starts[pair(text, i)] {
			continue
		}
		for _, length := range n.lengths[text[i:i+prefixLength]] {
			if i+length > len(text) {
				continue
			}
			if part, ok := n.hidden[text[i:i+length]]; ok {
				found = append(found, audit.Span{Start: i + part.Start, End: i + part.End})
			}
		}
	}
	starts := map[int]bool{}
	for _, span := range found {
		starts[span.Start] = true
	}
	return slices.DeleteFunc(found, func(span audit.Span) bool { return startsLongerWord(text, span) && !starts[span.End] })
}

// startsLongerWord keeps `password: admin` from hiding half of `password: administrator`.
func startsLongerWord(text string, span audit.Span) bool {
	return span.End-span.Start < minDistinctive && span.End < len(text) && isLetter(text[span.End])
}

func pair(text string, i int) uint16 { return uint16(text[i])<<8 | uint16(text[i+1]) }
