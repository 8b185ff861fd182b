package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// reader returns the call, such as config("NAME", default=literal), for which a literal is the default,
// where the library reads the environment or a .env file, and raises when it has no default.
func (x *fix) reader(literal syntax.Node) syntax.Node {
	call := literal.Enclosing(syntax.Call)
	if call.Argument(1, "default") != literal || spreads(call) {
		return syntax.Node{}
	}
	_, named := call.Argument(0, "").StringValue()
	hasLibrary := slices.ContainsFunc(x.file.Imports(), func(i *index.Import) bool {
		return naming.Among(i.Module, "decouple environ environs starlette.config")
	})
	if !named || !hasLibrary || !naming.Among(call.First().Dotted(), "config decouple.config env env.str env.bytes env.url env.db env.db_url env.cache env.cache_url") {
		return syntax.Node{}
	}
	if arguments := call.Arguments(); len(arguments) > 2 && arguments[2].Keyword == "" {
		return syntax.Node{} // it would take the default's place
	}
	return call
}

// isFallback reports whether a literal only stands in for a value that may come from elsewhere.
// A variable in its place would be required even of those who do give that value.
func (x *fix) isFallback(literal syntax.Node) bool {
	if x.lookup(literal).OK() || x.reader(literal).OK() {
		return false
	}
	literal = outermost(literal)
	switch call := literal.Enclosing(syntax.Call); {
	case literal.Parent().Kind() == syntax.KeywordArgument && naming.Among(literal.Parent().Name(), "default fallback"),
		naming.Among(call.Name(), "get getenv pop setdefault config env") && call.Argument(1, "") == literal,
		call.Name() == "getattr" && call.Argument(2, "") == literal,
		strings.HasPrefix(call.First().Dotted(), "env.") && call.Argument(1, "") == literal,
		call.Name() == "Env":
		return true
	}
	owner := literal.Enclosing(syntax.Class, syntax.Function)
	return owner.Kind() == syntax.Class && strings.Contains(owner.Field(syntax.FieldSuperclasses).Text(), "BaseSettings")
}

// namesFallback reports whether a literal is assigned to a variable that the file gives as a lookup's default.
func (x *fix) namesFallback(literal syntax.Node) bool {
	target := literal.Parent().First()
	if literal.Parent().Kind() != syntax.Assignment || target.Kind() != syntax.Identifier {
		return false
	}
	for use := range x.file.Root().Find(syntax.Identifier) {
		if use != target && use.Text() == target.Text() && use.Role() != syntax.FieldName &&
			(x.lookup(use).OK() || x.reader(use).OK() || use.Parent().Is(syntax.ArgumentList, syntax.KeywordArgument) && x.isFallback(use)) {
			return true
		}
	}
	return false
}

// exported gives NAME where a literal is the whole value of the statement os.environ["NAME"] = literal.
func (x *fix) exported(literal syntax.Node) (string, bool) {
	assignment := literal.Parent()
	target := assignment.First()
	if assignment.Kind() != syntax.Assignment || assignment.Parent().Kind() == syntax.Assignment ||
		target.Kind() != syntax.Subscript || x.file.Resolve(target.Field(syntax.FieldValue)) != "os.environ" {
		return "", false
	}
	return target.Field(syntax.FieldSubscript).StringValue()
}
