package fix

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
)

// Origin is what goes into a value: through variables, from callers and out of helpers.
// A fix that escapes or binds the value is right only if the program has not made it something else first.
type Origin struct {
	// Literals has the text that the program itself puts in: defaults, separators and replacements.
	Literals []string
	// Steps has the calls that may change the value in a way that we do not know.
	Steps []syntax.Node
	// Fields has the attributes, items and calls that the value is read from.
	Fields []syntax.Node
	// Open reports that some of it comes from a request, or from a caller that we cannot see.
	Open bool
}

// Adds reports whether the program puts one of some characters into the value.
func (o Origin) Adds(characters string) bool {
	return slices.ContainsFunc(o.Literals, func(text string) bool { return strings.ContainsAny(text, characters) })
}

// Unknown names a step that the value passes, or is empty.
func (o Origin) Unknown() string {
	if len(o.Steps) == 0 {
		return ""
	}
	return cmp.Or(o.Steps[0].Name(), "code that the codemod cannot follow")
}

// maxOrigin bounds the expressions that one origin is made of.
const maxOrigin = 256

// OriginOf follows a value back.
func (x *Context) OriginOf(n syntax.Node) Origin {
	t := tracer{Context: x, seen: map[syntax.Node]bool{}}
	t.visit(n)
	return t.Origin
}

type tracer struct {
	*Context
	Origin
	seen map[syntax.Node]bool
}

func (t *tracer) visit(nodes ...syntax.Node) {
	for _, n := range nodes {
		if n = n.Unparen(); !n.OK() || t.seen[n] {
			continue
		}
		if t.seen[n] = true; len(t.seen) > maxOrigin {
			t.Steps, t.Open = append(t.Steps, syntax.Node{}), true
			return
		}
		t.Open = t.Open || t.isSource(n)
		t.expression(n)
	}
}

func (t *tracer) isSource(n syntax.Node) bool {
	return n.Name() == "request" && n.Kind() != syntax.Call || slices.ContainsFunc(t.Finding.Facts.Sources, func(s audit.Source) bool {
		return s.Span == n.Span() && s.File == t.FileOf(n).Path
	})
}

func (t *tracer) expression(n syntax.Node) {
	switch n.Kind() {
	case syntax.String, syntax.ConcatenatedString:
		t.literals(n)
	case syntax.Identifier:
		t.variable(n)
	case syntax.Attribute:
		t.attribute(n)
	case syntax.Subscript:
		t.Fields = append(t.Fields, n)
		t.visit(n.First())
	case syntax.Call:
		t.call(n)
	case syntax.Conditional:
		t.visit(n.First(), n.First().Next().Next())
	case syntax.Pair, syntax.KeywordArgument:
		t.visit(n.Field(syntax.FieldValue))
	case syntax.Generator, syntax.ListComprehension, syntax.SetComprehension, syntax.DictComprehension:
		t.visit(n.First())
	case syntax.Binary:
		if t.visit(n.Children()...); n.Operator() == "/" {
			t.Literals = append(t.Literals, "/")
		}
	case syntax.Comparison, syntax.Not:
	default:
		t.visit(n.Children()...)
	}
}

func (t *tracer) literals(n syntax.Node) {
	if text, plain := n.StringValue(); plain {
		t.Literals = append(t.Literals, text)
		return
	}
	for _, literal := range n.Literals() {
		for _, part := range literal.Parts {
			if t.visit(part.Expression); part.Conversion == "!r" || part.Conversion == "!a" {
				t.Literals = append(t.Literals, "'")
			} else if part.Text != "" {
				t.Literals = append(t.Literals, part.Text)
			}
		}
	}
}

func (t *tracer) variable(use syntax.Node) {
	bindings := t.Reaching(use)
	if len(bindings) == 0 {
		bindings = t.FileOf(use).Bindings(use)
	}
	for _, b := range bindings {
		switch {
		case b.Value.OK():
			t.visit(b.Value)
			t.additions(b)
		case b.Kind == index.Parameter:
			t.parameter(b.Name)
		case b.Kind == index.Imported:
			t.visit(t.Follow(use))
		case b.Kind == index.Unpacked:
			whole := b.Name.Enclosing(syntax.For, syntax.ForIn, syntax.Assignment, syntax.WithItem, syntax.Except, syntax.Case)
			if t.visit(whole.Field(syntax.FieldRight)); whole.Kind() == syntax.WithItem {
				t.visit(whole.First().First())
			}
		}
	}
}

// additions visits what is put into a list or a dictionary after it is made.
func (t *tracer) additions(b index.Binding) {
	if !b.Value.Is(syntax.List, syntax.Dict, syntax.Set) {
		return
	}
	for _, use := range t.Readers(b.Name) {
		switch part := use.Parent(); {
		case part.Kind() == syntax.Subscript && part.Role() == syntax.FieldLeft:
			t.visit(part.Parent().Field(syntax.FieldRight))
		case part.Role() == syntax.FieldFunction && naming.Among(part.Name(), "append extend insert add update setdefault"):
			t.visit(part.Parent().Field(syntax.FieldArguments))
		}
	}
}

func (t *tracer) parameter(name syntax.Node) {
	function := t.FileOf(name).ScopeOf(name).Symbol
	if function == nil || function.IsClass() {
		t.Open = true
		return
	}
	for i, p := range function.Node.Parameters() {
		if p.Name != name || i == 0 && function.IsMethod() && naming.Among(name.Text(), "self cls") {
			continue
		}
		t.visit(p.Default)
		calls := t.Calls(function)
		t.Open = t.Open || len(calls) == 0 || p.Stars > 0 || t.isSource(name)
		for _, call := range calls[:min(len(calls), maxOrigin)] {
			t.Open = t.Open || rewrite.Spreads(call)
			t.visit(rewrite.Passed(call, function, p))
		}
	}
}

func (t *tracer) attribute(n syntax.Node) {
	if value := t.Follow(n); value != n {
		t.visit(value)
		return
	}
	t.Fields = append(t.Fields, n)
	if n.First().Text() != "self" {
		t.owner(n.First())
		return
	}
	type key struct{ syntax.Node }
	class := n.Enclosing(syntax.Class)
	t.visit(rewrite.Once(t.Workspace, key{class}, func() map[string][]syntax.Node {
		assigned := map[string][]syntax.Node{}
		for a := range class.Find(syntax.Assignment, syntax.AugmentedAssignment) {
			assigned[a.First().Dotted()] = append(assigned[a.First().Dotted()], a.Field(syntax.FieldRight))
		}
		return assigned
	})[n.Dotted()]...)
}

// owner looks at an object that a value is taken from. How the object was made does not go into the value.
func (t *tracer) owner(objects ...syntax.Node) {
	kept := t.Origin
	t.visit(objects...)
	kept.Open = t.Open
	t.Origin = kept
}

const (
	// lookups give a part of their receiver, or their second argument.
	lookups = "get getlist getall getone getfirst getvalue get_param pop setdefault get_argument get_arguments get_query_argument get_body_argument get_cookie"
	// tidiers give their receiver's text, or a part of it.
	tidiers = "strip lstrip rstrip lower upper title capitalize casefold decode split rsplit splitlines partition rpartition " +
		"removeprefix removesuffix values items keys copy to_dict dict group resolve absolute"
	// readers give data that their receiver and arguments do not go into.
	readers = "input json get_json form post FieldStorage fetchone fetchall fetchmany execute first all scalar hexdigest uuid4 token_hex " +
		"check_output getoutput communicate getcwd mkdtemp gettempdir"
	// conversions give their arguments' text, or a part of it.
	conversions = "builtins.str builtins.list builtins.tuple builtins.set builtins.dict builtins.sorted builtins.reversed builtins.enumerate builtins.zip " +
		"json.loads base64.b64decode base64.urlsafe_b64decode urllib.parse.unquote urllib.parse.unquote_plus urllib.parse.parse_qs urllib.parse.urlparse " +
		"os.getenv os.fspath pathlib.Path werkzeug.utils.secure_filename fastapi.Query fastapi.Form fastapi.Body fastapi.Header fastapi.Cookie fastapi.Path"
)

func (t *tracer) call(call syntax.Node) {
	name, callee, arguments := call.Name(), t.Callee(call), call.Field(syntax.FieldArguments)
	var receiver syntax.Node
	if call.First().Kind() == syntax.Attribute {
		receiver = call.First().First()
	}
	if naming.Among(callee, "os.path.join os.path.abspath os.path.realpath") || naming.Among(name, "joinpath resolve absolute") {
		t.Literals = append(t.Literals, "/")
	}
	switch helper := t.Helper(call); {
	case helper != nil:
		for r := range helper.Node.Find(syntax.Return, syntax.Yield) {
			t.visit(r.First())
		}
	case naming.Among(callee, "builtins.int builtins.float builtins.len builtins.bool"):
	case naming.Among(callee, conversions) || strings.HasPrefix(callee, "os.path."):
		t.visit(arguments)
	case callee == "builtins.map" && call.Argument(0, "").Text() == "str":
		t.visit(call.Argument(1, ""))
	case naming.Among(name, lookups):
		t.Fields = append(t.Fields, call)
		t.visit(receiver, call.Argument(1, "default"))
	case naming.Among(name, tidiers) && receiver.OK():
		t.visit(receiver)
	case name == "replace":
		t.visit(receiver, call.Argument(1, ""))
	case callee == "re.sub":
		t.visit(call.Argument(1, "repl"), call.Argument(2, "string"))
	case naming.Among(name, "join format joinpath"):
		t.visit(receiver, arguments)
	case naming.Among(name, readers) || t.isSource(call) || receiver.Name() == "request" && name != "read":
		t.Fields, t.Open = append(t.Fields, call), t.Open || name == "input"
		t.owner(receiver)
	default:
		t.Steps = append(t.Steps, call)
		t.visit(receiver, arguments)
	}
}
