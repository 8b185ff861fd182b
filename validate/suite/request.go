package suite

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sentinel/internal/repo"
)

// Request says what to run.
type Request struct {
	Snapshot *repo.Snapshot
	Only     []Test   // nil for all
	Files    []string // the test files to run; nil for all
	Except   []string // the test files to leave out
	Skip     []Test
	Sample   int // how many tests to draw, evenly; 0 for all
	// Spread weighs test files, which are then shared among the cores. Each share has its own copy, network and servers.
	Spread  map[string]float64
	Trace   bool          // record the lines that each test executes
	Explain bool          // let pytest spell out failed assertions, which slows its start
	Time    time.Duration // after which the run is taken to hang; by default, and at most, the operator's limit
	Budget  time.Duration // after which no further test begins, counted from the end of the first; 0 for none
	Purpose string        // what to call the run in its progress events; "" for none
}

// shares splits a request by files, into at most n of about equal weight.
func (q Request) shares(n int) []Request {
	if q.Only != nil && !slices.ContainsFunc(q.Only, func(t Test) bool { return t.File == "" }) {
		q.Files = nil
		for _, test := range q.Only {
			q.Files = append(q.Files, test.File)
		}
		q.Files = distinct(q.Files)
	}
	heaviest := slices.SortedFunc(maps.Keys(q.Spread), func(a, b string) int { return cmp.Or(cmp.Compare(q.Spread[b], q.Spread[a]), cmp.Compare(a, b)) })
	n = max(1, min(n, len(heaviest)))
	shares, loads := slices.Repeat([]Request{q}, n), make([]float64, n)
	own := make([][]string, n)
	for _, file := range heaviest {
		i := slices.Index(loads, slices.Min(loads))
		own[i], loads[i] = append(own[i], file), loads[i]+max(q.Spread[file], 0.01)
	}
	for i := 1; i < n; i++ { // the first also takes whatever was not weighed
		shares[i].Files, shares[0].Except = own[i], slices.Concat(shares[0].Except, own[i])
	}
	return shares
}

// writeOrder tells the probe what to do. It is to begin no test after the deadline.
func (s Setup) writeOrder(scratch string, q Request, deadline time.Time) error {
	keys := func(tests []Test) (keys []string) {
		for _, test := range tests {
			keys = append(keys, test.Key)
		}
		return keys
	}
	return writeJSON(filepath.Join(scratch, "order"), map[string]any{
		"root": filepath.Join(scratch, "repo"), "spare": s.Env.Spare, "alone": s.Runner == Pytest, "trace": q.Trace,
		"only": keys(q.Only), "skip": append(keys(q.Skip), s.Skip...), "files": q.Files, "except": q.Except, "sample": q.Sample,
		"budget": q.Budget.Seconds(), "deadline": float64(deadline.UnixMilli()) / 1000,
	})
}

func writeJSON(file string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o644)
}
