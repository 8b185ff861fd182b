package mask

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestSearchingAtOpeningsFindsWhatThePatternDoes(t *testing.T) {
	random, matched := rand.New(rand.NewPCG(1, 2)), 0
	for _, r := range gitleaks().Rules {
		if r.Regex.compiled == nil || r.Regex.searcher().openings == nil {
			continue
		}
		openings := r.Regex.searcher().openings
		for range 20 {
			var text strings.Builder
			pick := func(choices ...string) { text.WriteString(choices[random.IntN(len(choices))]) }
			for range 4 {
				opening := openings[random.IntN(len(openings))]
				pick("", "", "x", "é", " ")
				pick(opening, strings.ToUpper(opening))
				pick("", "", ` = "`, "_key: ")
				pick(strings.Repeat("a1b2", 4+random.IntN(13)), "")
				pick("", `"`, "\n")
			}
			want := r.Regex.compiled().FindAllStringSubmatchIndex(text.String(), -1)
			if got := r.Regex.searcher().findAll(text.String()); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s in %q: got %v, want %v", r.ID, text.String(), got, want)
			}
			matched += len(want)
		}
	}
	if matched < 100 {
		t.Errorf("only %d matches were compared", matched)
	}
}
