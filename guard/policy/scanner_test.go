package policy

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAScannerIsOpenFromWhereAMatchBegins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"key", "KEY", "-", "12", "é", "١", " ", "\n", "a", "not ", "K"}
	for _, source := range []string{`\bkey-\d{2}\b`, `(?<!not )key`, `key(?=-)`, `(a|k)\1`, `(?-i:[A-Z]{3})-`, `key\w+$`, `^a.*key`, `(?x) key \s a`, `é\s\S`} {
		var p Pattern
		if err := p.UnmarshalText([]byte(source)); err != nil {
			t.Fatal(err)
		}
		for range 2000 {
			var pieces []string
			s, released := p.Scanner(), 0
			for i := range 7 {
				pieces = append(pieces, words[random.IntN(len(words))])
				s.Feed(i, pieces[i])
				released = max(released, min(s.Open(), i+1))
			}
			text := strings.Join(pieces, "")
			if !p.mindsCase {
				text = fold(text)
			}
			if match, _ := p.backtracking.FindStringMatch(text); match != nil && match.Index < len([]rune(strings.Join(pieces[:released], ""))) {
				t.Fatalf("%s lets %d of %q go", source, released, pieces)
			}
		}
	}
}
