// Package semantic says what Python code means without running it: which name an
// expression stands for, which assignments reach a use, which constant a value is,
// which setting a statement makes, and whether code is only for development. Rules,
// the flow engine and codemods all ask here, so each question has one answer.
//
// Functions that take a module read only that module. A Reader also follows imports.
// Nothing here reads a comment, and nothing writes.
package semantic

import (
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// maxLinks bounds a chain of variables or imports, which may be a cycle.
const maxLinks = 12

// Reader answers questions across modules. The zero Reader stays within one.
type Reader struct{ index.Linker }

// NewReader returns a Reader of a repository.
func NewReader(x *index.Index) Reader { return Reader{index.Linker{Index: x}} }

// Expr is an expression with its module.
type Expr struct {
	Module *index.Module
	syntax.Node
}

// At returns another node of the same module.
func (e Expr) At(n syntax.Node) Expr { return Expr{e.Module, n} }

// Name gives the dotted name of what an expression means, through imports, aliases,
// with-targets and variables that are assigned once: "hashlib.md5", "builtins.open",
// "requests.Session().get", or "shop.cart.total" for a definition of the repository.
// It is empty when the object is unknown.
func Name(m *index.Module, n syntax.Node) string { return Reader{}.Name(m, n) }

// StaticName is Name for a module, class, function or constant, and empty for what a call returns.
func StaticName(m *index.Module, n syntax.Node) string {
	if name := Name(m, n); !strings.Contains(name, "(") {
		return name
	}
	return ""
}

// Callee is the Name of what a call calls, and empty for another node.
func Callee(m *index.Module, call syntax.Node) string { return Reader{}.Callee(m, call) }

// Library gives the top-level package of a dotted name.
func Library(dotted string) string {
	top, _, _ := strings.Cut(dotted, ".")
	return top
}

// Name is the function Name, but also looks into the modules that a name is imported from,
// so that `from extensions import db` may be "flask_sqlalchemy.SQLAlchemy()".
func (r Reader) Name(m *index.Module, n syntax.Node) string { return r.name(m, n, maxLinks) }

// Callee is the Name of what a call calls, and empty for another node.
func (r Reader) Callee(m *index.Module, call syntax.Node) string {
	if call.Kind() != syntax.Call {
		return ""
	}
	return r.Name(m, call.First())
}

// Definition returns the function or class of the repository that an expression names, or nil.
func (r Reader) Definition(m *index.Module, n syntax.Node) *index.Symbol {
	return r.meaning(m, n).Symbol
}

// meaning is Linker.Meaning, and without an index knows only the module's own variables.
func (r Reader) meaning(m *index.Module, n syntax.Node) index.Meaning {
	if r.Index != nil {
		return r.Meaning(m, n)
	}
	if n.Kind() != syntax.Identifier {
		return index.Meaning{}
	}
	return index.Meaning{Scope: m.ScopeOf(n).Owner(n.Text()), Name: n.Text()}
}

func (r Reader) name(m *index.Module, n syntax.Node, fuel int) string {
	switch n = n.Unparen(); {
	case fuel == 0:
	case n.Kind() == syntax.Await:
		return r.name(m, n.First(), fuel)
	case n.Kind() == syntax.Call:
		return extend(r.name(m, n.First(), fuel-1), "()")
	case n.Is(syntax.Identifier, syntax.Attribute):
		if name := r.nameOf(r.meaning(m, n), fuel); name != "" {
			return name
		} else if n.Kind() == syntax.Attribute {
			return extend(r.name(m, n.First(), fuel), "."+n.Name())
		}
		return unboundName(m, n)
	}
	return ""
}

func (r Reader) nameOf(found index.Meaning, fuel int) string {
	if found.Symbol != nil {
		return found.Symbol.Module.Name + "." + found.Symbol.Name
	}
	switch b := index.Principal(found.Bindings()); {
	case b.Kind == index.Imported:
		return b.Import.Target()
	case b.Kind == index.Defined:
		return b.Symbol.Module.Name + "." + b.Symbol.Name
	case b.Kind == index.Assigned:
		return r.name(found.Scope.Module(), b.Value, fuel-1)
	case b.Name.Parent().Kind() == syntax.AsTarget && b.Name.Enclosing(syntax.WithItem).OK():
		return r.name(found.Scope.Module(), b.Name.Parent().Parent().First(), fuel-1)
	}
	return ""
}

// unboundName names a builtin, and an import that leads to nothing more telling.
func unboundName(m *index.Module, id syntax.Node) string {
	bindings := m.Bindings(id)
	if len(bindings) == 0 {
		return "builtins." + id.Text()
	} else if b := index.Principal(bindings); b.Kind == index.Imported {
		return b.Import.Target()
	}
	return ""
}

func extend(name, more string) string {
	if name == "" {
		return ""
	}
	return name + more
}

// Follow looks through variables that have one value, also those of classes and of other modules.
func (r Reader) Follow(m *index.Module, n syntax.Node) Expr {
	for range maxLinks {
		n = Value(m, n)
		found := r.meaning(m, n)
		bindings := found.Bindings()
		if len(bindings) != 1 || bindings[0].Kind != index.Assigned || found.Scope.Node.Kind() == syntax.Function {
			break
		}
		m, n = found.Scope.Module(), bindings[0].Value
	}
	return Expr{m, n.Unparen()}
}

// Ancestry lists a class and its bases in the repository, nearest first, and the Names of its other bases.
func (r Reader) Ancestry(class *index.Symbol) (own []*index.Symbol, foreign []string) {
	const most = 32
	own = []*index.Symbol{class}
	seen := map[*index.Symbol]bool{class: true}
	for i := 0; i < len(own) && i < most; i++ {
		for _, base := range own[i].Node.Arguments() {
			if base.Value.Kind() == syntax.Subscript {
				base.Value = base.Value.First()
			}
			switch found := r.Definition(own[i].Module, base.Value); {
			case base.Keyword != "" || seen[found]:
			case found != nil && found.IsClass():
				own, seen[found] = append(own, found), true
			default:
				foreign = append(foreign, r.Name(own[i].Module, base.Value))
			}
		}
	}
	return own, foreign
}

// Imports reports whether a module imports from one of some top-level packages, separated by spaces.
func Imports(m *index.Module, packages string) bool {
	for _, i := range m.Imports() {
		if naming.Among(Library(i.Module), packages) {
			return true
		}
	}
	return false
}
