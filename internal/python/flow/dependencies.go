package flow

import (
	"slices"

	"sentinel/internal/python/index"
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
	// importList is the name under which all its imports count.
	importList = "import"
	// methodMark stands before the name of a method that is searched for.
	methodMark = "."
)

func hashOf(name string) (hash uint32) {
	for i := range len(name) {
		hash = hash*33 + uint32(name[i])
	}
	return hash
}

func groupOf(name string) uint32 { return hashOf(name) % groups }

// Dependency is a part of a module that a result depends on.
type Dependency struct {
	Module int32 // its place in the index; negative for a search of all modules
	Names  Names
}

// searches is how many negative values of Module share out the names that are searched for. Most
// results depend on many searches, so with one set of groups any new name would affect them all.
const searches = 64

// searchFor is the dependency on what any module does with a name.
func searchFor(name string) Dependency {
	return Dependency{-1 - int32(hashOf(name)/groups%searches), 1 << groupOf(name)}
}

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

// Meets reports whether two sets have a name in common.
func (r *Dependencies) Meets(other Dependencies) bool {
	for own := *r; len(own) > 0 && len(other) > 0; {
		switch a, b := own[0], other[0]; {
		case a.Module == b.Module && a.Names&b.Names != 0:
			return true
		case a.Module < b.Module:
			own = own[1:]
		default:
			other = other[1:]
		}
	}
	return false
}

// footprint is what a summary has read: names, and other summaries.
type footprint struct {
	own    Dependencies
	below  []*footprint
	number int // from 1, in the order in which they become final
}

// compact lists each summary once, since every module that depends on this one walks the list.
func (p *footprint) compact() {
	if len(p.below) > maxItems {
		slices.SortFunc(p.below, func(a, b *footprint) int { return a.number - b.number })
		p.below = slices.Clone(slices.Compact(p.below))
	}
}

// all gathers the names that were read, at any depth, of an index with so many modules.
func (p *footprint) all(modules int) (all Dependencies) {
	names := make([]Names, searches+modules)
	var seen []uint64 // a bit for each number
	for todo := []*footprint{p}; len(todo) > 0; {
		p, todo = todo[len(todo)-1], todo[:len(todo)-1]
		for _, read := range p.own {
			names[searches+read.Module] |= read.Names
		}
		for _, next := range p.below {
			word, mask := next.number/64, uint64(1)<<(next.number%64)
			if len(seen) <= word {
				seen = append(seen, make([]uint64, word+1-len(seen))...)
			}
			if seen[word]&mask == 0 {
				seen[word], todo = seen[word]|mask, append(todo, next)
			}
		}
	}
	for i, read := range names {
		if read != 0 {
			all = append(all, Dependency{int32(i - searches), read})
		}
	}
	return all
}

func (r *run) read(m *index.Module, name string) {
	r.reads.own.Add(Dependency{int32(m.Place), 1 << groupOf(name)})
}

func (r *Dependencies) addAll(m *index.Module) { r.Add(Dependency{int32(m.Place), Everything}) }
