package index

import "sentinel/internal/python/syntax"

// Resolve gives the dotted name of what a name or chain of attributes means,
// through imports and aliases: "subprocess.run", "builtins.eval", or
// "shop.cart.total" for a definition of the module. It is empty for a local value.
func (m *Module) Resolve(n syntax.Node) string { return m.resolve(n, maxAliases) }

func (m *Module) resolve(n syntax.Node, fuel int) string {
	n = n.Unparen()
	if n.Kind() == syntax.Attribute {
		if object := m.resolve(n.First(), fuel); object != "" {
			return object + "." + n.Name()
		}
	}
	if n.Kind() != syntax.Identifier || fuel == 0 {
		return ""
	}
	bindings := m.Bindings(n)
	if len(bindings) == 0 {
		return "builtins." + n.Text()
	}
	switch b := Principal(bindings); b.Kind {
	case Imported:
		return b.Import.Target()
	case Defined:
		return m.Name + "." + b.Symbol.Name
	case Assigned:
		return m.resolve(b.Value, fuel-1)
	}
	return ""
}
