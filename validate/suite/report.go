package suite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"slices"
	"time"

	"sentinel/internal/inert"
	"sentinel/validate/environment"
)

// Outcome is how a test ended.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Test is one test of a run. Its name and message are masked.
type Test struct {
	Key     string // the same in every run
	Name    string
	File    string
	Outcome Outcome
	Message string
}

// Report is the result of one run.
type Report struct {
	Tests []Test
	// Lines gives, by file and line, the bits of what executed it: the lowest for
	// code outside any test, then one for each of Tests. It is nil unless traced.
	Lines    map[string]map[int]*big.Int
	Problems []string // what went wrong outside the tests, such as in collecting them
	Stopped  string   // the limit that ended the run
	During   Test     // the one that was running then, if any
	Took     time.Duration

	imported []string // the files that had no bytecode
}

// Problem is the best account of what went wrong outside the tests, or "".
func (r Report) Problem() string { return cmp.Or(r.Problems...) }

// Passing lists the tests that passed.
func (r Report) Passing() []Test {
	return slices.DeleteFunc(slices.Clone(r.Tests), func(t Test) bool { return t.Outcome != Passed })
}

// Executing lists the passing tests that executed a line of the file that
// wanted accepts, and says whether one ran outside any test, as on import.
func (r Report) Executing(file string, wanted func(line int) bool) (tests []Test, outside bool) {
	var bits big.Int
	for line, by := range r.Lines[file] {
		if wanted(line) {
			bits.Or(&bits, by)
		}
	}
	for i, test := range r.Tests {
		if bits.Bit(i+1) == 1 && test.Outcome == Passed {
			tests = append(tests, test)
		}
	}
	return tests, bits.Bit(0) == 1
}

// session is what the probe writes for one process.
type session struct {
	Tests    []Test
	Lines    map[string]map[int]string
	Problems []string
	Imported []string
	TooSlow  int `json:"too_slow"`
}

// These bound the work of merging what a command's processes wrote.
const maxSessions, maxProblems = 100, 100

// parse reads the probe's file. show makes untrusted text fit to keep.
func parse(content []byte, show func(string) string) (Report, error) {
	var r Report
	decoder := json.NewDecoder(bytes.NewReader(content))
	for range maxSessions {
		var s session
		if err := decoder.Decode(&s); err == io.EOF {
			break
		} else if err != nil {
			return Report{}, err
		}
		if s.TooSlow > 0 {
			return Report{Stopped: fmt.Sprintf("the time limit, which its %d tests were on course to pass twice over", s.TooSlow)}, nil
		}
		r.addLines(s)
		for _, t := range s.Tests {
			t.Name = show(t.Name)
			if t.Message != "" {
				t.Message = show(environment.LastWords(t.Message))
			}
			r.Tests = append(r.Tests, t)
		}
		for _, problem := range s.Problems[:min(len(s.Problems), maxProblems)] {
			r.Problems = append(r.Problems, show(environment.LastWords(problem)))
		}
		r.imported = append(r.imported, s.Imported...)
	}
	return r, nil
}

func (r *Report) addLines(s session) {
	if s.Lines != nil && r.Lines == nil {
		r.Lines = map[string]map[int]*big.Int{}
	}
	for file, lines := range s.Lines {
		if r.Lines[file] == nil {
			r.Lines[file] = map[int]*big.Int{}
		}
		for line, hex := range lines {
			if len(hex) > len(s.Tests)/4+1 {
				continue
			}
			if bits, ok := new(big.Int).SetString(hex, 16); ok && bits.Sign() > 0 {
				outside := bits.Bit(0)
				bits.Lsh(bits.SetBit(bits, 0, 0), uint(len(r.Tests))).SetBit(bits, 0, outside)
				if earlier := r.Lines[file][line]; earlier != nil {
					bits.Or(bits, earlier)
				}
				r.Lines[file][line] = bits
			}
		}
	}
}

func shown(mask func(string) string) func(string) string {
	return func(text string) string { return inert.Clip(inert.Line(mask(text)), 200) }
}
