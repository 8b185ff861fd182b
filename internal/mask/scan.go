package mask

import (
	"iter"
	"strings"
)

// These loops see every byte of a repository, so they are written to branch rarely: a test at each word's end costs more than the rest.

// byteSet has 1 for each byte that is in it.
type byteSet [256]uint8

func bytesThat(in func(byte) bool) *byteSet {
	var set byteSet
	for b := range set {
		if in(byte(b)) {
			set[b] = 1
		}
	}
	return &set
}

func (set *byteSet) has(b byte) bool { return set[b] != 0 }

var (
	digitBytes = bytesThat(isDigit)
	upperBytes = bytesThat(func(b byte) bool { return 'A' <= b && b <= 'Z' })
)

func (set *byteSet) count(text string) (n int) {
	for i := range len(text) {
		n += int(set[text[i]])
	}
	return n
}

// end gives the end of the run of the set's bytes that starts at a place.
func (set *byteSet) end(text string, at int) int {
	for at < len(text) && set.has(text[at]) {
		at++
	}
	return at
}

// runs yields the start and end of each run of the set's bytes that has at least some length.
func (set *byteSet) runs(text string, least int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := 0; ; {
			next := set.index(text[at:], least)
			if next < 0 {
				return
			}
			start := at + next
			if at = set.end(text, start+least); !yield(start, at) {
				return
			}
		}
	}
}

// index finds the first run of some length, or gives -1.
//
//go:noinline
func (set *byteSet) index(text string, length int) int {
	var recent uint64 // a bit for each byte
	full := uint64(1)<<length - 1
	for i := range len(text) {
		if recent = recent<<1 | uint64(set[text[i]]); recent&full == full {
			return i + 1 - length
		}
	}
	return -1
}

// stems is a set of short texts, kept by a hash that ignores letter case.
type stems [1 << (5 * maxStem)]bool

const maxStem = 3 // bytes

func stemsOf(list string) *stems {
	var set stems
	for stem := range strings.FieldsSeq(list) {
		set.add(stem)
	}
	return &set
}

func (set *stems) add(stem string) {
	hash := 0
	for i := range len(stem) {
		hash = hash<<5 | int(stem[i]&31)
	}
	for ; hash < len(set); hash += 1 << (5 * len(stem)) { // whatever stands before a shorter one
		set[hash] = true
	}
}

// index gives the place of the last byte of the first stem in a text, or -1. Other bytes of the same hash pass for a stem too.
//
//go:noinline
func (set *stems) index(text string) int {
	hash := 0
	for i := range len(text) {
		if hash = hash<<5 | int(text[i]&31); set[hash&(len(set)-1)] {
			return i
		}
	}
	return -1
}
