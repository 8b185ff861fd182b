package semantic

import (
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// Setting is a value that is given a name: by assignment, as a keyword, under a key or as a parameter's default.
type Setting struct {
	Name  string
	Node  syntax.Node // the whole
	Value syntax.Node
}

// SettingAt reads a setting. Its Name is empty if the node is none. Every rule asks, so it does not allocate.
func SettingAt(n syntax.Node) Setting {
	key := n.First()
	var value syntax.Node
	switch n.Kind() {
	case syntax.Assignment:
		value = n.Field(syntax.FieldRight)
	case syntax.KeywordArgument, syntax.Pair, syntax.DefaultParameter, syntax.TypedDefaultParameter:
		value = n.Field(syntax.FieldValue)
	}
	if key.Kind() == syntax.Subscript {
		key = key.First().Next()
	}
	switch {
	case !value.OK():
	case key.Kind() == syntax.String:
		return Setting{strings.Trim(key.Text(), `"'`), n, value.Unparen()}
	case key.Is(syntax.Identifier, syntax.Attribute) && key == n.First() && n.Kind() != syntax.Pair:
		return Setting{key.Name(), n, value.Unparen()}
	}
	return Setting{}
}

// SettingOf reads the setting whose value an expression is. If there is none, only Value is set.
func SettingOf(value syntax.Node) Setting {
	if s := SettingAt(Outermost(value).Parent()); s.Value == value.Unparen() {
		return s
	}
	return Setting{Value: value}
}

// SettingsIn lists the assignments, keywords and entries within a node.
func SettingsIn(n syntax.Node) (settings []Setting) {
	for holder := range n.Find(syntax.KeywordArgument, syntax.Pair, syntax.Assignment) {
		if s := SettingAt(holder); s.Name != "" {
			settings = append(settings, s)
		}
	}
	return settings
}

// HeaderAt reads code that sets a header: a setting, a pair of name and value, or a call such as set_header.
func HeaderAt(n syntax.Node) Setting {
	name, value := n.First(), n.First().Next()
	switch n.Kind() {
	case syntax.Call:
		if !naming.Among(n.Name(), "set_header add_header send_header add set setdefault") {
			return Setting{}
		}
		name, value = n.Argument(0, "name"), n.Argument(1, "value")
	case syntax.Tuple:
	default:
		return SettingAt(n)
	}
	if name.Kind() != syntax.String || !value.OK() {
		return Setting{}
	}
	return Setting{strings.Trim(name.Text(), `"'`), n, value.Unparen()}
}

// Call returns the call that a keyword is passed to.
func (s Setting) Call() syntax.Node {
	if call := s.Node.Parent().Parent(); s.Node.Kind() == syntax.KeywordArgument && call.Kind() == syntax.Call {
		return call
	}
	return syntax.Node{}
}

// Site is the call for a keyword, and else the setting itself.
func (s Setting) Site() syntax.Node {
	if call := s.Call(); call.OK() {
		return call
	}
	return s.Node
}

// Owner is the Name of the callee for a keyword, and of the object for an attribute or a key.
func (s Setting) Owner(m *index.Module) string {
	if call := s.Call(); call.OK() {
		return Callee(m, call)
	}
	return Name(m, s.Node.First().First())
}

// Supplier says what hands a program its settings.
type Supplier uint8

// The suppliers.
const (
	NoSupplier      Supplier = iota
	Environment              // os.environ or os.getenv
	SettingsLibrary          // decouple, django-environ, environs or Starlette, which raise when there is no default
	Presumed                 // something that is only called env or config
)

// Lookup is an expression that reads a setting from outside the source.
type Lookup struct {
	Supplier Supplier
	Key      syntax.Node // the variable's name
	Default  syntax.Node // also what follows `or`
}

// LookupAt reads os.getenv("NAME", default), os.environ["NAME"], env("NAME") or default, and their like.
func LookupAt(m *index.Module, n syntax.Node) Lookup {
	switch n = n.Unparen(); n.Kind() {
	case syntax.Boolean:
		if l := LookupAt(m, n.First()); l.Supplier != NoSupplier && n.Operator() == "or" {
			l.Default = n.Field(syntax.FieldRight).Unparen()
			return l
		}
	case syntax.Subscript:
		if Name(m, n.First()) == "os.environ" {
			return Lookup{Supplier: Environment, Key: n.Field(syntax.FieldSubscript)}
		}
	case syntax.Call:
		if supplier := supplierOf(m, n); supplier != NoSupplier {
			if fallback := n.Argument(-1, "fallback"); fallback.OK() { // configparser's get(section, option)
				return Lookup{supplier, n.Argument(1, "option"), fallback.Unparen()}
			}
			return Lookup{supplier, n.Argument(0, "key"), n.Argument(1, "default").Unparen()}
		}
	}
	return Lookup{}
}

func supplierOf(m *index.Module, call syntax.Node) Supplier {
	switch callee := Callee(m, call); {
	case naming.Among(callee, "os.getenv os.environ.get os.environ.setdefault os.environ.pop"):
		return Environment
	case callee == "decouple.config", callee == "starlette.config.Config()",
		strings.HasPrefix(callee, "environ.Env()"), strings.HasPrefix(callee, "environs.Env()"):
		return SettingsLibrary
	case naming.SpeaksOf(call.First().Dotted(), "getenv environ env config"):
		return Presumed
	}
	return NoSupplier
}

// Fallback returns the Default of a Lookup, and any other expression as it is.
func Fallback(m *index.Module, n syntax.Node) syntax.Node {
	if l := LookupAt(m, n); l.Default.OK() {
		return l.Default
	}
	return n.Unparen()
}

// IsOff reports whether an expression is False, or is so unless the environment says otherwise.
func (r Reader) IsOff(m *index.Module, n syntax.Node) bool {
	return r.Constant(m, Fallback(m, n)) == false
}

// IsOn is IsOff for True and 1.
func (r Reader) IsOn(m *index.Module, n syntax.Node) bool {
	value := r.Constant(m, Fallback(m, n))
	return value == true || value == int64(1)
}
