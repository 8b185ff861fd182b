package audit

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func edit(content string, start, end int, text string) Edit {
	return Edit{Path: "a.py", Hash: Hash([]byte(content)), Start: start, End: end, Text: []byte(text)}
}

func TestApplyMergesIdenticalEditsInAnyOrder(t *testing.T) {
	const content = "import os\nrun(x)\nrun(y)\n"
	edits := []Edit{
		edit(content, 10, 10, "import shlex\n"), edit(content, 14, 15, "q(x)"),
		edit(content, 10, 10, "import shlex\n"), edit(content, 21, 22, "q(y)"),
		edit(content, 10, 10, "import re\n"), edit(content, 0, 10, ""),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		random.Shuffle(len(edits), func(i, j int) { edits[i], edits[j] = edits[j], edits[i] })
		got, err := Apply([]byte(content), edits)
		if want := "import re\nimport shlex\nrun(q(x))\nrun(q(y))\n"; err != nil || string(got) != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestApplyRefusesBadEdits(t *testing.T) {
	const content = "abcdef"
	for name, edits := range map[string][]Edit{
		"another version": {edit("other", 0, 1, "")},
		"past the end":    {edit(content, 2, 7, "")},
		"backwards":       {edit(content, 3, 2, "")},
		"negative":        {edit(content, -1, 2, "")},
		"overlap":         {edit(content, 0, 3, "x"), edit(content, 2, 4, "y")},
		"inside a cut":    {edit(content, 0, 3, ""), edit(content, 1, 1, "y")},
	} {
		if got, err := Apply([]byte(content), edits); err == nil {
			t.Errorf("%s: got %q, want an error", name, got)
		}
	}
}

func TestOverlapAgreesWithApply(t *testing.T) {
	const content = "0123456789"
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var edits []Edit
		for range 1 + random.IntN(4) {
			start := random.IntN(9)
			edits = append(edits, edit(content, start, start+random.IntN(3), "xy"[:random.IntN(3)]))
		}
		given := slices.Clone(edits)
		_, err := Apply([]byte(content), edits)
		if Overlap(edits) != errors.Is(err, ErrOverlap) {
			t.Fatalf("Overlap is %v but Apply gives %v for %v", Overlap(edits), err, given)
		}
	}
}
