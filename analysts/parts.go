package analysts

import (
	"iter"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/python/index"
	"sentinel/internal/python/routes"
)

// A part ends before a definition once it has the first size, and anywhere once it has the second.
const (
	leastPartSize = 2 << 10
	maxPartSize   = 8 << 10
)

// part is the unit whose review is recorded: a file, or a run of a long file's definitions.
type part struct {
	audit.Read
	shown  []agent.Excerpt
	routes routes.Table
	lines  int // those shown
	size   int
	edited bool // its file has changed since an audit reviewed it
}

func (p *part) holds(file string, line int) bool {
	return file == p.File && p.First <= line && line <= p.Last
}

func (p *part) shows(line int) bool {
	return slices.ContainsFunc(p.shown, func(e agent.Excerpt) bool { return e.First <= line && line <= e.Last })
}

// text yields the lines that are shown.
func (p *part) text() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, e := range p.shown {
			if slices.ContainsFunc(e.Lines, func(line string) bool { return !yield(line) }) {
				return
			}
		}
	}
}

// parts cuts up all that a model may review: the application's Python, its templates, their scripts and its settings.
// Escaping says that nothing is known to turn the escaping of templates off.
func (a *analyst) parts(escaping bool) (all []*part) {
	byFile := map[string]routes.Table{}
	for _, r := range a.routes {
		byFile[r.Handler.Module.Path] = append(byFile[r.Handler.Module.Path], r)
	}
	scripts, noted := a.loadedScripts(), a.notedRoutes()
	for _, file := range a.Project.Files {
		keep := a.worthReading(file, escaping, scripts[file])
		if keep == nil {
			continue
		}
		for _, p := range a.cut(file, func(n int) bool { return keep(n) && !noted[lineOf(file, n)] }) {
			p.routes = slices.DeleteFunc(slices.Clone(byFile[file]), func(r routes.Route) bool { return !p.holds(file, r.Handler.Node.Line()) })
			all = append(all, p)
		}
	}
	return all
}

func (a *analyst) cut(file string, keep func(n int) bool) (parts []*part) {
	lines, err := a.agent.Code.Lines(file)
	if err != nil {
		return nil
	}
	starts := map[int]bool{}
	for _, chunk := range a.chunks(file) {
		starts[chunk.Line] = true
	}
	changed := a.changed(file, len(lines))
	p := &part{Read: audit.Read{File: file, First: 1}}
	for i, line := range lines {
		n := i + 1
		if p.size > leastPartSize && starts[n] || p.size > maxPartSize {
			parts, p = append(parts, p), &part{Read: audit.Read{File: file, First: n}}
		}
		if p.Last = n; !changed(n) || !keep(n) {
			continue
		}
		if last := len(p.shown) - 1; last < 0 || p.shown[last].Last != n-1 {
			p.shown = append(p.shown, agent.Excerpt{Read: audit.Read{File: file, First: n}, Of: len(lines)})
		}
		e := &p.shown[len(p.shown)-1]
		e.Last, e.Lines = n, append(e.Lines, line)
		if strings.TrimSpace(line) != "" {
			p.lines, p.size = p.lines+1, p.size+len(strings.TrimSpace(line))+len("123| \t\t\n")
		}
	}
	return slices.DeleteFunc(append(parts, p), func(p *part) bool { return p.lines == 0 })
}

func (a *analyst) chunks(file string) []index.Chunk {
	if m := a.Project.Index.Module(file); m != nil && m.Tree() != nil {
		return m.Chunks()
	}
	return nil
}

// changed tests a line of a file: whether its function, or outside Python its file, is new since the revision compared with.
func (a *analyst) changed(file string, lines int) func(line int) bool {
	if a.Unchanged == nil {
		return func(int) bool { return true }
	}
	chunks := a.chunks(file)
	if chunks == nil {
		chunks = []index.Chunk{{Line: 1, EndLine: lines}}
	}
	chunks = slices.DeleteFunc(chunks, func(c index.Chunk) bool { return a.Unchanged(audit.Read{File: file, First: c.Line, Last: c.EndLine}) })
	return func(line int) bool {
		return slices.ContainsFunc(chunks, func(c index.Chunk) bool { return c.Line <= line && line <= c.EndLine })
	}
}

// setting gives the lines outside a part that say what its names mean: the imports from other packages that it uses, and its class.
func (a *analyst) setting(p *part) (reads []audit.Read) {
	m := a.Project.Index.Module(p.File)
	if m == nil || m.Tree() == nil {
		return nil
	}
	words := map[string]bool{}
	for line := range p.text() {
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !isWordRune(r) }) {
			words[word] = true
		}
	}
	for _, i := range m.Imports() {
		if _, ours := a.Project.Index.Source(i); !ours && words[i.Bound] && i.Bound != i.Module && i.Module != "typing" && i.Statement.Line() == i.Statement.EndLine() && i.Scope == m.Scope() {
			reads = append(reads, audit.Read{File: p.File, First: i.Statement.Line(), Last: i.Statement.Line()})
		}
	}
	for _, s := range m.Symbols() {
		if line := s.Node.Line(); line < p.First && p.First <= s.Node.EndLine() {
			reads = append(reads, audit.Read{File: p.File, First: line, Last: line})
		}
	}
	return reads
}
