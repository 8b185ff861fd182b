package witness

import (
	"testing"

	"sentinel/audit"
)

func TestOnlyAValueThatSteadilyGetsToTheSinkProvesAFix(t *testing.T) {
	answer := map[string]string{"answer": "ok"}
	for name, c := range map[string]struct {
		record
		want audit.Result
	}{
		"steady":   {record{Aspects: answer, Reached: true}, audit.Passed},
		"too late": {record{Aspects: answer}, audit.Unproven},
		"racing":   {record{Aspects: answer, Reached: true, Unsteady: []string{"effect"}}, audit.Unproven},
	} {
		with := func(hostile breakout) run {
			return run{Results: map[string]result{"": {Honest: []record{c.record}, Hostile: hostile}}}
		}
		if got := new(found).compare(with(breakout{Marker: "a;xmarker;"}), with(breakout{Reached: "nothing"})); got.Result != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}
