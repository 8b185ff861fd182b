package suite

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Encode writes an adjusted suite for a cache. The variables, steps and passwords that it shares
// with the discovered one may be secrets, so they are written as numbers.
func (s Suite) Encode(discovered Suite) string {
	text, _ := json.Marshal(s) // it holds only strings and numbers
	return strings.NewReplacer(discovered.numbered()...).Replace(string(text))
}

// Decode reads what Encode wrote for this discovered suite, which it returns if it cannot.
func (s Suite) Decode(text string) (Suite, bool) {
	pairs := s.numbered()
	slices.Reverse(pairs)
	var adjusted Suite
	if json.Unmarshal([]byte(strings.NewReplacer(pairs...).Replace(text)), &adjusted) != nil {
		return s, false
	}
	return adjusted, true
}

// numbered pairs each of the repository's own texts with its number, both in JSON.
func (s Suite) numbered() (pairs []string) {
	texts := slices.Concat(s.Fixed, s.Vars)
	for _, step := range s.Steps {
		texts = append(append(texts, step.Script), step.Vars...)
	}
	for _, service := range s.Services {
		texts = append(texts, service.Password)
	}
	for i, text := range distinct(texts) {
		if quoted, _ := json.Marshal(text); text != "" {
			pairs = append(pairs, string(quoted), fmt.Sprintf(`"\u0000%d"`, i))
		}
	}
	return pairs
}
