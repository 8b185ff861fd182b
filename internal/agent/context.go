package agent

import (
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// Bounds on the code that is shown beside a function, to spare a model a turn or a guess.
const (
	maxHelpers     = 4
	maxHelperLines = 30
	maxMentions    = 3
)

// symbolAt gives the innermost definition that holds a line, or nil.
func (c *Code) symbolAt(file string, line int) *index.Symbol {
	m := c.project.Index.Module(file)
	if m == nil || m.Tree() == nil {
		return nil
	}
	return m.SymbolAt(m.Tree().LineSpan(line).End - len("\r\n"))
}

func linesOf(m *index.Module, n syntax.Node) audit.Read {
	return audit.Read{File: m.Path, First: n.Line(), Last: min(n.EndLine(), n.Line()+maxHelperLines)}
}

// Beside gives what the function at a line rests on: the first few short
// definitions that it names, and what its class declares outside its methods.
func (c *Code) Beside(file string, line int) []audit.Read {
	s := c.symbolAt(file, line)
	if s == nil {
		return nil
	}
	reads := c.Named(s.Module, s.Whole())
	for _, chunk := range s.Module.Chunks() {
		if s.IsMethod() && chunk.Symbol == s.Parent.Name {
			reads = append(reads, audit.Read{File: file, First: chunk.Line, Last: min(chunk.EndLine, chunk.Line+maxHelperLines)})
		}
	}
	return reads
}

// Named gives the first few short definitions that some code names.
func (c *Code) Named(m *index.Module, within syntax.Node) (reads []audit.Read) {
	for n := range within.Find(syntax.Identifier, syntax.Attribute) {
		if n.Kind() == syntax.Identifier && !m.IsUse(n) {
			continue
		}
		to := c.project.Index.Definition(m, n)
		if to == nil || to.Whole() == within || to.Whole().EndLine()-to.Whole().Line() >= maxHelperLines {
			continue
		}
		if read := linesOf(to.Module, to.Whole()); !slices.Contains(reads, read) {
			if reads = append(reads, read); len(reads) == maxHelpers {
				break
			}
		}
	}
	return reads
}

// Declared gives what a class of that name declares before its methods.
func (c *Code) Declared(class string) []audit.Read { return c.classes()[class] }

func (c *Code) findClasses() map[string][]audit.Read {
	classes := map[string][]audit.Read{}
	for _, m := range c.project.Index.Modules() {
		if c.project.Index.IsTest(m.Path) || m.Tree() == nil {
			continue
		}
		for _, chunk := range m.Chunks() {
			if s := m.SymbolAt(chunk.Span.Start); s != nil && s.IsClass() && classes[s.Name] == nil {
				classes[s.Name] = []audit.Read{{File: m.Path, First: chunk.Line, Last: min(chunk.EndLine, chunk.Line+maxHelperLines)}}
			}
		}
	}
	return classes
}

// Mentions gives the first lines outside tests that name the function at a line
// or its class. For a route they are its entries in the URL table.
func (c *Code) Mentions(file string, line int) (reads []audit.Read) {
	s := c.symbolAt(file, line)
	if s == nil {
		return nil
	} else if s.IsMethod() {
		s = s.Parent
	}
	for _, r := range c.project.Index.References(s) {
		if call := r.Node.Enclosing(syntax.Call); call.OK() && !c.project.Index.IsTest(r.Module.Path) && len(reads) < maxMentions {
			reads = append(reads, audit.Read{File: r.Module.Path, First: max(call.Line(), r.Node.Line()-2), Last: r.Node.Line()})
		}
	}
	return reads
}

// Decorators gives one use of each of a file's first few decorators, and the
// definitions of those that are the repository's own: how its routes are guarded.
func (c *Code) Decorators(file string) (reads []audit.Read) {
	m := c.project.Index.Module(file)
	if m == nil {
		return nil
	}
	var seen []string
	for _, s := range m.Symbols() {
		for _, d := range s.Node.Decorators() {
			name := d.Dotted()
			if d.Kind() == syntax.Call {
				name = d.Field(syntax.FieldFunction).Dotted()
			}
			if !slices.Contains(seen, name) && len(seen) < 2*maxHelpers {
				seen = append(seen, name)
				reads = append(append(reads, linesOf(m, s.Whole())), c.Named(m, d)...)
			}
		}
	}
	return reads
}

// Definition gives the lines of a file's function or class by its name, or of a long one the first.
func (c *Code) Definition(file, name string) []audit.Read {
	m := c.project.Index.Module(file)
	if m == nil || m.Symbol(name) == nil {
		return nil
	}
	whole := m.Symbol(name).Whole()
	return []audit.Read{{File: file, First: whole.Line(), Last: min(whole.EndLine(), whole.Line()+wholeFunction)}}
}

// TestSetup gives the top of the tests' file of fixtures that is nearest to a file, or else of the nearest test.
func (c *Code) TestSetup(file string) []audit.Read {
	best, bestRank := "", 0
	for _, m := range c.project.Index.Modules() {
		if !c.project.Index.IsTest(m.Path) || m.IsPackage() {
			continue
		}
		rank := 1
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if strings.HasPrefix(m.Path, dir+"/") {
				rank += 2
			}
		}
		if path.Base(m.Path) == "conftest.py" {
			rank++
		}
		if rank > bestRank {
			best, bestRank = m.Path, rank
		}
	}
	return []audit.Read{{File: best, First: 1, Last: 2 * maxHelperLines}}
}
