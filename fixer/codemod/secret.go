package codemod

import (
	"path"
	"strconv"
	"strings"

	"sentinel/internal/python/syntax"
)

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
	name := x.environmentName(copies[0], secret)
	for _, n := range copies {
		if err := x.readFromEnvironment(n, name); err != nil {
			return err
		}
	}
	x.describe("Read "+name+" from the environment", "The secret is no longer in the source. Where "+name+" is not set, the code raises KeyError.",
		"Set "+name+" wherever this code runs, CI included.",
		"Replace the secret with a new one: the old one stays in the repository's history.")
	return nil
}

func (x *fix) secretLiteral() syntax.Node {
	n := x.operand
	if !n.OK() {
		n = x.site
	}
	if n.Parent().Kind() == syntax.ConcatenatedString {
		return n.Parent()
	}
	return n.Unparen()
}

// lookup returns the call, such as os.getenv("NAME", literal), for which a literal is the default.
func (x *fix) lookup(literal syntax.Node) syntax.Node {
	call := literal.Enclosing(syntax.Call)
	if parent := literal.Parent(); parent.Kind() == syntax.Boolean && parent.Operator() == "or" && parent.First() != literal {
		call = parent.First()
	} else if call.Argument(1, "default") != literal {
		return syntax.Node{}
	}
	if _, named := call.Argument(0, "key").StringValue(); named && among(x.callee(call), "os.getenv os.environ.get") {
		return call
	}
	return syntax.Node{}
}

func (x *fix) readFromEnvironment(literal syntax.Node, name string) error {
	if literal.Enclosing(syntax.CasePattern, syntax.Interpolation, syntax.Parameters).OK() {
		return decline("the secret stands where the environment cannot be read when it is needed")
	}
	text := x.environment(literal, name)
	if strings.Contains(literal.Literals()[0].Prefix, "b") {
		if strings.Contains(literal.Text(), `\`) {
			return decline("the secret is raw bytes, which the environment cannot hold as they are")
		}
		text += ".encode()"
	}
	if call := x.lookup(literal); call.Contains(literal) {
		literal = call
	} else if call.OK() {
		literal = literal.Parent()
	}
	x.change(x.file, change{literal.Span(), text})
	return nil
}

// environmentName names a secret's variable after what the code calls it. No two secrets of a file share one.
func (x *fix) environmentName(literal syntax.Node, secret string) string {
	if name, ok := x.lookup(literal).Argument(0, "key").StringValue(); ok {
		return name
	}
	base := strings.ToUpper(strings.Join(words(x.secretName(literal)), "_"))
	if base == "" || base[0] <= '9' || strings.Contains(base, strings.ToUpper(secret)) && len(secret) >= distinctive {
		base = "APP_SECRET"
	}
	name := base
	for n := 2; x.secrets[[2]string{x.file.Path, name}] != "" && x.secrets[[2]string{x.file.Path, name}] != secret; n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	x.secrets[[2]string{x.file.Path, name}] = secret
	return name
}

func (x *fix) secretName(literal syntax.Node) string {
	name, call := settingOf(literal).name, literal.Enclosing(syntax.Call)
	library, _, _ := strings.Cut(x.callee(call), ".")
	switch parent := literal.Parent(); {
	case among(library, "jwt jose"):
		return "jwt secret"
	case parent.Kind() == syntax.Comparison:
		name = label(parent.First())
		if user := comparedUser(parent); user != "" {
			return user + " " + name
		}
	case name == "" && call.OK():
		return call.Name() + " secret"
	}
	if len(words(name)) > 1 || literal.Parent().Kind() == syntax.Assignment && name == strings.ToUpper(name) && name != "PWD" {
		return name
	}
	// A word such as "password" is too common for a variable that the whole process shares.
	owner := library
	if outer := literal.Enclosing(syntax.Dict); outer.OK() {
		owner = label(target(literal.Statement().First().Field(syntax.FieldRight)))
	}
	if owner == "" || owner == "builtins" {
		owner = strings.TrimSuffix(path.Base(x.file.Path), ".py")
	}
	return owner + " " + name
}

// comparedUser gives the account in a test such as `user == "admin" and password == "..."`.
func comparedUser(comparison syntax.Node) string {
	if other := comparison.Parent().First(); comparison.Parent().Kind() == syntax.Boolean && other != comparison && other.Kind() == syntax.Comparison {
		user, _ := other.Children()[2].StringValue()
		if secret, _ := comparison.Children()[2].StringValue(); !strings.EqualFold(user, secret) && speaksOf(other.First().Text(), "user username name login") {
			return user
		}
	}
	return ""
}
