package suite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"math/big"
	"slices"
	"strings"
	"time"

	"sentinel/internal/inert"
	"sentinel/validate/environment"
)

// Outcome is how a test ended.
type Outcome string

// The outcomes.
const (
	Passed    Outcome = "passed"
	Failed    Outcome = "failed"
	Skipped   Outcome = "skipped"
	Unreached Outcome = "unreached" // the run's time was up before its turn
)

// Test is one test of a run. Its name and message are masked.
type Test struct {
	Key      string // the same in every run
	Name     string
	File     string
	Outcome  Outcome
	Message  string
	Seconds  float64
	Snapshot string // the digest of the snapshot on which it ran
}

// Report is the result of one run, or of several.
type Report struct {
	Tests []Test
	// Lines gives, by file and line, the bits of what executed it: the lowest for
	// code outside any test, then one for each of Tests. It is nil unless traced.
	Lines    map[string]map[int]*big.Int
	Problems []string // what went wrong outside the tests, such as in collecting them
	Faults   []Fault  // the servers and set-up steps that failed
	// Started is set once the runner had collected its tests. Collected counts them, wanted or not.
	Started   bool
	Collected int
	Stopped   string // the limit that ended the run
	TimedOut  bool   // that limit was one on time
	During    Test   // the one that was running then, if any
	Took      time.Duration
	Startup   time.Duration // what a run takes besides its tests

	imported []string // the files that had no bytecode
	unknown  []string // what servers said of users and databases, unmasked, since one is often named as its password is
}

// Problem is the best account of what went wrong outside the tests, or "".
func (r Report) Problem() string { return cmp.Or(r.Problems...) }

// With lists the tests that had an outcome.
func (r Report) With(outcome Outcome) []Test {
	return slices.DeleteFunc(slices.Clone(r.Tests), func(t Test) bool { return t.Outcome != outcome })
}

// Passing lists the tests that passed.
func (r Report) Passing() []Test { return r.With(Passed) }

// Duration is how long some tests take, without the start of their run.
func Duration(tests []Test) (total time.Duration) {
	for _, test := range tests {
		total += time.Duration(test.Seconds * float64(time.Second))
	}
	return total
}

// Executing lists the passing tests that executed a line of the file that
// wanted accepts, and says whether one ran outside any test, as on import.
func (r Report) Executing(file string, wanted func(line int) bool) (tests []Test, outside bool) {
	bits := r.bits(file, wanted)
	for i, test := range r.Tests {
		if bits.Bit(i+1) == 1 && test.Outcome == Passed {
			tests = append(tests, test)
		}
	}
	return tests, bits.Bit(0) == 1
}

// Touching gives the keys of the tests that stand in some files or execute them, whatever their outcome.
func (r Report) Touching(files []string) map[string]bool {
	bits, own, keys := new(big.Int), map[string]bool{}, map[string]bool{}
	for _, file := range files {
		own[file] = true
		bits.Or(bits, r.bits(file, AnyLine))
	}
	for i, test := range r.Tests {
		if bits.Bit(i+1) == 1 || own[test.File] {
			keys[test.Key] = true
		}
	}
	return keys
}

// AnyLine accepts every line.
func AnyLine(int) bool { return true }

func (r Report) bits(file string, wanted func(line int) bool) *big.Int {
	bits := new(big.Int)
	for line, by := range r.Lines[file] {
		if wanted(line) {
			bits.Or(bits, by)
		}
	}
	return bits
}

// Plus gives the report of two runs of different tests. It changes neither.
func (r Report) Plus(more Report) Report {
	sum := Report{
		Tests: slices.Concat(r.Tests, more.Tests), Problems: distinct(r.Problems, more.Problems), Faults: distinct(r.Faults, more.Faults),
		Started: r.Started || more.Started, Collected: max(r.Collected, more.Collected), Stopped: cmp.Or(r.Stopped, more.Stopped),
		TimedOut: r.TimedOut || more.TimedOut, During: cmp.Or(r.During, more.During), Took: r.Took + more.Took, Startup: max(r.Startup, more.Startup),
		imported: slices.Concat(r.imported, more.imported), unknown: distinct(r.unknown, more.unknown),
	}
	sum.addLines(r.Lines, func(bits *big.Int) *big.Int { return bits })
	sum.addLines(more.Lines, func(bits *big.Int) *big.Int {
		moved := new(big.Int).Rsh(bits, 1)
		return moved.Lsh(moved, uint(len(r.Tests)+1)).SetBit(moved, 0, bits.Bit(0))
	})
	return sum
}

// Keep gives the report of only some of its tests. It does not change r.
func (r Report) Keep(wanted func(Test) bool) Report {
	kept := r
	kept.Tests, kept.Lines = nil, nil
	var spans [][2]int // of the bits that stay
	for i, test := range r.Tests {
		if !wanted(test) {
			continue
		}
		if kept.Tests = append(kept.Tests, test); len(spans) > 0 && spans[len(spans)-1][1] == i+1 {
			spans[len(spans)-1][1]++
		} else {
			spans = append(spans, [2]int{i + 1, i + 2})
		}
	}
	kept.addLines(r.Lines, func(bits *big.Int) *big.Int {
		if len(kept.Tests) == len(r.Tests) {
			return bits
		}
		moved, to := big.NewInt(int64(bits.Bit(0))), 1
		for _, span := range spans {
			for from := span[0]; from < min(span[1], bits.BitLen()); from++ {
				if bits.Bit(from) == 1 {
					moved.SetBit(moved, to+from-span[0], 1)
				}
			}
			to += span[1] - span[0]
		}
		return moved
	})
	return kept
}

// addLines never changes a number that it is given, since reports share them.
func (r *Report) addLines(files map[string]map[int]*big.Int, move func(*big.Int) *big.Int) {
	if files != nil && r.Lines == nil {
		r.Lines = map[string]map[int]*big.Int{}
	}
	for file, lines := range files {
		if r.Lines[file] == nil {
			r.Lines[file] = make(map[int]*big.Int, len(lines))
		}
		for line, bits := range lines {
			if bits = move(bits); r.Lines[file][line] != nil {
				bits = new(big.Int).Or(bits, r.Lines[file][line])
			}
			if bits.Sign() > 0 {
				r.Lines[file][line] = bits
			}
		}
	}
}

func distinct[T comparable](lists ...[]T) (all []T) {
	seen := map[T]bool{}
	for _, item := range slices.Concat(lists...) {
		if !seen[item] {
			seen[item], all = true, append(all, item)
		}
	}
	return all
}

// session is what the probe writes for one process.
type session struct {
	Tests []struct {
		Test
		Missed string // a name that it could not look up
	}
	Lines        map[string]map[int]string
	Problems     []string
	Imported     []string
	Planned, Cut bool
	Collected    int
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
		r = r.Plus(s.report(show))
	}
	return r, nil
}

func (s session) report(show func(string) string) Report {
	r := Report{Started: s.Planned, Collected: s.Collected, imported: s.Imported}
	for _, t := range s.Tests {
		if t.Name, t.Seconds = show(t.Name), min(max(t.Seconds, 0), 3600); t.Message != "" {
			t.Message = show(environment.LastWords(t.Message))
		}
		if t.Outcome == Failed && t.Missed != "" && !strings.Contains(t.Message, t.Missed) {
			t.Message += ", after it failed to look up " + show(t.Missed)
		}
		if t.Outcome == "" && s.Cut {
			t.Outcome = Unreached
		}
		r.Tests = append(r.Tests, t.Test)
	}
	for _, problem := range s.Problems[:min(len(s.Problems), maxProblems)] {
		r.Problems = append(r.Problems, show(environment.LastWords(problem)))
	}
	if s.Lines != nil {
		r.Lines = map[string]map[int]*big.Int{}
	}
	for file, lines := range s.Lines {
		r.Lines[file] = map[int]*big.Int{}
		for line, hex := range lines {
			if len(hex) > len(s.Tests)/4+1 {
				continue
			}
			if bits, ok := new(big.Int).SetString(hex, 16); ok && bits.Sign() > 0 && bits.BitLen() <= len(s.Tests)+1 {
				r.Lines[file][line] = bits
			}
		}
	}
	return r
}

func shown(mask func(string) string) func(string) string {
	return func(text string) string { return inert.Clip(inert.Line(mask(text)), 200) }
}
