package suite

import (
	"strings"
	"testing"
)

const twoSessions = `{"tests": [{"key": "a", "name": "a", "outcome": "passed"}, {"key": "b", "name": "b", "outcome": "failed"}], "lines": {"f.py": {"1": "1", "2": "6"}}}
{"tests": [{"key": "c", "name": "c\u001b[2J", "outcome": "passed"}], "lines": {"f.py": {"2": "2", "3": "ffffffff"}}}
`

func unmasked(text string) string { return text }

func TestSessionsAreMerged(t *testing.T) {
	r, err := parse([]byte(twoSessions), shown(unmasked))
	if err != nil {
		t.Fatal(err)
	}
	for line, want := range map[int]string{1: "outside", 2: "ac", 3: ""} {
		tests, outside := r.Executing("f.py", func(n int) bool { return n == line })
		got := map[bool]string{true: "outside"}[outside]
		for _, test := range tests {
			got += test.Key
		}
		if got != want {
			t.Errorf("line %d is executed by %q, want %q", line, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(twoSessions))
	f.Fuzz(func(t *testing.T, content []byte) {
		r, _ := parse(content, shown(unmasked))
		tests, _ := r.Executing("f.py", func(int) bool { return true })
		for _, test := range tests {
			if test.Outcome != Passed || strings.ContainsAny(test.Name+test.Message, "\x1b\n") {
				t.Errorf("got %+v", test)
			}
		}
	})
}
