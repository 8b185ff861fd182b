package codemod

import (
	"path"
	"strings"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// secretFix reads a secret from the environment, with no default, so that a deployment that
// lacks it fails at once. That is right where the secret is a whole literal, the program uses
// it as it stands wherever it runs, and every copy of it is in this file and goes with it.
func secretFix() fix.Codemod {
	return fix.Codemod{Rule: "hardcoded-secret", Basis: audit.OnIntent, Run: moveSecret, Yields: true, NeedsSetup: true}
}

// distinctive is the length from which equal literals are taken to be the same secret.
const distinctive = 10

func moveSecret(x *fix.Context) error {
	literal := secretLiteral(x)
	secret, ok := literal.StringValue()
	switch {
	case !ok || secret == "" || literal.Parent().Kind() == syntax.ExpressionStatement || literal.Role() == syntax.FieldKey:
		return fix.Decline("the secret is not a string literal of its own")
	case strings.ContainsAny(secret, `'"`) && strings.Contains(secret, " ") || isTemplate(literal):
		return fix.Decline("the secret is part of a longer text: move it out by hand")
	case !x.IsDeployed(literal):
		return fix.Advise("this is a value for development or a demonstration, which should run without settings: check that no deployment uses it")
	case isLibraryDefault(x, literal):
		return fix.Advise("this is a default of a published package, and every program that imports it would fail until a variable is set: " +
			"ask callers for the secret in a new release")
	}
	copies, err := copiesOf(x, literal, secret)
	if err != nil {
		return err
	}
	for _, n := range copies {
		if err := checkFinal(x, n); err != nil {
			return err
		}
	}
	name, err := environmentName(x, copies, secret)
	if err != nil {
		return err
	}
	for _, n := range copies {
		if err := readFromEnvironment(x, n, name); err != nil {
			return err
		}
	}
	x.Describe("Move secrets to the environment", "The code now reads the environment, and has no default for a variable that is not set.",
		"Set "+name+" wherever this code runs, CI included, to the whole string that it replaces. Use a new secret: the old one stays in the repository's history.")
	return nil
}

func secretLiteral(x *fix.Context) syntax.Node {
	n := x.Operand
	if !n.OK() {
		for n = range x.Site.Find(syntax.String) { // the last is the value
			if n.Parent() == x.Site && x.Site.Kind() == syntax.Comparison {
				break
			}
		}
	}
	if n.Parent().Kind() == syntax.ConcatenatedString {
		return n.Parent()
	}
	return n.Unparen()
}

func isTemplate(literal syntax.Node) bool {
	parent := semantic.Outermost(literal).Parent()
	return parent.First().Unparen() == literal && (parent.Operator() == "%" || parent.Kind() == syntax.Attribute && parent.Name() == "format")
}

// copiesOf lists the literals that must go together. A short value may be a marker that stored
// data has too, so it moves only from where it is handed over as a credential, and only if it stands nowhere else.
func copiesOf(x *fix.Context, literal syntax.Node, secret string) ([]syntax.Node, error) {
	copies := literalsOf(x)[secret]
	for _, n := range copies {
		if n.Tree() != literal.Tree() {
			return nil, fix.Decline("the same value stands in %s, and the two must stay equal: keep it in one place first", x.FileOf(n).Path)
		}
	}
	s := semantic.SettingOf(literal)
	handedOver := s.Node.Kind() == syntax.Assignment && (s.Name == strings.ToUpper(s.Name) || s.Name == "secret_key") || lookupOf(x, literal).Key.OK() ||
		isInstalled(x, literal.Enclosing(syntax.Call)) && s.Node.Kind() != syntax.Pair || rewrite.Entry(s.Node.Parent(), "ENGINE").OK()
	looksRandom := len(secret) >= distinctive && strings.ContainsAny(secret, "0123456789")
	switch {
	case !looksRandom && !handedOver:
		return nil, fix.Decline("nothing shows that this value is a credential, and not a marker that stored data has too")
	case len(secret) < distinctive && len(copies) > 1:
		return nil, fix.Decline("the same short value stands elsewhere in the file, and the code does not show which copies must stay equal")
	case len(copies) == 0:
		return []syntax.Node{literal}, nil
	}
	return copies, nil
}

// literalsOf gives the repository's string literals by their text, but for keys and docstrings.
func literalsOf(x *fix.Context) map[string][]syntax.Node {
	type key struct{}
	return rewrite.Once(x.Workspace, key{}, func() map[string][]syntax.Node {
		literals := map[string][]syntax.Node{}
		for n := range x.Nodes(syntax.String, syntax.ConcatenatedString) {
			if text, ok := n.StringValue(); ok && !n.Parent().Is(syntax.ConcatenatedString, syntax.ExpressionStatement) && n.Role() != syntax.FieldKey {
				literals[text] = append(literals[text], n)
			}
		}
		return literals
	})
}

// isInstalled reports whether a call is known to be to a library's function.
func isInstalled(x *fix.Context, call syntax.Node) bool {
	_, own := x.Index.Find(x.File.Module, semantic.Library(x.Callee(call)))
	return x.Callee(call) != "" && !own && semantic.Library(x.Callee(call)) != "builtins" && x.Definition(call.First()) == nil
}

// isLibraryDefault reports whether a literal is read on import by a package that is published for others to build on.
func isLibraryDefault(x *fix.Context, literal syntax.Node) bool {
	if literal.Enclosing(syntax.Block).Enclosing(syntax.Function).OK() || strings.Contains(x.File.Path, "settings") {
		return false
	}
	for dir := path.Dir(x.File.Path); ; dir = path.Dir(dir) {
		for _, name := range []string{"pyproject.toml", "setup.cfg", "setup.py"} {
			manifest, _ := x.Snapshot.Read(path.Join(dir, name))
			if text := string(manifest); strings.Contains(text, "License :: ") && !strings.Contains(text, "Private :: ") && !strings.Contains(text, "Proprietary") {
				return true
			}
		}
		if dir == "." {
			return false
		}
	}
}

// lookup is a read of the environment, with the whole expression.
type lookup struct {
	semantic.Lookup
	node syntax.Node
}

// lookupOf returns the lookup, such as os.getenv("NAME", value), for which a value is the default.
func lookupOf(x *fix.Context, value syntax.Node) lookup {
	for _, n := range []syntax.Node{semantic.Outermost(value).Parent(), value.Enclosing(syntax.Call)} {
		l := semantic.LookupAt(x.File.Module, n)
		if l.Supplier == semantic.Presumed && naming.Among(rewrite.First(n.Find(syntax.Call)).First().Dotted(), "os.getenv os.environ.get") {
			l.Supplier = semantic.Environment // os comes from a star import
		}
		if _, named := l.Key.StringValue(); named && l.Default == value && l.Supplier != semantic.Presumed {
			return lookup{l, n}
		}
	}
	return lookup{}
}

// exported gives NAME where a literal is the whole value of the statement os.environ["NAME"] = literal.
func exported(x *fix.Context, literal syntax.Node) (string, bool) {
	s := semantic.SettingOf(literal)
	return s.Name, s.Node.Kind() == syntax.Assignment && s.Node.Parent().Kind() != syntax.Assignment && s.Owner(x.File.Module) == "os.environ"
}

func readFromEnvironment(x *fix.Context, literal syntax.Node, name string) error {
	l := lookupOf(x, literal)
	switch key, isExported := exported(x, literal); {
	case literal.Enclosing(syntax.CasePattern, syntax.Interpolation).OK():
		return fix.Decline("the secret stands where the environment cannot be read when it is needed")
	case isExported && key == name:
		x.Remove(literal.Statement())
		return nil
	case l.Supplier == semantic.SettingsLibrary && l.node.Kind() == syntax.Call && (len(l.node.Arguments()) <= 2 || l.node.Arguments()[2].Keyword != ""):
		x.Drop(literal)
		return nil
	case l.Supplier == semantic.SettingsLibrary || l.node.Name() == "pop":
		return fix.Decline("the secret is a fallback that cannot be dropped from this call")
	}
	quote, environ := literal.Literals()[0].Quote[:1], "os.environ" // as the lookup has it, maybe from a star import
	if !strings.HasPrefix(l.node.Text(), "os.") {
		environ = x.Use(literal, "os", "environ")
	}
	text := environ + "[" + quote + name + quote + "]"
	if strings.Contains(literal.Literals()[0].Prefix, "b") {
		if strings.Contains(literal.Text(), `\`) {
			return fix.Decline("the secret is raw bytes, which the environment cannot hold as they are")
		}
		text += ".encode()"
	}
	if l.node.OK() {
		literal = l.node
	}
	x.Change(x.File, rewrite.Replacement(literal.Span(), text))
	return nil
}
