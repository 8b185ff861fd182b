package suite

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sentinel/internal/config"
	"sentinel/validate/ci"
)

func TestAKeptSuiteHoldsNoneOfCIsValues(t *testing.T) {
	discovered := Suite{
		Vars: []string{`KEY=hunter2"<`}, Services: []config.TestService{{Kind: config.Redis, Password: "hunter2"}},
		Steps: []ci.Step{{Script: "login hunter2"}, {Script: "mkdir data", Vars: []string{"OTHER=hunter2"}}},
	}
	adjusted := discovered
	adjusted.Steps, adjusted.Packages = adjusted.Steps[1:], []string{"mock"}
	text := adjusted.Encode(discovered)
	if got, ok := discovered.Decode(text); !ok || got.Fingerprint() != adjusted.Fingerprint() || strings.Contains(text, "hunter2") {
		t.Errorf("%s was read as %+v", text, got)
	}
}

// However a run is cut and joined again, each test keeps its lines.
func TestReportsCanBeSplitAndJoined(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	executing := func(r Report, line int) (keys []string) {
		tests, outside := r.Executing("f.py", func(n int) bool { return n == line })
		for _, test := range tests {
			keys = append(keys, test.Key)
		}
		slices.Sort(keys)
		return append(keys, strconv.FormatBool(outside))
	}
	for range 100 {
		whole, first := Report{Lines: map[string]map[int]*big.Int{"f.py": {}}}, map[string]bool{}
		for i := range random.IntN(63) {
			whole.Tests, first[strconv.Itoa(i)] = append(whole.Tests, Test{Key: strconv.Itoa(i), Outcome: Passed}), random.IntN(3) > 0
		}
		for line := range 5 {
			whole.Lines["f.py"][line] = new(big.Int).SetUint64(random.Uint64N(2 << len(whole.Tests)))
		}
		joined := whole.Keep(func(t Test) bool { return first[t.Key] }).Plus(whole.Keep(func(t Test) bool { return !first[t.Key] }))
		for line := range 5 {
			if got, want := executing(joined, line), executing(whole, line); !slices.Equal(got, want) {
				t.Fatalf("line %d is executed by %v, want %v", line, got, want)
			}
		}
	}
}
