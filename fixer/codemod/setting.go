package codemod

import (
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// setting is a value with the name that it is given: a keyword, a key, an
// attribute or a variable.
type setting struct {
	name  string
	value syntax.Node
}

// settingOf names a value by where it stands.
func settingOf(value syntax.Node) setting {
	value = outermost(value)
	switch parent := value.Parent(); parent.Kind() {
	case syntax.KeywordArgument:
		return setting{parent.Name(), value}
	case syntax.Pair:
		key, _ := parent.First().StringValue()
		return setting{key, value}
	case syntax.Assignment, syntax.DefaultParameter, syntax.TypedDefaultParameter:
		return setting{naming.Label(parent.First()), value}
	}
	return setting{value: value}
}

// settingsIn lists the named values within a node.
func settingsIn(n syntax.Node) []setting {
	var settings []setting
	for holder := range n.Find(syntax.KeywordArgument, syntax.Pair, syntax.Assignment) {
		value := holder.Field(syntax.FieldValue)
		if holder.Kind() == syntax.Assignment {
			value = holder.Field(syntax.FieldRight)
		}
		settings = append(settings, settingOf(value))
	}
	return settings
}

// setting returns the finding's own setting if it has one of the space-separated
// names, or else the first such within the site.
func (x *fix) setting(names string) setting {
	for _, s := range append([]setting{settingOf(x.operand), settingOf(x.site)}, settingsIn(x.site)...) {
		if naming.Among(s.name, names) {
			return s
		}
	}
	return setting{}
}

func (s setting) isKeyword() bool { return s.value.Parent().Kind() == syntax.KeywordArgument }

// nearby gives the comments on a node's statement and on the two lines above it.
func (f *file) nearby(n syntax.Node) string {
	s := n.Statement()
	return f.comments(span(f.Tree().LineSpan(max(s.Line()-2, 1)).Start, f.lineEnd(s.Span().End)))
}
