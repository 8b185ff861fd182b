package codemod

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/fixer/codemod/sql"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// environmentName gives the variable of a secret's copies: the one that they are the default of, or else
// a new one, which is named after what the code calls the secret and which nothing in the repository has.
func environmentName(x *fix.Context, copies []syntax.Node, secret string) (string, error) {
	type key struct{}
	given := rewrite.Once(x.Workspace, key{}, func() map[string]string { return map[string]string{} })
	own := ""
	for _, literal := range copies {
		name, ok := lookupOf(x, literal).Key.StringValue()
		if !ok {
			name, ok = exported(x, literal)
		}
		if ok && own != "" && own != name || ok && hasOtherDefault(x, name, secret) {
			return "", fix.Decline("the secret is one of several defaults of a variable, or the default of several: remove each by hand")
		} else if ok {
			own = name
		}
	}
	if own != "" {
		return own, nil
	}
	base := variableName(secretName(x, copies[0], secret))
	if base == "" || base[0] <= '9' || strings.Contains(base, strings.ToUpper(secret)) && len(secret) >= distinctive {
		base = "APP_SECRET"
	}
	isFree := func(name string) bool { return given[name] == secret || given[name] == "" && !variablesInUse(x)[name] }
	name := base
	if shared := slices.ContainsFunc(assignmentsOf(x)[base], func(other syntax.Node) bool {
		return other.Tree() != x.File.Tree() && semantic.SettingAt(other).Value.Kind() == syntax.String
	}); shared || !isFree(base) {
		name = variableName(moduleName(x) + " " + base)
	}
	for n, stem := 2, name; !isFree(name); n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	given[name] = secret
	return name, nil
}

func variableName(words string) string {
	return strings.ToUpper(strings.Join(naming.Words(words), "_"))
}

// moduleName gives the module's own name, or its package's if that says more.
func moduleName(x *fix.Context) string {
	name := strings.TrimSuffix(path.Base(x.File.Path), ".py")
	if folder := path.Base(path.Dir(x.File.Path)); folder != "." && naming.Among(name, "__init__ settings config") {
		return folder
	}
	return name
}

// hasOtherDefault reports whether a lookup gives a variable a default other than the secret.
func hasOtherDefault(x *fix.Context, name, secret string) bool {
	return slices.ContainsFunc(literalsOf(x)[name], func(key syntax.Node) bool {
		call := key.Enclosing(syntax.Call)
		if call.Parent().Kind() == syntax.Boolean {
			call = call.Parent()
		}
		other, ok := semantic.LookupAt(x.FileOf(key).Module, call).Default.StringValue()
		return ok && other != "" && other != secret
	})
}

var variableWord = fix.Pattern(`\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)*\b`)

// variablesInUse has the names that the repository's code looks up, and those in the files that set up its environment.
func variablesInUse(x *fix.Context) map[string]bool {
	type key struct{}
	return rewrite.Once(x.Workspace, key{}, func() map[string]bool {
		used := map[string]bool{}
		for n := range x.Nodes(syntax.String) {
			if text, _ := n.StringValue(); variableWord().FindString(text) == text && n.Role() != syntax.FieldKey && !naming.Among(n.Parent().First().Name(), "config conf") {
				used[text] = true
			}
		}
		for class := range x.Nodes(syntax.Class) {
			if catches(class.Field(syntax.FieldSuperclasses), "BaseSettings") {
				for _, field := range x.FileOf(class).Inside(class).Names() {
					used[strings.ToUpper(field)] = true
				}
			}
		}
		for _, f := range x.Snapshot.Files() {
			if name := path.Base(f.Path); f.Size <= repo.MaxSourceSize && (naming.Among(path.Ext(name), ".env .yml .yaml .sh .toml .ini .cfg .service .tf") ||
				strings.HasPrefix(name, ".env") || strings.HasPrefix(name, "Dockerfile") || naming.Among(name, "Procfile Makefile app.json")) {
				content, _ := x.Snapshot.Read(f.Path)
				for _, word := range variableWord().FindAllString(repo.Text(content), -1) {
					used[word] = true
				}
			}
		}
		return used
	})
}

func secretName(x *fix.Context, literal syntax.Node, secret string) string {
	name, call := semantic.SettingOf(literal).Name, literal.Enclosing(syntax.Call)
	library, _, _ := strings.Cut(x.Callee(call), ".")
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
	if isInstalled(x, call) && !naming.Among(library, "django flask") {
		owner = library
	}
	if sql.IsDriver(library) || rewrite.Entry(literal.Parent().Parent(), "ENGINE").OK() {
		return "db " + name
	}
	if account := accountOf(literal); account != "" && !strings.EqualFold(account, secret) && (owner == "" || literal.Parent().Kind() == syntax.Tuple) {
		owner = account
	} else if literal.Parent().Kind() == syntax.Pair {
		owner = naming.Label(literal.Statement().First().First())
	}
	if owner == "" || owner == "builtins" {
		owner = moduleName(x)
	}
	return owner + " " + name
}

// accountOf gives the user whose password a literal is, from the same test, call or record.
func accountOf(literal syntax.Node) string {
	const userWords = "user username login id"
	around := literal.Parent().Parent()
	if other := around.First(); literal.Parent().Kind() == syntax.Comparison && other.Kind() == syntax.Comparison && naming.Mentions(other.First(), userWords+" name") {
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
	for _, s := range semantic.SettingsIn(around) {
		if user, _ := s.Value.StringValue(); naming.Among(strings.ToLower(s.Name), userWords) && user != "" && user[0] > '9' {
			return user
		}
	}
	if key := semantic.SettingOf(around); around.Parent().Kind() == syntax.Pair {
		return key.Name
	}
	return ""
}
