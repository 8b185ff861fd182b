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
	call := literal.Enclosing(syntax.Call)
	switch {
	case x.lookup(literal).OK() || x.reader(literal).OK():
		return false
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
