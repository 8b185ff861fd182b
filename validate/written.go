package validate

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/stdlib"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// A test that a model wrote is held to a list of what it may import, and may not name what leads from there to a
// process, the network or the environment. That refuses the plain cases with a clear reason. The others meet the sandbox.
const (
	testImports = `pytest unittest json re io datetime decimal uuid base64 hashlib hmac time string itertools contextlib types.SimpleNamespace
		urllib.parse html sqlite3 random flask werkzeug fastapi starlette rest_framework django`
	barredInTests = `os sys posix subprocess socket builtins importlib shutil pathlib pickle marshal ctypes requests httpx urllib3
		environ environb getenv expandvars load_dotenv open read_text read_bytes locals vars dir
		importorskip pytester testdir pytestconfig getter get_callable FileIO get_original temp_original wraps load_extension
		from_string render_template_string jinja_env call_command import_string import_module execute_from_command_line`
)

// encodingComment could make Python read other code than we do.
var encodingComment = regexp.MustCompile(`#.*coding[:=]`)

// maxTestLines keeps a test short enough for its reviewer to read.
const maxTestLines = 150

// unsafeTest says what a model's test does that it may not, or gives "".
func (v *Validator) unsafeTest(ctx context.Context, file, text string) string {
	x, err := index.Build(ctx, repo.FromFiles(map[string]string{file: text}), []string{file}, "")
	m := x.Module(file)
	switch {
	case err != nil || m == nil || m.Err() != nil:
		return "is not Python that can be checked"
	case strings.Count(text, "\n") > maxTestLines:
		return fmt.Sprintf("is longer than %d lines", maxTestLines)
	case strings.ContainsFunc(text, func(r rune) bool { return r > '~' }):
		return "is not plain ASCII" // Python reads some other letters as these
	case encodingComment.MatchString(text):
		return "declares an encoding"
	}
	loads := v.scriptLoads(m)
	isLoad := func(n syntax.Node) bool {
		return slices.ContainsFunc(loads, func(load syntax.Node) bool { return load.Contains(n) })
	}
	for _, i := range m.Imports() {
		if !v.mayImport(i) && !isLoad(i.Node) {
			return "imports " + i.Target()
		}
	}
	for n := range m.Root().Find(syntax.Identifier, syntax.Attribute, syntax.String, syntax.Exec) {
		if what := unsafeInTest(m, n); what != "" && !isLoad(n) {
			return "uses " + what
		}
	}
	return ""
}

// scriptName is a module's name that no import statement can spell, and so no library's.
var scriptName = regexp.MustCompile(`^[\w.]*\w-[\w.-]*$`)

// scriptLoads gives the only uses of importlib that a test may make: its plain import, and
// importlib.import_module("set-up") for a script of the repository's with a hyphen in its name.
func (v *Validator) scriptLoads(m *index.Module) (loads []syntax.Node) {
	for call := range m.Root().Find(syntax.Call) {
		if function := call.Field(syntax.FieldFunction); function.Dotted() == "importlib.import_module" && call.ArgumentCount() == 1 {
			if name, ok := call.Argument(0, "name").StringValue(); ok && scriptName.MatchString(name) && v.isOurs(name) {
				loads = append(loads, function)
			}
		}
	}
	for _, i := range m.Imports() {
		if i.Statement.Text() == "import importlib" {
			loads = append(loads, i.Statement)
		}
	}
	return loads
}

// isOurs reports whether a dotted name is that of a module of the repository.
func (v *Validator) isOurs(name string) bool {
	modules := v.Project.Index.Modules()
	if len(modules) == 0 {
		return false
	}
	_, ours := v.Project.Index.Find(modules[0], name)
	return ours
}

func (v *Validator) mayImport(i *index.Import) bool {
	name := strings.Trim(i.Module+"."+i.Name, ".")
	if i.Name == "*" || strings.HasPrefix(i.Module, ".") {
		return false
	}
	if v.isOurs(i.Module) {
		return true
	}
	top, _, _ := strings.Cut(name, ".")
	isLibrary := !stdlib.Has(top) && v.imported(top) && !slices.Contains(strings.Fields(barredInTests), top)
	return (isLibrary || power{names: testImports}.covers(name)) && !slices.ContainsFunc(powers(), func(p power) bool { return p.covers(name) })
}

func unsafeInTest(m *index.Module, n syntax.Node) string {
	if n.Is(syntax.String) {
		if value, _ := n.StringValue(); strings.Contains(value, "environ") || strings.Contains(value, "__") || strings.Contains(value, "/proc") {
			return "a text that names the environment or Python's internals"
		}
		return ""
	}
	name := n.Name()
	if slices.Contains(strings.Fields(barredInTests), name) && n.Parent().Role() != syntax.FieldModuleName ||
		n.Is(syntax.Attribute) && (strings.HasPrefix(name, "_") || name == "dict" || strings.HasSuffix(name, "_frame") || strings.HasPrefix(name, "f_")) {
		return name
	}
	if n.Dotted() == "pytest.main" || n.Dotted() == "unittest.main" {
		return n.Dotted()
	}
	if kind, used := powerOf(m, n); kind != "" {
		return kind + " (" + used + ")"
	}
	return ""
}
