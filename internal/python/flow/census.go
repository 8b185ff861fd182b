package flow

import (
	"sync"

	"sentinel/internal/python/index"
)

// census says what the application's modules have under a name. After an edit few names are asked for, and for each
// it loads only the modules that spell it. Past that it reads them all, once.
type census[V any] struct {
	mu    sync.Mutex
	found map[string][]V
	whole bool
}

// maxSpelled is how many names are searched for in the modules' text.
const maxSpelled = 16

// find lists, in the order of the modules, what each visits under a name.
func (c *census[V]) find(x *index.Index, name string, each func(m *index.Module, visit func(string, V))) []V {
	c.mu.Lock()
	defer c.mu.Unlock()
	if found, known := c.found[name]; known || c.whole {
		return found
	}
	whole, found := len(c.found) == maxSpelled, map[string][]V{}
	for _, m := range x.Modules() {
		if !x.IsTest(m.Path) && (whole || m.MaySpell(name)) {
			each(m, func(name string, v V) { found[name] = append(found[name], v) })
		}
	}
	if c.whole = whole; whole {
		c.found = found
	} else if c.found == nil {
		c.found = map[string][]V{name: found[name]}
	} else {
		c.found[name] = found[name]
	}
	return found[name]
}
