package flow

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// Names is a set of a module's top-level names, coarsened to one bit for each of a few groups.
// Code reaches another module's definitions only by such names, so an edit of the others cannot affect it.
type Names uint64

const (
	groups = 63
	// Everything also stands for the module's comments and positions.
	Everything = ^Names(0)
	// imports is the name under which a module's star imports and web framework count.
	imports = "*"
)

func groupOf(name string) uint32 {
	var hash uint32
	for i := range len(name) {
		hash = hash*31 + uint32(name[i])
	}
	return hash % groups
}

// Dependency is a part of a module that a result depends on.
type Dependency struct {
	Module int32 // its place in the index, or AnyModule
	Names  Names
}

// AnyModule stands for each module, where a result comes from a search of them all.
const AnyModule = -1

// Dependencies is a set of those, in order.
type Dependencies []Dependency

// Add puts more into the set.
func (r *Dependencies) Add(more ...Dependency) {
	for _, next := range more {
		i, found := slices.BinarySearchFunc(*r, next.Module, func(r Dependency, module int32) int { return int(r.Module - module) })
		if found {
			(*r)[i].Names |= next.Names
		} else {
			*r = slices.Insert(*r, i, next)
		}
	}
}

// footprint is what a summary has read: names, and other summaries.
type footprint struct {
	own    Dependencies
	below  []*footprint
	number int // from 1, in the order in which they become final
}

// all gathers the names that were read, at any depth, of an index with so many modules.
func (p *footprint) all(modules int) (all Dependencies) {
	names := make([]Names, modules-AnyModule)
	var seen []bool // by number
	for todo := []*footprint{p}; len(todo) > 0; {
		p, todo = todo[len(todo)-1], todo[:len(todo)-1]
		for _, read := range p.own {
			names[read.Module-AnyModule] |= read.Names
		}
		for _, next := range p.below {
			if len(seen) <= next.number {
				seen = append(seen, make([]bool, next.number+1-len(seen))...)
			}
			if !seen[next.number] {
				seen[next.number], todo = true, append(todo, next)
			}
		}
	}
	for i, read := range names {
		if read != 0 {
			all = append(all, Dependency{int32(i + AnyModule), read})
		}
	}
	return all
}

func (r *run) read(m *index.Module, name string) {
	r.reads.own.Add(Dependency{int32(m.Place), 1 << groupOf(name)})
}

func (r *Dependencies) addAll(m *index.Module) { r.Add(Dependency{int32(m.Place), Everything}) }

// Digest is a hash, for each group of a module's names, of the code that gives them their values.
type Digest []uint64

// Digest computes a module's digest.
func (e *Engine) Digest(m *index.Module) Digest {
	digest := make(Digest, groups)
	hashes := map[syntax.Node][sha256.Size]byte{}
	add := func(name string, n syntax.Node) {
		for n.Parent().OK() && n.Parent().Kind() != syntax.Module {
			n = n.Parent()
		}
		if _, known := hashes[n]; !known {
			hashes[n] = sha256.Sum256([]byte(n.Text()))
		}
		sum, hash := &digest[groupOf(name)], hashes[n]
		hash = sha256.Sum256(append(binary.BigEndian.AppendUint64(hash[:], *sum), name...))
		*sum = binary.BigEndian.Uint64(hash[:])
	}
	writers := e.writers(place{m, m.Root()})
	for _, name := range m.Scope().Names() {
		for _, b := range m.Scope().Own(name) {
			add(name, b.Name)
		}
		if list := writers[name]; list != nil {
			add(name, syntax.Node{})
			for _, writer := range list {
				add(name, writer)
			}
		}
	}
	eachUse(m, add)
	for _, s := range m.Symbols() {
		if s.IsMethod() && isDistinct(s.Node.Name()) { // for modulesDefining
			add(s.Node.Name(), syntax.Node{})
		}
	}
	summary := fmt.Sprint(e.framework(m))
	for _, star := range m.Stars() {
		summary += star.Statement.Text()
	}
	hash := sha256.Sum256([]byte(summary))
	digest[groupOf(imports)] ^= binary.BigEndian.Uint64(hash[:])
	return digest
}

// Changed gives the names that may mean something else in another version of the module.
func (d Digest) Changed(next Digest) Names {
	if len(d) != groups || len(next) != groups {
		return Everything
	}
	changed := Names(1) << groups
	for i := range d {
		if d[i] != next[i] {
			changed |= 1 << i
		}
	}
	return changed
}
