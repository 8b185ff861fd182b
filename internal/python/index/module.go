package index

import (
	"sort"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

// Module is one Python file. One that cannot be parsed has no symbols, imports or names.
type Module struct {
	Path  string
	Name  string // dotted, such as "shop.cart"; two folders' modules may share one
	Hash  string
	Place int // in Index.Modules

	source func() string // the stored file, which takes no parsing
	parse  func() (*syntax.Tree, error)
	names  func() *names
	reads  func() map[variable][]syntax.Node
}

// Tree is nil when Err is not.
func (m *Module) Tree() *syntax.Tree {
	tree, _ := m.parse()
	return tree
}

// Err says why the module cannot be parsed.
func (m *Module) Err() error {
	_, err := m.parse()
	return err
}

// Root is the tree's root, and absent when there is no tree.
func (m *Module) Root() syntax.Node {
	if tree := m.Tree(); tree != nil {
		return tree.Root()
	}
	return syntax.Node{}
}

// IsPackage reports whether the module is an __init__.py.
func (m *Module) IsPackage() bool { return strings.HasSuffix("/"+m.Path, "/__init__.py") }

// Symbol is a function, method or class.
type Symbol struct {
	Module *Module
	Name   string      // within the module, such as "Cart.total"
	Node   syntax.Node // the Function or Class, which has Name, Decorators and Parameters
	Parent *Symbol     // nil at module level
}

// IsClass tells a class from a function.
func (s *Symbol) IsClass() bool { return s.Node.Kind() == syntax.Class }

// IsMethod reports whether the symbol is a function in a class's body.
func (s *Symbol) IsMethod() bool { return !s.IsClass() && s.Parent != nil && s.Parent.IsClass() }

// Whole is the definition with its decorators.
func (s *Symbol) Whole() syntax.Node { return s.Node.Statement() }

// Symbols lists the definitions at every depth, in source order.
func (m *Module) Symbols() []*Symbol { return m.names().symbols }

// Symbol finds a definition by a name such as "Cart.total": the last, if there are several.
func (m *Module) Symbol(name string) *Symbol { return m.names().named[name] }

// SymbolAt returns the innermost definition that holds a byte, with its decorators, or nil.
func (m *Module) SymbolAt(offset int) *Symbol {
	symbols := m.Symbols()
	i := sort.Search(len(symbols), func(i int) bool { return symbols[i].Whole().Span().Start > offset })
	if i == 0 {
		return nil
	}
	s := symbols[i-1]
	for s != nil && s.Node.Span().End <= offset {
		s = s.Parent
	}
	return s
}

// SymbolAtLine is SymbolAt for the first thing on a line.
func (m *Module) SymbolAtLine(line int) *Symbol {
	span := m.Tree().LineSpan(line)
	return m.SymbolAt(span.End - len(strings.TrimLeft(m.Tree().Source()[span.Start:span.End], " \t\ufeff")))
}

// Chunk is a function or method, or the code of a class or module between those.
type Chunk struct {
	Symbol        string // empty at module level
	Span          audit.Span
	Line, EndLine int
}

// Chunks cuts the module into chunks that do not overlap, in source order.
func (m *Module) Chunks() []Chunk { return m.chunks(nil, "", m.Root(), Chunk{}) }

func (m *Module) chunks(chunks []Chunk, symbol string, body syntax.Node, open Chunk) []Chunk {
	flush := func() {
		if open.Line > 0 {
			chunks = append(chunks, open)
		}
		open = Chunk{}
	}
	for statement := range body.Each() {
		whole := Chunk{symbol, statement.Span(), statement.Line(), statement.EndLine()}
		if !statement.Is(syntax.Function, syntax.Class, syntax.Decorated) {
			if open.Line == 0 {
				open = whole
			}
			open.Span.End, open.EndLine = whole.Span.End, whole.EndLine
			continue
		}
		flush()
		s := m.SymbolAt(whole.Span.Start)
		whole.Symbol = s.Name
		if !s.IsClass() {
			chunks = append(chunks, whole)
			continue
		}
		inner := s.Node.Field(syntax.FieldBody)
		whole.Span.End = inner.Previous().Span().End
		whole.EndLine = inner.Previous().EndLine()
		chunks = m.chunks(chunks, s.Name, inner, whole)
	}
	flush()
	return chunks
}

// Exports lists the string literals that the module's top level puts in __all__,
// and reports whether it mentions __all__ at all.
func (m *Module) Exports() (names []string, declared bool) {
	for id := range m.Root().Find(syntax.Identifier) {
		if id.Text() != "__all__" || id.Role() == syntax.FieldAttribute {
			continue
		}
		declared = true
		for literal := range id.Statement().Find(syntax.String) {
			if name, ok := literal.StringValue(); ok {
				names = append(names, name)
			}
		}
	}
	return names, declared
}
