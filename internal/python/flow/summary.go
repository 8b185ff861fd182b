package flow

import (
	"fmt"
	"slices"
)

// summary is what interpreting a function, or evaluating a variable, showed.
type summary struct {
	returns *Value
	never   bool // it does not return
	hits    []hit
	// home is where in its object a method keeps what it returns, if it does.
	home home

	// For a call: its inputs as it leaves them, on any return and on a true one.
	inputs, inputsTrue []*Value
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

// values lists all that a reader can take from the summary, each under a name.
func (s *summary) values() []field {
	all := append([]field{{key: "return", value: s.returns}}, s.variables...)
	for i := range s.inputs {
		all = append(all, field{key: fmt.Sprint(i), value: s.inputs[i]}, field{key: fmt.Sprint(i, true), value: s.inputsTrue[i]})
	}
	return slices.DeleteFunc(all, func(f field) bool { return f.value == nil })
}

// fingerprint is the same for two summaries whose values readers treat alike.
func (s *summary) fingerprint() string {
	out := []byte{bit(s.never)}
	for _, f := range s.values() {
		out = f.value.shape(append(out, f.key...))
	}
	return string(out)
}

// facts adds what the summary says of taint, callees and sinks to a set. Unlike texts and constants, these are finitely many.
func (s *summary) facts(set map[string]bool) {
	for _, f := range s.values() {
		f.value.facts(f.key, set)
	}
	for _, h := range s.hits {
		set[string(h.taint.shape(fmt.Append(ref{is: isFunction, place: h.place}.shape(nil), h.rule, h.rendered)))] = true
	}
	for _, stored := range s.stores {
		set[fmt.Sprint(stored)] = true
	}
	set[fmt.Sprint(s.never, s.exhausted, s.exposure.direct)] = true
}

func (v *Value) facts(key string, set map[string]bool) {
	for _, t := range v.allTaints() {
		set[string(t.shape([]byte(key)))] = true
	}
	for _, r := range v.refs {
		set[string(r.shape([]byte(key)))] = true
	}
	for _, f := range v.fields {
		if f.key[0] == '.' && f.value.Tainted() {
			set[key+f.key] = true
		}
	}
	if v.rest != nil {
		v.rest.facts(key, set)
	}
}

// union adds to a short list what it lacks of another.
func union[T comparable](a, b []T) []T {
	a = slices.Clip(a)
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}
