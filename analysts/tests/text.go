package tests

import (
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// maxLiteral is the length of the longest string that is taken for a name, a route or a command.
const maxLiteral = 200

var (
	templateTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[{%][^}]*\}|\$\{[^}]*\}`) })
	// nameInCode matches a string that is a dotted name or has an underscore, and a name that generated code calls.
	nameInCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[\w.]+[.:]|[a-z]*_)\w+$|\w+\(`) })
)

func content(str syntax.Node) string {
	return strings.Trim(strings.TrimLeft(str.Text(), "fbruFBRU"), `"'`)
}

func lastName(dotted string) string { return dotted[strings.LastIndexAny(dotted, ".:")+1:] }

// followTests marks what tests reach by text: a name that they import from
// wherever, one in a mock's target, a command line or a template, a module run
// by name, and a handler whose route they request.
func (r *reachability) followTests() {
	named := map[string]bool{}
	for _, m := range r.tests {
		r.followUnresolved(m)
		for n := range m.Root().Find(syntax.String) {
			text := content(n)
			if r.followTags(text); len(text) < maxLiteral {
				r.literals, named[text] = append(r.literals, text), true
				r.markName(strings.ReplaceAll(lastName(text), "-", "_"))
			}
		}
	}
	for _, s := range r.inner[nil] {
		file := path.Base(s.Module.Path)
		top, _, _ := strings.Cut(s.Module.Name, ".")
		loaded := named[strings.TrimSuffix(file, ".py")] || named[s.Module.Name]
		if s.IsClass() && loaded || s.Name == "main" && (loaded || named[file] || named[top]) || r.registered(s) || isHook(s.Node.Name()) {
			r.mark(s)
		}
	}
}

// followDoctests marks the functions that carry their own test.
func (r *reachability) followDoctests() {
	for _, s := range r.functions {
		if strings.Contains(s.Node.Docstring().Text(), ">>> ") {
			r.mark(s)
		}
	}
}

// followUnresolved marks what a test takes from a module that the index takes for an installed one of the same name.
func (r *reachability) followUnresolved(m *index.Module) {
	for _, i := range m.Imports() {
		if _, ours := r.index.Source(i); ours || r.index.Module(i.Module+".py") == nil {
			continue
		}
		r.markName(i.Name)
		for _, use := range i.Scope.Uses(i.Bound) {
			r.markName(use.Parent().Name())
		}
	}
}

// followSettings marks what a module names in a string as it loads, as Django's settings do.
func (r *reachability) followSettings() {
	for _, m := range r.index.Modules() {
		for _, statement := range m.Root().Children() {
			if statement.First().Is(syntax.Assignment, syntax.AugmentedAssignment) && !strings.HasPrefix(statement.Text(), "__all__") {
				r.followStrings(statement)
			}
		}
	}
}

// followStrings marks what the strings in some code name, other than its docstrings.
func (r *reachability) followStrings(code syntax.Node) {
	for n := range code.Find(syntax.String) {
		if text := content(n); len(text) < maxLiteral && !n.Parent().Is(syntax.ExpressionStatement) {
			for _, name := range nameInCode().FindAllString(text, -1) {
				r.markName(lastName(strings.TrimSuffix(name, "(")))
			}
		}
	}
}

// followTemplates marks what template files call by name.
func (r *reachability) followTemplates(snapshot *repo.Snapshot) {
	for _, file := range snapshot.Files() {
		if file.Size <= repo.MaxSourceSize && naming.Among(path.Ext(file.Path), ".html .jinja .jinja2 .j2 .mako .tpl") {
			template, _ := snapshot.Read(file.Path)
			r.followTags(string(template))
		}
	}
}

func (r *reachability) followTags(template string) {
	if !strings.Contains(template, "{") {
		return
	}
	for _, tag := range templateTag().FindAllString(template, -1) {
		for word := range strings.FieldsFuncSeq(tag, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
			r.markName(word)
		}
	}
}
