package flow

import (
	"sync"

	"sentinel/internal/python/syntax"
)

// known is what has been worked out of one module that is read at nearly every step, and that takes no query.
type known struct {
	functions table[uint32, *function]
	writers   table[uint32, map[string][]syntax.Node]
	entries   table[uint32, map[string]classEntry]
	globals   table[string, global]
}

// table is remember for keys that are read often, by few goroutines at a time.
type table[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (t *table[K, V]) get(key K, compute func() V) V {
	v, ok := t.load(key)
	if !ok {
		v = compute()
		t.store(key, v)
	}
	return v
}

func (t *table[K, V]) load(key K) (V, bool) {
	t.mu.Lock()
	v, ok := t.values[key]
	t.mu.Unlock()
	return v, ok
}

func (t *table[K, V]) store(key K, v V) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values == nil {
		t.values = map[K]V{}
	}
	t.values[key] = v
}

// remember computes a value once for a key, or twice if two callers race.
func remember[K comparable, V any](known *sync.Map, key K, compute func() V) V {
	if v, ok := known.Load(key); ok {
		return v.(V)
	}
	v := compute()
	known.Store(key, v)
	return v
}
