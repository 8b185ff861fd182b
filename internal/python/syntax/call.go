package syntax

import (
	"slices"
	"strings"
)

// Argument is one argument of a call, or one base of a class.
type Argument struct {
	Node    Node   // with its keyword or stars
	Value   Node   // without them
	Keyword string // empty for a positional argument
	Stars   int    // 1 for *args, 2 for **kwargs
}

// Arguments lists the arguments of a Call or the bases of a Class.
func (n Node) Arguments() []Argument {
	list := n.Field(FieldArguments)
	if n.Kind() == Class {
		list = n.Field(FieldSuperclasses)
	}
	if list.Kind() == Generator {
		return []Argument{{Node: list, Value: list}}
	}
	count := 0
	for range list.Each() {
		count++
	}
	arguments := slices.Grow([]Argument(nil), count)
	for child := range list.Each() {
		a := Argument{Node: child, Value: child}
		switch child.Kind() {
		case KeywordArgument:
			a.Keyword, a.Value = child.Field(FieldName).Text(), child.Field(FieldValue)
		case ListSplat:
			a.Stars, a.Value = 1, child.First()
		case DictSplat:
			a.Stars, a.Value = 2, child.First()
		}
		arguments = append(arguments, a)
	}
	return arguments
}

// Argument returns the value that a call passes at a position from 0, or by a
// keyword. Give -1 or "" for a parameter that has only the other.
func (n Node) Argument(position int, keyword string) Node {
	for i, a := range n.Arguments() {
		switch {
		case a.Stars > 0:
			position = -1
		case a.Keyword == "" && i == position, a.Keyword != "" && a.Keyword == keyword:
			return a.Value
		}
	}
	return Node{}
}

// Name gives the last name of an Identifier, an Attribute, a Call's callee, a
// Decorator or a definition, as it is written.
func (n Node) Name() string {
	switch n.Kind() {
	case Identifier:
		return n.Text()
	case Attribute:
		return n.Field(FieldAttribute).Text()
	case Call, Decorator, Parenthesized, Type:
		return n.First().Name()
	case Function, Class, KeywordArgument:
		return n.Field(FieldName).Text()
	}
	return ""
}

// Dotted gives a chain of names such as "os.path.join" as it is written, or ""
// for any other expression.
func (n Node) Dotted() string {
	switch n.Kind() {
	case Identifier:
		return n.Text()
	case DottedName, RelativeImport:
		return strings.Join(strings.Fields(strings.ReplaceAll(n.Text(), `\`, "")), "")
	case Attribute:
		if object := n.First().Dotted(); object != "" {
			return object + "." + n.Name()
		}
	}
	return ""
}

// Operator gives a node's first operator, such as "+", "+=", "and" or "not in".
func (n Node) Operator() string {
	text := n.Field(FieldOperator).Text()
	if len(text) > len("not in") {
		return strings.Join(strings.Fields(text), " ")
	}
	return text
}
