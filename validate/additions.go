package validate

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/stdlib"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// power is a kind of call that a model's patch may swap for another, but not add.
type power struct {
	name  string
	names string // dotted; one stands for all below it, and "*" ends a prefix
}

func powers() []power {
	return []power{
		{"a process call", `subprocess _posixsubprocess commands pty multiprocessing ctypes cffi sh plumbum pexpect webbrowser posix nt
			os.system os.popen* os.exec* os.spawn* os.posix_spawn* os.fork* os.kill* os.startfile platform.popen
			asyncio.create_subprocess* asyncio.subprocess concurrent.futures.ProcessPoolExecutor`},
		{"a network call", `socket _socket socketserver ssl.get_server_certificate urllib.request urllib.urlopen urllib2 urllib3 http.client http.server httplib*
			requests httpx aiohttp.Client* aiohttp.request aiohttp.client smtplib ftplib telnetlib poplib imaplib nntplib xmlrpc paramiko fabric pycurl
			websocket* boto3 dns asyncio.open_* asyncio.start_* logging.handlers tornado.httpclient django.core.mail`},
		{"an eval call", `builtins.eval builtins.exec builtins.execfile builtins.compile builtins.__import__ builtins.globals builtins.breakpoint
			builtins.__dict__ importlib.import_module importlib.__import__ importlib.util importlib.machinery imp runpy code codeop pdb timeit cProfile
			pydoc pkgutil.resolve_name sys.modules sys._getframe types.FunctionType types.CodeType operator.attrgetter operator.methodcaller
			pickle.load* pickle.Unpickler _pickle cPickle marshal.load* dill shelve yaml.unsafe_load* django.utils.module_loading werkzeug.utils.import_string`},
	}
}

func (p power) covers(dotted string) bool {
	for name := range strings.FieldsSeq(p.names) {
		if prefix, open := strings.CutSuffix(name, "*"); open && strings.HasPrefix(dotted, prefix) || strings.HasPrefix(dotted+".", name+".") {
			return true
		}
	}
	return false
}

var (
	runsOrLoads = regexp.MustCompile(`(?im)\b(curl|wget|nc|install|add\s+https?:)\b|^\s*RUN\b|<(script|iframe|base)\b|\b(src|(form)?action)\s*=|__\w+__|\{%\s*load\b`)
	// ownForm is a form's address that cannot be another site's.
	ownForm = regexp.MustCompile(`\baction="(/(\w[\w/.-]*)?|\{\{ *url_for\('[\w.]+'\) *\}\}|\{% *url '[\w:.-]+' *%\})"`)
)

// reaches counts the places where a file that is not Python runs, loads or sends something.
func reaches(text string) int {
	return len(runsOrLoads.FindAllString(ownForm.ReplaceAllString(text, ""), -1))
}

// addition names what a model's patch adds to a file and may not, or gives "".
func (v *Validator) addition(patched *project.Project, file string) string {
	if !repo.IsPython(file) {
		if reaches(text(patched, file)) > reaches(text(v.Project, file)) {
			return "a command, script or download"
		}
		return ""
	}
	before, after := v.Project.Index.Module(file), patched.Index.Module(file)
	switch {
	case before == nil || after == nil || before.Err() != nil:
		return "code that cannot be checked"
	case len(after.Stars()) > len(before.Stars()):
		return "a star import"
	}
	had := powersUsed(before)
	has := powersUsed(after)
	for _, place := range slices.SortedFunc(maps.Keys(has), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		if len(has[place]) > len(had[place]) {
			return place[0] + " (" + surplus(has[place], had[place])[0] + ")"
		}
	}
	return v.newDependency(patched, after)
}

// powersUsed lists the names that a module uses, by power and enclosing symbol.
func powersUsed(m *index.Module) map[[2]string][]string {
	used := map[[2]string][]string{}
	for n := range m.Root().Find(syntax.Identifier, syntax.Attribute, syntax.Exec) {
		if kind, name := powerOf(m, n); kind != "" {
			place := [2]string{kind, symbolName(m, n.Span().Start)}
			used[place] = append(used[place], name)
		}
	}
	return used
}

func powerOf(m *index.Module, n syntax.Node) (kind, name string) {
	const dynamic = "an eval call"
	switch last := n.Name(); {
	case n.Is(syntax.Exec):
		return dynamic, "exec"
	case n.Is(syntax.Identifier) && !m.IsUse(n):
		return "", ""
	case slices.Contains([]string{"__builtins__", "__globals__", "__subclasses__", "__getattribute__", "__loader__", "__self__"}, last):
		return dynamic, last
	case n.Role() == syntax.FieldObject: // the whole chain is judged at its end
		return "", ""
	}
	name = semantic.StaticName(m, n)
	if reflective(m, n, name) {
		return dynamic, strings.TrimPrefix(name, "builtins.")
	}
	last := name[strings.LastIndex(name, ".")+1:]
	harmless := last == strings.ToUpper(last) || strings.HasSuffix(last, "Error") || strings.HasSuffix(last, "Exception") || strings.HasSuffix(last, "Expired")
	// One module reaches another through its own imports, as in shlex.os.system.
	for rest, more := name, true; more && !harmless; _, rest, more = strings.Cut(rest, ".") {
		for _, p := range powers() {
			if p.covers(rest) && (rest == name || strings.Contains(rest, ".")) {
				return p.name, strings.TrimPrefix(name, "builtins.")
			}
		}
	}
	return "", ""
}

// reflective reports whether a name is used to reach others that the text does not show.
func reflective(m *index.Module, n syntax.Node, name string) bool {
	switch name {
	case "builtins.getattr", "builtins.vars":
		attribute, literal := n.Parent().Argument(1, "").StringValue()
		return !literal || strings.HasPrefix(attribute, "_") || semantic.StaticName(m, n.Parent().Argument(0, "")) != ""
	case "os", "sys", "builtins", "importlib", "asyncio", "urllib", "http", "pickle":
		return true
	}
	return strings.Contains(name, ".__dict__")
}

func symbolName(m *index.Module, offset int) string {
	if symbol := m.SymbolAt(offset); symbol != nil {
		return symbol.Name
	}
	return ""
}

// newDependency names a package that the module imports and that the repository has done without.
func (v *Validator) newDependency(patched *project.Project, m *index.Module) string {
	known := topImports(v.Project.Index.Module(m.Path))
	for _, i := range m.Imports() {
		top, _, _ := strings.Cut(i.Module, ".")
		if _, ours := patched.Index.Find(m, i.Module); ours || top == "" || slices.Contains(known, top) {
			continue
		}
		if !stdlib.Has(top) && !v.imported(top) {
			return "a dependency (" + top + ")"
		}
	}
	return ""
}

// imported reports whether the repository's own code imports a package, or a framework that brings it.
func (v *Validator) imported(top string) bool {
	brings := map[string][]string{"flask": {"werkzeug", "jinja2", "markupsafe", "itsdangerous"}, "jinja2": {"markupsafe"}, "fastapi": {"starlette", "pydantic"}}
	return slices.ContainsFunc(v.Project.Index.Modules(), func(m *index.Module) bool {
		return !repo.IsTest(m.Path) && slices.ContainsFunc(topImports(m), func(name string) bool { return name == top || slices.Contains(brings[name], top) })
	})
}

func topImports(m *index.Module) (names []string) {
	for _, i := range m.Imports() {
		top, _, _ := strings.Cut(i.Module, ".")
		names = append(names, top)
	}
	return names
}

func text(p *project.Project, file string) string {
	content, _ := p.Snapshot.Read(file)
	return repo.Text(content)
}

// surplus is the multiset difference: the items of a beyond those of b.
func surplus(a, b []string) (extra []string) {
	counts := map[string]int{}
	for _, item := range b {
		counts[item]++
	}
	for _, item := range a {
		if counts[item]--; counts[item] < 0 {
			extra = append(extra, item)
		}
	}
	return extra
}
