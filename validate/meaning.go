package validate

import (
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/project"
	"sentinel/internal/python/syntax"
)

// changesMeaning reports whether a change does more to a file than to its comments, docstrings and layout.
func changesMeaning(before, after *project.Project, file string) bool {
	was, is := before.Index.Module(file), after.Index.Module(file)
	if was == nil || is == nil || was.Err() != nil || is.Err() != nil {
		return !slices.Equal(markup(text(before, file)), markup(text(after, file)))
	}
	return !slices.Equal(shape(was.Root(), nil), shape(is.Root(), nil))
}

var markupComment = regexp.MustCompile(`(?s)\{#.*?#\}`)

func markup(source string) []string {
	return strings.Fields(markupComment.ReplaceAllString(source, " "))
}

// shape writes a tree out as words.
func shape(n syntax.Node, words []string) []string {
	n = n.Unparen()
	value, isText := n.StringValue()
	switch {
	case isText && n.Parent().Is(syntax.ExpressionStatement):
		return words
	case isText:
		return append(words, "text", strings.Trim(n.Literals()[0].Prefix, "ru"), value)
	case n.Is(syntax.ExpressionStatement):
		return shapeOfChildren(n, words)
	case !n.First().OK() || n.Is(syntax.String):
		return append(words, n.Text())
	case strings.HasPrefix(n.Text(), "async") && n.Is(syntax.Function, syntax.For, syntax.With): // a keyword is no node
		words = append(words, "async")
	}
	return append(shapeOfChildren(n, append(words, n.Kind().String())), "end")
}

func shapeOfChildren(n syntax.Node, words []string) []string {
	for child := range n.Each() {
		words = shape(child, words)
	}
	return words
}
