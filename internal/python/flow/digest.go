package flow

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// Digest holds hashes of a module's code, by the dependencies that it answers. That of a module which is not analysed is zero.
type Digest struct {
	Names    []uint64              // for each group, of the code that gives its names their values
	Searched map[Dependency]uint64 // of the code that a search of all modules finds
}

// Digest computes a module's digest.
func (e *Engine) Digest(m *index.Module) Digest {
	d := Digest{make([]uint64, groups), map[Dependency]uint64{}}
	statements := map[syntax.Node][sha256.Size]byte{}
	mix := func(sum uint64, name string, n syntax.Node) uint64 {
		for n.Parent().OK() && n.Parent().Kind() != syntax.Module {
			n = n.Parent()
		}
		hash, known := statements[n]
		if !known {
			hash = sha256.Sum256([]byte(n.Text()))
			statements[n] = hash
		}
		hash = sha256.Sum256(append(binary.BigEndian.AppendUint64(append(make([]byte, 0, 128), hash[:]...), sum), name...))
		return binary.BigEndian.Uint64(hash[:])
	}
	search := func(name string, n syntax.Node) {
		d.Searched[searchFor(name)] = mix(d.Searched[searchFor(name)], name, n)
	}
	writers := e.writers(place{m, m.Root()})
	for _, name := range m.Scope().Names() {
		sum, isContext := &d.Names[groupOf(name)], e.importsContext(m, name)
		for _, b := range m.Scope().Own(name) {
			*sum = mix(*sum, name, b.Name)
		}
		if writers[name] != nil {
			*sum = mix(*sum, name, syntax.Node{})
		}
		for _, writer := range writers[name] {
			if *sum = mix(*sum, name, writer); isContext {
				search(name, writer)
			}
		}
	}
	eachUse(m, search)
	eachColumn(m, func(name string, n syntax.Node) { search(columnMark+name, n) })
	for _, s := range m.Symbols() {
		if s.IsMethod() {
			search(methodMark+s.Node.Name(), s.Node)
		}
	}
	for _, neighbour := range e.neighbours(m) {
		d.Names[groupOf(importList)] = mix(d.Names[groupOf(importList)], neighbour.Path, syntax.Node{})
	}
	imported := fmt.Sprint(e.framework(m))
	for _, star := range m.Stars() {
		imported += star.Statement.Text()
	}
	d.Names[groupOf(imports)] = mix(d.Names[groupOf(imports)], imported, syntax.Node{})
	return d
}

// Changed gives what may mean something else in another version of the module at a place of the index.
func (d Digest) Changed(next Digest, module int) (changed Dependencies) {
	names := Everything
	if len(d.Names) == groups && len(next.Names) == groups {
		names = 1 << groups
		for i := range d.Names {
			names |= Names(bit(d.Names[i] != next.Names[i])) << i
		}
	}
	changed.Add(Dependency{int32(module), names})
	for _, searched := range []map[Dependency]uint64{d.Searched, next.Searched} {
		for search := range searched {
			if d.Searched[search] != next.Searched[search] {
				changed.Add(search)
			}
		}
	}
	return changed
}
