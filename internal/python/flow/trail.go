package flow

import (
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// step is the last hop of a trail, which is the way that a taint has come. With inner set it joins two trails instead.
type step struct {
	previous, inner *step
	place
	name   string // what the hop is about, as it is written
	key    string // under which the data was sent or read
	in     string // at a source: as in audit.Source
	note   note
	reason Reason // where something is assumed
	length int32
}

type place struct {
	module *index.Module
	node   syntax.Node
}

// note says what happens to the data at a hop.
type note uint8

const (
	comesFrom note = iota
	readAs         // one entry is taken out of it
	assignedTo
	addedTo
	savedIn // a file
	passedTo
	returnedBy
	getsPast // a check that cannot stop it
	reaches
	// These two are not shown in a path, but for a check in the repository.
	readAsAttribute
	assumed
)

func (n note) String() string {
	return [...]string{"comes from", "is read as", "is assigned to", "is added to", "is saved in the file", "is passed to", "is returned by", "gets past", "reaches", "", "is let through by"}[n]
}

// maxTrail bounds a trail's length. Later hops are left out.
const maxTrail = 40

// begin makes a taint at its source.
func (f *frame) begin(k kind, n syntax.Node, key, in string) taint {
	return taint{kind: k, trail: &step{place: f.at(n), name: n.Text(), key: key, in: in, length: 1}}
}

func (t taint) through(at place, what note, name string) taint {
	return t.hop(step{place: at, note: what, name: name})
}

func (t taint) hop(s step) taint {
	if s.length = t.trail.len() + 1; s.length <= maxTrail {
		s.previous = t.trail
		t.trail = new(s)
	}
	return t
}

// through adds a hop to the trails in a value, unless it is a large object.
func (v *Value) through(at place, what note, name string) *Value {
	if v.size > maxHops {
		return v
	}
	return v.retaint(func(t taint) taint { return t.through(at, what, name) })
}

// readUnder adds the hop at which a value is taken out of larger data.
func (v *Value) readUnder(at place, what note, key string) *Value {
	if v.size > maxHops {
		return v
	}
	return v.retaint(func(t taint) taint { return t.hop(step{place: at, note: what, name: at.node.Text(), key: key}) })
}

// after puts the trail of the caller's taint before that of a summary's.
func (t taint) after(actual taint) taint {
	inner := t.trail
	t.trail = actual.trail
	if length := inner.len() + actual.trail.len(); inner != nil && length < 2*maxTrail {
		t.trail = &step{previous: actual.trail, inner: inner, length: length}
	}
	return t
}

func (s *step) len() int32 {
	if s == nil {
		return 0
	}
	return s.length
}

func (s *step) list() []*step {
	switch {
	case s == nil:
		return nil
	case s.inner != nil:
		return append(s.previous.list(), s.inner.list()...)
	}
	return append(s.previous.list(), s)
}
