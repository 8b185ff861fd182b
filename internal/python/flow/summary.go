package flow

import "slices"

// summary is what interpreting a function, or evaluating a variable, showed.
type summary struct {
	returns *Value
	never   bool // it does not return
	hits    []hit
	// home is where in its object a method keeps what it returns, if it does.
	home home

	// For a call: its inputs as it leaves them, on any return and on a true one.
	inputs, inputsTrue []*Value
	given              []input // the shapes that it started from
	// For a function on its own: those that other code can see.
	variables []field

	passed    map[Position]bool
	stores    []StoredField
	exposure  exposure
	cost      int        // in steps, with the calls that it followed in detail
	exhausted bool       // by maxSteps or maxNesting
	reads     *footprint // nil until the summary is final
}

func (s *summary) variable(name string) *Value {
	found, _ := (&Value{fields: s.variables}).field(name)
	return found.value
}

// part names one of a summary's values.
type part struct {
	variable string
	input    int // from 1, and negative for an input as a true result leaves it
}

// values yields all that a reader can take from the summary.
func (s *summary) values(yield func(part, *Value) bool) {
	more := func(name part, v *Value) bool { return v == nil || yield(name, v) }
	if !more(part{}, s.returns) {
		return
	}
	for _, f := range s.variables {
		if !more(part{variable: f.key}, f.value) {
			return
		}
	}
	for i := range s.inputs {
		if !more(part{input: i + 1}, s.inputs[i]) || !more(part{input: -i - 1}, s.inputsTrue[i]) {
			return
		}
	}
}

// fingerprint is the same for two summaries whose values readers treat alike.
func (s *summary) fingerprint() string {
	out := []byte{bit(s.never)}
	for name, v := range s.values {
		out = v.shape(append(append(out, name.variable...), byte(name.input)))
	}
	return string(out)
}

// union adds to one short set what it lacks of another.
func union[T comparable](a, b []T) []T {
	if len(a) == 0 || len(a) == len(b) && &a[0] == &b[0] {
		return slices.Clip(b)
	}
	all := slices.Clip(a)
	for _, item := range b {
		if !slices.Contains(a, item) {
			all = append(all, item)
		}
	}
	return all
}
