package ci

import (
	"cmp"
	"strings"

	"sentinel/internal/python/syntax"
)

// nox follows what a session installs and runs, where it says so in literals, and names the file.
func (s *shell) nox(args []string) (source string) {
	o, _ := allOptions(args, "-s -e --session --sessions -p --python")
	wanted, _, _ := strings.Cut(cmp.Or(append(o.all("-s", "-e", "--session", "--sessions"), "test tests unit pytest")...), "-")
	source, text := s.first(s.dir, "noxfile.py")
	s.left -= 20
	tree, err := syntax.Parse([]byte(text))
	if source == "" || err != nil {
		return ""
	}
	for function := range tree.Root().Find(syntax.Function) {
		if !among(function.Field(syntax.FieldName).Text(), wanted) {
			continue
		}
		for call := range function.Find(syntax.Call) {
			inner, words := s.child(), []string(nil)
			for argument := range call.Field(syntax.FieldArguments).Each() {
				if word, ok := argument.StringValue(); ok {
					words = append(words, word)
				}
				inner.setPairs(argument)
			}
			switch call.Field(syntax.FieldFunction).Text() {
			case "session.install":
				inner.install("pip", append([]string{"install"}, words...))
			case "session.run":
				inner.run(quoted(words))
			}
		}
		break
	}
	return source
}

// setPairs sets the variables of an argument such as env={...}.
func (s *shell) setPairs(argument syntax.Node) {
	for pair := range argument.Find(syntax.Pair) {
		name, _ := pair.Field(syntax.FieldKey).StringValue()
		if value, ok := pair.Field(syntax.FieldValue).StringValue(); ok {
			s.set(name, value)
		}
	}
}
