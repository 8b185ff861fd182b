package security

import (
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// setting is a value that is given a name: by assignment, as a keyword or under a key.
type setting struct {
	name  string
	node  syntax.Node
	value syntax.Node
}

// settingsAnd lists the kinds of node that are settings, and some more.
func settingsAnd(more ...syntax.Kind) []syntax.Kind {
	return append(more, syntax.Assignment, syntax.KeywordArgument, syntax.Pair)
}

// settingAt reads a setting. Its name is empty if the node is none. Every rule asks, so it does not allocate.
func settingAt(n syntax.Node) setting {
	if !n.Is(syntax.Assignment, syntax.KeywordArgument, syntax.Pair) {
		return setting{}
	}
	key, value := n.First(), n.First().Next()
	if n.Kind() == syntax.Assignment {
		value = n.Field(syntax.FieldRight)
	}
	if key.Kind() == syntax.Subscript {
		key = key.First().Next()
	}
	switch {
	case !value.OK():
	case key.Kind() == syntax.String:
		return setting{strings.Trim(key.Text(), `"'`), n, value.Unparen()}
	case key.Is(syntax.Identifier, syntax.Attribute) && key == n.First() && n.Kind() != syntax.Pair:
		return setting{key.Name(), n, value.Unparen()}
	}
	return setting{}
}

// call returns the call that a keyword is passed to.
func (s setting) call() syntax.Node {
	if call := s.node.Parent().Parent(); s.node.Kind() == syntax.KeywordArgument && call.Kind() == syntax.Call {
		return call
	}
	return syntax.Node{}
}

// site is the call for a keyword, and else the setting itself.
func (s setting) site() syntax.Node {
	if call := s.call(); call.OK() {
		return call
	}
	return s.node
}

// report says something of a setting.
func (s setting) report(explanation string) report {
	return report{Site: s.site(), Operand: s.value, Explanation: explanation}
}

// Owner is the Name of the callee for a keyword, and of the object for an attribute.
func (p *pass) Owner(s setting) string {
	if call := s.call(); call.OK() {
		return p.Callee(call)
	}
	return p.Name(s.node.First().First())
}

// IsOff reports whether an expression is False, or is so unless the environment says otherwise.
func (p *pass) IsOff(n syntax.Node) bool {
	return n.OK() && p.Value(p.Fallback(n)).Constant() == false
}

// IsOn is IsOff for True.
func (p *pass) IsOn(n syntax.Node) bool {
	if !n.OK() {
		return false
	}
	value := p.Value(p.Fallback(n)).Constant()
	return value == true || value == int64(1)
}

// Fallback returns the default of a look-up such as os.getenv("NAME", default), and any other expression as it is.
func (p *pass) Fallback(n syntax.Node) syntax.Node {
	n = n.Unparen()
	if n.Kind() == syntax.Boolean && n.Operator() == "or" && readsEnvironment(n.First()) {
		return n.Field(syntax.FieldRight).Unparen()
	}
	if value := n.Argument(1, "default"); n.Kind() == syntax.Call && value.OK() && readsEnvironment(n) {
		return value.Unparen()
	}
	return n
}

func readsEnvironment(call syntax.Node) bool {
	return call.Kind() == syntax.Call && naming.SpeaksOf(call.First().Dotted(), "getenv environ env config")
}

// Origin follows variables back to the expression that they were last given.
func (p *pass) Origin(n syntax.Node) syntax.Node {
	const maxLinks = 4
	n = n.Unparen()
	for range maxLinks {
		b := p.Module.Reaching(n)
		if b.Kind != index.Assigned || !b.Value.OK() {
			break
		}
		n = b.Value.Unparen()
	}
	return n
}

// Definition returns the function or class of the repository that an expression names, or nil.
func (p *pass) Definition(n syntax.Node) *index.Symbol {
	if !n.OK() {
		return nil
	}
	p.Value(n) // makes the result depend on the definition's file
	return p.project.Index.Definition(p.Module, n)
}

// Imports reports whether the module imports from one of some top-level packages.
func (p *pass) Imports(packages string) bool {
	for _, i := range p.Module.Imports() {
		if naming.Among(packageOf(i.Module), packages) {
			return true
		}
	}
	return false
}

func packageOf(dotted string) string {
	top, _, _ := strings.Cut(dotted, ".")
	return top
}

// regionOf is the function that holds a node, or else its statement.
func regionOf(n syntax.Node) syntax.Node {
	if function := n.Enclosing(syntax.Function); function.OK() {
		return function
	}
	return n.Statement()
}

// ItemWith returns a list, tuple or set's string that is one of some words, or the expression if it is such a string itself.
func (p *pass) ItemWith(n syntax.Node, words string) syntax.Node {
	n = p.Origin(p.Fallback(n))
	if n.Kind() == syntax.Call && n.Name() == "split" {
		n = p.Fallback(n.First().First())
	}
	items := []syntax.Node{n}
	if n.Is(syntax.List, syntax.Tuple, syntax.Set) {
		items = n.Children()
	}
	for _, item := range items {
		if text, _ := item.StringValue(); naming.Among(strings.ToLower(text), words) {
			return item
		}
	}
	return syntax.Node{}
}

// headerAt reads code that sets a header: an entry, a pair of name and value, or a call such as set_header.
func headerAt(n syntax.Node) setting {
	name, value := n.First(), n.First().Next()
	switch n.Kind() {
	case syntax.Call:
		if !naming.Among(n.Name(), "set_header add_header send_header add set setdefault") {
			return setting{}
		}
		name, value = n.Argument(0, "name"), n.Argument(1, "value")
	case syntax.Tuple:
	default:
		return settingAt(n)
	}
	if name.Kind() != syntax.String || !value.OK() {
		return setting{}
	}
	return setting{strings.Trim(name.Text(), `"'`), n, value}
}
