package codemod

import (
	"path"
	"strconv"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// environmentName names a secret's variable after what the code calls it. It is
// not one that the file already reads, or that another secret has.
func (x *fix) environmentName(literal syntax.Node, secret string) string {
	if name, ok := x.lookup(literal).Argument(0, "key").StringValue(); ok {
		return name
	}
	if name, ok := x.reader(literal).Argument(0, "").StringValue(); ok {
		return name
	}
	if name, ok := x.exported(literal); ok {
		return name
	}
	base := strings.ToUpper(strings.Join(naming.Words(x.secretName(literal, secret)), "_"))
	if base == "" || base[0] <= '9' || strings.Contains(base, strings.ToUpper(secret)) && len(secret) >= distinctive {
		base = "APP_SECRET"
	}
	// Settings files for different deployments may share the name that they all use. A name of ours is one secret's.
	scope := ""
	if strings.EqualFold(base, settingOf(literal).name) {
		scope = x.file.Path
	}
	for n, name := 2, base; ; n, name = n+1, base+"_"+strconv.Itoa(n) {
		key := [2]string{scope, name}
		if holder := x.secrets[key]; holder == secret || holder == "" && !x.file.reads(name) {
			x.secrets[key] = secret
			return name
		}
	}
}

// reads reports whether the file takes a variable from the environment.
func (f *file) reads(name string) bool {
	for literal := range f.Root().Find(syntax.String) {
		if text, _ := literal.StringValue(); text == name && naming.SpeaksOf(literal.Enclosing(syntax.Call, syntax.Subscript).First().Text(), "environ getenv") {
			return true
		}
	}
	return false
}

func (x *fix) secretName(literal syntax.Node, secret string) string {
	name, call := settingOf(literal).name, literal.Enclosing(syntax.Call)
	library, _, _ := strings.Cut(x.callee(call), ".")
	switch parent := literal.Parent(); {
	case naming.Among(library, "jwt jose"):
		return "jwt secret"
	case parent.Kind() == syntax.Comparison:
		name = naming.Label(parent.First())
	case name == "" && parent.Kind() == syntax.Tuple:
		name = "password"
	case name == "" && call.OK():
		return call.Name() + " secret"
	case name == "":
		name = "secret"
	}
	if len(naming.Words(name)) > 1 || literal.Parent().Kind() == syntax.Assignment && name == strings.ToUpper(name) && name != "PWD" {
		return name
	}
	// A word such as "password" is too common for a variable that the whole process shares.
	owner := ""
	if x.isInstalled(call) && !naming.Among(library, "django flask") {
		owner = library
	}
	if driverOf(library) != "" || entry(literal.Parent().Parent(), "ENGINE").OK() {
		return "db " + name
	}
	if account := accountOf(literal); account != "" && !strings.EqualFold(account, secret) && (owner == "" || literal.Parent().Kind() == syntax.Tuple) {
		owner = account
	} else if literal.Parent().Kind() == syntax.Pair {
		owner = naming.Label(literal.Statement().First().First())
	}
	if owner == "" || owner == "builtins" {
		owner = strings.TrimSuffix(path.Base(x.file.Path), ".py")
	}
	return owner + " " + name
}

// isInstalled reports whether a call is to a library's function, and not the repository's.
func (x *fix) isInstalled(call syntax.Node) bool {
	return x.Index.Definition(x.file.Module, call.First()) == nil
}

// accountOf gives the user whose password a literal is, from the same test, call or record.
func accountOf(literal syntax.Node) string {
	const userWords = "user username login id"
	around := literal.Parent().Parent()
	if other := around.First(); literal.Parent().Kind() == syntax.Comparison && other.Kind() == syntax.Comparison && naming.SpeaksOf(other.First().Text(), userWords+" name") {
		user, _ := other.Children()[2].StringValue()
		return user
	}
	if pair := literal.Parent(); pair.Kind() == syntax.Tuple {
		user, _ := pair.First().StringValue()
		return user
	}
	if !around.Is(syntax.Dict, syntax.ArgumentList) {
		return ""
	}
	for _, s := range settingsIn(around) {
		if user, _ := s.value.StringValue(); naming.Among(strings.ToLower(s.name), userWords) && user != "" && user[0] > '9' {
			return user
		}
	}
	if key := settingOf(around); around.Parent().Kind() == syntax.Pair {
		return key.name
	}
	return ""
}
