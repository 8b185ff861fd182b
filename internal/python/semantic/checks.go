package semantic

import (
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

const (
	// surfaceTests ask whether a file is there, or how its name ends.
	surfaceTests = "exists isfile isdir is_file is_dir endswith rsplit splitext suffix"
	// surfaceHelpers prepare such a test, or report its failure.
	surfaceHelpers = "Path str len tuple lower upper strip lstrip join isinstance format abort debug info warning error"
)

// OnlyTestsSurface reports whether a function tests no more than that a path exists and what its extension is.
// Whatever it is called, it lets through "..", a quote and a semicolon.
func OnlyTestsSurface(function syntax.Node) (tests bool) {
	for n := range function.Field(syntax.FieldBody).Find(syntax.Call, syntax.Attribute, syntax.Comparison, syntax.For, syntax.ForIn) {
		switch {
		case n.Statement().Kind() == syntax.Raise:
		case n.Kind() == syntax.Comparison:
			if operator, _ := Negation(n.Operator()); operator != "is" && n.First().Text() != `"."` && n.First().Text() != "'.'" && !readsExtension(function, n.First()) {
				return false
			}
		case naming.Among(n.Name(), surfaceTests):
			tests = true
		case n.Kind() != syntax.Attribute && !naming.Among(n.Name(), surfaceHelpers):
			return false
		}
	}
	return tests
}

// readsExtension reports whether an expression is a name's extension, or a variable that a function has given one.
func readsExtension(function, n syntax.Node) bool {
	for assignment := range function.Find(syntax.Assignment) {
		if n.Kind() == syntax.Identifier && assignment.First().Text() == n.Text() {
			n = assignment
		}
	}
	return naming.Mentions(n, "rsplit splitext suffix") || IsExtension(n)
}

// IsExtension reports whether an expression, or the value of an assignment, is what follows the last dot of a name.
func IsExtension(n syntax.Node) bool {
	if n.Kind() == syntax.Assignment {
		n = LastChild(n)
	}
	for n.Kind() == syntax.Call && naming.Among(n.Name(), "lower upper strip lstrip") {
		n = n.First().First()
	}
	at, parts := n.Field(syntax.FieldSubscript).Text(), n.First()
	separator, _ := parts.Argument(0, "").StringValue()
	return n.Name() == "suffix" || n.Kind() == syntax.Subscript && naming.Among(at, "1 -1") &&
		(parts.Name() == "splitext" || naming.Among(parts.Name(), "split rsplit") && separator == ".")
}
