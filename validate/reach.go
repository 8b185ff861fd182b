package validate

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// reach is what a change does to one Python file, in terms that coverage of the unpatched file can answer.
type reach struct {
	lines map[int]bool // of the statements within functions that it changes or stands beside
	// topLevel is set when it changes what runs on import, which any test may depend on.
	// Imports do not count, nor do new functions.
	topLevel bool
	// nested has the first and last line of each such statement that is within
	// a block, which an import may pass by, as under `if __name__ == "__main__"`.
	nested [][2]int
}

// step is a simple statement, or the head of a compound one.
type step struct {
	node syntax.Node
	span audit.Span
}

func steps(m *index.Module) (all []step) {
	for n := range m.Root().Find() {
		if n.Parent().Is(syntax.Block, syntax.Module) || n.Is(syntax.Elif, syntax.Except) {
			span := n.Span()
			for block := range n.Find(syntax.Block) {
				span.End = block.Span().Start
				break
			}
			span.End = span.Start + len(strings.TrimSpace(m.Tree().Source()[span.Start:span.End]))
			all = append(all, step{n, span})
		}
	}
	return all
}

// touched copies the steps that share a byte with a span. Steps are in order, and none overlaps another.
func touched(all []step, span audit.Span) []step {
	all = all[sort.Search(len(all), func(i int) bool { return all[i].span.End > span.Start }):]
	return slices.Clone(all[:sort.Search(len(all), func(i int) bool { return all[i].span.Start >= span.End })])
}

func (s step) inFunction() bool { return s.node.Enclosing(syntax.Function).OK() }

func (s step) isImport() bool { return s.node.Is(syntax.Import, syntax.ImportFrom, syntax.Pass) }

// reachesOf works out a change's reach in each of its files.
func (v *Validator) reachesOf(t *trial) map[string]reach {
	all := map[string]reach{}
	for file, edits := range audit.ByPath(t.change.Edits) {
		all[file] = reachOf(v.Project.Index.Module(file), t.patched.Index.Module(file), edits)
	}
	return all
}

func reachOf(before, after *index.Module, edits []audit.Edit) reach {
	r := reach{lines: map[int]bool{}}
	if before == nil || after == nil || before.Err() != nil || after.Err() != nil {
		return reach{topLevel: true}
	}
	old, changed, shift := steps(before), steps(after), 0
	edits = slices.SortedFunc(slices.Values(edits), func(a, b audit.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End, slices.Compare(a.Text, b.Text)) })
	for _, e := range slices.CompactFunc(edits, func(a, b audit.Edit) bool { return a.Start == b.Start && slices.Equal(a.Text, b.Text) }) {
		replaced := slices.DeleteFunc(touched(old, audit.Span{Start: e.Start, End: e.End}), step.isImport)
		for _, s := range replaced {
			r.add(before, s)
		}
		for _, s := range touched(changed, audit.Span{Start: e.Start + shift, End: e.Start + shift + len(e.Text)}) {
			name := symbolName(after, s.span.Start)
			switch {
			case s.isImport() || name != "" && before.Symbol(name) == nil:
			case !s.inFunction():
				r.topLevel = true
			case len(replaced) == 0:
				r.add(before, beside(before, old, e.Start, name))
			}
		}
		shift += len(e.Text) - (e.End - e.Start)
	}
	return r
}

// beside finds the step of a function that comes next after an offset, or else its last.
func beside(m *index.Module, all []step, offset int, function string) step {
	within := func(s step) bool { return s.inFunction() && symbolName(m, s.span.Start) == function }
	next := sort.Search(len(all), func(i int) bool { return all[i].span.End >= offset })
	end := len(all)
	if symbol := m.Symbol(function); symbol != nil {
		end = max(next, sort.Search(len(all), func(i int) bool { return all[i].span.Start >= symbol.Node.Span().End }))
	}
	if i := slices.IndexFunc(all[next:end], within); i >= 0 {
		return all[next+i]
	}
	for _, s := range slices.Backward(all[:next]) {
		if within(s) {
			return s
		}
	}
	return step{}
}

func (r *reach) add(m *index.Module, s step) {
	first, last := m.Tree().Line(s.span.Start), m.Tree().Line(s.span.End-1)
	if !s.inFunction() {
		if r.topLevel = true; s.node.Enclosing(syntax.Block).OK() {
			r.nested = append(r.nested, [2]int{first, last})
		}
		return
	}
	for line := first; line <= last; line++ {
		r.lines[line] = true
	}
}
