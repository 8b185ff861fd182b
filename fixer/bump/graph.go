package bump

import (
	"context"
	"maps"
	"slices"

	"sentinel/internal/python/manifest"
)

// edges gives the names that each package of a lock needs, as recorded and as planned.
func (w *writer) edges(ctx context.Context, l *lock) (before, after map[string][]string) {
	before, after = map[string][]string{}, map[string][]string{}
	for _, t := range l.tables {
		before[t.name] = append(before[t.name], t.dependencies()...)
		if _, moved := w.moves[pinOf(t.pin)]; !moved {
			after[t.name] = append(after[t.name], t.dependencies()...)
		}
	}
	for _, r := range filter(w.pins(l.scope), w.changed) {
		for _, n := range w.needsOf(ctx, l.scope, r, w.version(r), nil) {
			after[r.Name] = append(after[r.Name], n.Name)
		}
	}
	return before, after
}

// orphans lists the packages that only the replaced versions needed. What a
// manifest names stays, and so does what nothing was recorded as needing.
func (l *lock) orphans(before, after map[string][]string) []string {
	needed := map[string]bool{}
	for name, dependencies := range before {
		for _, dependency := range dependencies {
			needed[dependency] = needed[dependency] || dependency != name
		}
	}
	names := slices.Sorted(maps.Keys(before))
	roots := filter(names, func(name string) bool {
		return !needed[name] || slices.ContainsFunc(named(l.scope.stated, name), func(r manifest.Requirement) bool { return r.File != l.Path })
	})
	was, is := spread(slices.Clone(roots), before), spread(roots, after)
	return filter(names, func(name string) bool { return was[name] && !is[name] })
}

// dependencies lists the names that a table records as needed.
func (t table) dependencies() []string {
	lists := []*manifest.Value{t.Get("dependencies")}
	for _, key := range []string{"optional-dependencies", "dev-dependencies"} {
		for _, list := range t.Get(key).Fields() {
			lists = append(lists, list)
		}
	}
	var names []string
	for _, list := range filter(lists, func(list *manifest.Value) bool { return list != nil }) {
		for name := range list.Fields() {
			names = append(names, manifest.Normalise(name))
		}
		for _, item := range list.Items {
			r, _ := manifest.ParseRequirement(item.Data + item.Text("name"))
			names = append(names, r.Name)
		}
	}
	return names
}

func spread(queue []string, edges map[string][]string) map[string]bool {
	seen := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]], queue = true, append(queue, edges[queue[0]]...)
		}
	}
	return seen
}

// groups gives each package the dependency groups that Poetry and PDM record for
// it, with those of the changed packages that now need it.
func (w *writer) groups(l *lock, edges map[string][]string) map[string][]string {
	groups := map[string][]string{}
	for _, t := range l.tables {
		groups[t.name] = append(groups[t.name], texts(t.List("groups"))...)
	}
	for _, t := range l.tables {
		if _, moved := w.moves[pinOf(t.pin)]; moved {
			for name := range spread([]string{t.name}, edges) {
				groups[name] = append(groups[name], texts(t.List("groups"))...)
			}
		}
	}
	for name, list := range groups {
		list = slices.Compact(slices.Sorted(slices.Values(list)))
		if i := slices.Index(list, "main"); i > 0 {
			list = slices.Insert(slices.Delete(list, i, i+1), 0, "main")
		}
		groups[name] = list
	}
	return groups
}

func texts(values []*manifest.Value) []string {
	var all []string
	for _, v := range values {
		all = append(all, v.Data)
	}
	return all
}

// touchUp mends what a table that stays says of the packages that move.
func (w *writer) touchUp(l *lock, t table, groups []string) {
	if recorded := t.Get("groups"); recorded != nil && len(groups) > len(recorded.Items) {
		l.replace(recorded.Entry, "groups = "+inlineList(groups))
	}
	if l.Kind == manifest.UVLock {
		w.restateIn(l, t.Value)
	}
}

// restateIn follows the plan in each `{ name = ... }` below a value of uv's lock:
// the copies of the manifest's specifiers, and the references to one fork of a package.
func (w *writer) restateIn(l *lock, v *manifest.Value) {
	if v == nil {
		return
	}
	name := v.Text("name")
	if specifier := v.Get("specifier"); specifier != nil {
		l.replace(specifier.Span, w.restate(name, specifier.Data))
	}
	if m, ok := w.moves[pin{name, manifest.Canonical(v.Text("version"))}]; ok {
		l.replace(v.Get("version").Span, m.to)
	}
	for _, field := range v.Fields() {
		w.restateIn(l, field)
	}
	for _, item := range v.Items {
		w.restateIn(l, item)
	}
}
