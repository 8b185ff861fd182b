package flow

import "sentinel/internal/python/syntax"

// learnKeysListed handles a mapping, given as `x`, `x.keys()`, `x.items()` or a set of those, whose keys the program allows.
func (f *frame) learnKeysListed(n syntax.Node) {
	if n = n.Unparen(); n.Kind() == syntax.Call && oneOf(n.Name(), "set frozenset list") {
		n = n.Argument(0, "")
	}
	if n.Kind() == syntax.Call && oneOf(n.Name(), "keys items") {
		n = n.First().First()
	}
	f.clear(n, f.fieldNames)
}

// learnNoSurplus handles `set(x) - allowed` being empty.
func (f *frame) learnNoSurplus(n syntax.Node) {
	if n.Kind() == syntax.Binary && n.Operator() == "-" {
		f.learnKeysListed(n.First())
	}
}

// vouchedForKey reports whether a loop's body goes on only with a variable that is allowed.
func (f *frame) vouchedForKey(target syntax.Node, ends ...env) bool {
	if target.Kind() != syntax.Identifier {
		target = target.First()
	}
	for _, end := range ends {
		if v := f.valueIn(end, target.Text()); v != nil && safety(v)&f.fieldNames != f.fieldNames {
			return false
		}
	}
	return len(f.scope.Own(target.Text())) == 1
}
