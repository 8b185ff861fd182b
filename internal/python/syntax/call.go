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
	arguments := slices.Grow([]Argument(nil), n.ArgumentCount())
	for _, a := range n.EachArgument {
		arguments = append(arguments, a)
	}
	return arguments
}

// ArgumentCount is the length of Arguments.
func (n Node) ArgumentCount() (count int) {
	list := n.argumentList()
	if list.Kind() == Generator {
		return 1
	}
	for range list.Each() {
		count++
	}
	return count
}

func (n Node) argumentList() Node {
	if n.Kind() == Class {
		return n.Field(FieldSuperclasses)
	}
	return n.Field(FieldArguments)
}

// EachArgument yields Arguments, with their places, and allocates nothing.
func (n Node) EachArgument(yield func(int, Argument) bool) {
	list := n.argumentList()
	if list.Kind() == Generator {
		yield(0, Argument{Node: list, Value: list})
		return
	}
	for i, child := 0, list.First(); child.OK(); i, child = i+1, child.Next() {
		a := Argument{Node: child, Value: child}
		switch child.Kind() {
		case KeywordArgument:
			a.Keyword, a.Value = child.Field(FieldName).Text(), child.Field(FieldValue)
		case ListSplat:
			a.Stars, a.Value = 1, child.First()
		case DictSplat:
			a.Stars, a.Value = 2, child.First()
		}
		if !yield(i, a) {
			return
		}
	}
}

// Argument returns the value that a call passes at a position from 0, or by a
// keyword. Give -1 or "" for a parameter that has only the other.
func (n Node) Argument(position int, keyword string) Node {
	for i, a := range n.EachArgument {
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
