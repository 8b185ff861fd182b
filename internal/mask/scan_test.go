package mask

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestScansFindWhatPatternsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "p", "W", "Ke", "y", "SEC", "to", "k", "long_name", "-", " ", "\n", "é"}
	longName, stem := regexp.MustCompile(`[\w-]{10,}`), regexp.MustCompile(`(?i)pw|pas|sec|key|tok`)
	for range 2000 {
		var built strings.Builder
		for range random.IntN(20) {
			built.WriteString(pieces[random.IntN(len(pieces))])
		}
		text := built.String()
		var runs [][]int
		for start, end := range nameBytes.runs(text, 10) {
			runs = append(runs, []int{start, end})
		}
		if want := longName.FindAllStringIndex(text, -1); !slices.EqualFunc(runs, want, slices.Equal) {
			t.Fatalf("runs in %q: got %v, want %v", text, runs, want)
		}
		want := -1
		if match := stem.FindStringIndex(text); match != nil {
			want = match[1] - 1
		}
		if got := secretStems.index(text); got != want {
			t.Fatalf("stem in %q: got %d, want %d", text, got, want)
		}
	}
}

func TestCurlsRulesRunOnlyWhereTheirFlagsStand(t *testing.T) {
	for text, want := range map[string]bool{
		"curl -u a:b x": true, "curl x \\\n--header 'a: b'": true, `"curl ",add("-H"),btn-up`: false, "wget -u a:b": false,
	} {
		if got := (&rule{ID: "curl-auth-user"}).suits("a.js", text); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}
