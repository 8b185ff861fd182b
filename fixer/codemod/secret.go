package codemod

import (
	"path"
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

const hardcodedSecret = "hardcoded-secret"

// distinctive is the length from which equal literals are taken to be the same secret.
const distinctive = 10

// moveSecret reads a secret from the environment, with no default, so that a
// deployment that lacks it fails at once. It is safe where the secret is a whole
// string literal; every copy of it in the file goes together.
func moveSecret(x *fix) error {
	literal := x.secretLiteral()
	secret, ok := literal.StringValue()
	if !ok || secret == "" || literal.Parent().Kind() == syntax.ExpressionStatement {
		return decline("the secret is not a string literal of its own")
	}
	if strings.ContainsAny(secret, `'"`) && strings.Contains(secret, " ") || isTemplate(literal) {
		return decline("the secret is part of a longer text: move it out by hand")
	}
	if x.isLibraryDefault(literal) {
		return advise("this is a default of a published package, and every program that imports it would fail until a variable is set: " +
			"ask callers for the secret in a new release")
	}
	if len(secret) < 2*distinctive && (x.isForDevelopment(literal) || naming.SpeaksOf(x.file.Path, "demo demos example examples sample samples seed seeds")) {
		return advise("this seems to be a made-up value for development or a demonstration, which should run without settings: check that no deployment uses it")
	}
	copies := []syntax.Node{literal}
	if len(secret) >= distinctive {
		copies = nil
		for n := range x.file.Root().Find(syntax.String, syntax.ConcatenatedString) {
			if text, _ := n.StringValue(); text == secret && n.Parent().Kind() != syntax.ConcatenatedString && n.Role() != syntax.FieldKey {
				copies = append(copies, n)
			}
		}
	}
	if len(copies) == 0 {
		return decline("the secret is a key of a dictionary")
	}
	if slices.ContainsFunc(copies, x.isFallback) || slices.ContainsFunc(copies, x.namesFallback) {
		return decline("the secret is a fallback for a value that is given elsewhere: remove it, and require that value")
	}
	name := x.environmentName(copies[0], secret)
	for _, n := range copies {
		if err := x.readFromEnvironment(n, name); err != nil {
			return err
		}
	}
	x.describe("Move secrets to the environment", "The code now reads the environment, and has no default for a variable that is not set.",
		"Set "+name+" wherever this code runs, CI included, to the whole string that it replaces. Use a new secret: the old one stays in the repository's history.")
	return nil
}

func isTemplate(literal syntax.Node) bool {
	parent := outermost(literal).Parent()
	return parent.First().Unparen() == literal && (parent.Operator() == "%" || parent.Kind() == syntax.Attribute && parent.Name() == "format")
}

// isLibraryDefault reports whether a literal is read on import by a package that is published for others to build on.
func (x *fix) isLibraryDefault(literal syntax.Node) bool {
	if literal.Enclosing(syntax.Block).Enclosing(syntax.Function).OK() || strings.Contains(x.file.Path, "settings") {
		return false
	}
	for name, content := range x.texts(".toml", ".cfg", ".py") {
		if folder := path.Dir(name); naming.Among(path.Base(name), "pyproject.toml setup.cfg setup.py") &&
			(folder == "." || strings.HasPrefix(x.file.Path, folder+"/")) &&
			strings.Contains(content, "License :: ") && !strings.Contains(content, "Private :: ") && !strings.Contains(content, "Proprietary") {
			return true
		}
	}
	return false
}

func (x *fix) secretLiteral() syntax.Node {
	n := x.operand
	if !n.OK() {
		for n = range x.site.Find(syntax.String) { // the last is the value
			if n.Parent() == x.site && x.site.Kind() == syntax.Comparison {
				break
			}
		}
	}
	if n.Parent().Kind() == syntax.ConcatenatedString {
		return n.Parent()
	}
	return n.Unparen()
}

const lookups = "os.getenv os.environ.get"

// lookup returns the call, such as os.getenv("NAME", literal), for which a literal is the default.
func (x *fix) lookup(literal syntax.Node) syntax.Node {
	call := literal.Enclosing(syntax.Call)
	if parent := literal.Parent(); parent.Kind() == syntax.Boolean && parent.Operator() == "or" && parent.First() != literal {
		call = parent.First()
	} else if call.Argument(1, "default") != literal {
		return syntax.Node{}
	}
	if _, named := call.Argument(0, "key").StringValue(); named && (naming.Among(x.callee(call), lookups) || naming.Among(call.First().Dotted(), lookups)) {
		return call
	}
	return syntax.Node{}
}

func (x *fix) readFromEnvironment(literal syntax.Node, name string) error {
	if literal.Enclosing(syntax.CasePattern, syntax.Interpolation).OK() {
		return decline("the secret stands where the environment cannot be read when it is needed")
	}
	if key, ok := x.exported(literal); ok && key == name {
		x.remove(literal.Statement())
		return nil
	}
	if reader := x.reader(literal); reader.OK() {
		if key, _ := reader.Argument(0, "").StringValue(); key != name {
			return decline("the secret is the default of several settings: remove each by hand")
		}
		x.drop(literal)
		return nil
	}
	quote, call := literal.Literals()[0].Quote[:1], x.lookup(literal)
	environ := "os.environ" // as the lookup has it, maybe from a star import
	if !strings.HasPrefix(call.First().Dotted(), "os.") {
		environ = x.use(literal, "os", "environ")
	}
	text := environ + "[" + quote + name + quote + "]"
	if strings.Contains(literal.Literals()[0].Prefix, "b") {
		if strings.Contains(literal.Text(), `\`) {
			return decline("the secret is raw bytes, which the environment cannot hold as they are")
		}
		text += ".encode()"
	}
	if call.Contains(literal) {
		literal = call
	} else if call.OK() {
		literal = literal.Parent()
	}
	x.change(x.file, change{literal.Span(), text})
	return nil
}
