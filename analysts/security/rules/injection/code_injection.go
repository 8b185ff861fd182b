package injection

import (
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func codeInjection() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "code-injection", Title: "Code injection", CWE: []int{94, 95}, Severity: audit.Critical,
			Doc: "Request data is run as Python, by eval, exec or the like, is written to a .py file, or picks any of a module's " +
				"functions to call, so whoever sends it can do anything that the server can.",
			Advice: "Parse the data instead: ast.literal_eval or json.loads for values, a dictionary of functions for " +
				"choices.",
		},
		Watch:   rule.WatchCode,
		Aliases: "102 307 eval exec code",
		Reaches: "code that the server runs",
		Flow:    flow.Rule{Context: flow.Program, IfFilled: []string{rule.Stored}, Forms: []string{"file", "global", "if-frame", "member", "module"}, Kinds: []string{flow.Untrusted, rule.Typed}, Narrow: narrowCode},
		Doubt: func(_ *rule.Application, f *audit.Finding) string {
			return rule.When(naming.Among(f.Facts.Callee, "importlib.import_module builtins.__import__"), "Only modules that are installed can be imported, and loading them may be a feature.")
		},
		// A caller who names a module means it to be imported. One who passes a document or a message may not know that it names one.
		Meant: func(found flow.Flow, _ syntax.Node) bool {
			return found.Entry.Kind == flow.Public && !found.Keyed && naming.Among(found.Facts.Callee[strings.LastIndex(found.Facts.Callee, ".")+1:], importers)
		},
		Evident: func(found flow.Flow, site syntax.Node) bool {
			return isInterpolated(found, flow.Public, ownTool, "argument") && isQuoted(found.Text) || evaluatesData(found, site) || evaluatesFormula(found, site) || emptiesNamespace(found, site)
		},
	}
}

const importers = "import_module __import__ locate"

// narrowCode passes over a name whose start the program chose, that of a member unless
// its module can run anything, and that of a global which is not called.
func narrowCode(u flow.Use) *flow.Value {
	if u.Form == "module" && (u.Public && !naming.Among(u.Site.Name(), importers) || u.Kind == rule.Typed) { // as a plug-in is named
		return nil
	}
	if u.Form == "if-frame" && !naming.Among(naming.LastWord(naming.Label(u.Site.First().First())), "df dataframe frame") {
		return nil
	}
	if u.Kind == flow.Untraced && (u.Form != "" && u.Form != "if-frame" || !naming.Among(u.Site.Name(), "eval exec query evaluate sympify parse_expr") || runsOwnFile(u.Site)) {
		return nil
	}
	if (u.Form == "module" || u.Form == "member") && u.Operand.Lead() != "" ||
		u.Form == "member" && !naming.Among(u.Argument("0").Name(), "os subprocess builtins") {
		return nil
	}
	if u.Form == "global" && (u.Operand.Lead() != "" || !semantic.IsCalled(u.Site)) {
		return nil
	}
	return narrowWritten("", ".py")(u)
}

// runsOwnFile knows how a script reads its version from a module that it cannot import yet.
func runsOwnFile(call syntax.Node) bool {
	return !call.Enclosing(syntax.Function).OK() && rule.Calls(call, "read read_text")
}

// evaluatesData reports whether eval is used to read a value out of a text, by code that does not say that it runs code.
// ast.literal_eval, json.loads or getattr then does the same job.
func evaluatesData(found flow.Flow, site syntax.Node) bool {
	return evaluatesWithout(found, site, programWords+" "+formulaWords) && (len(site.Arguments()) == 1 || site.Argument(1, "").Name() == "globals") &&
		found.Kind != rule.Typed && (found.Kind != flow.Untraced || strings.Count(found.Text, flow.TaintedHole) == 1)
}

// evaluatesFormula reports whether a package works out its caller's formula or condition with eval, and looks at none of its syntax.
// Those who write such texts are offered arithmetic, and get all of Python.
func evaluatesFormula(found flow.Flow, site syntax.Node) bool {
	return (found.Entry.Kind == flow.Public || found.Entry.Kind == ownTool) && evaluatesWithout(found, site, programWords) && !checksSyntax(site)
}

// The words by which code says that it runs programs, or works out formulas.
const (
	programWords = "exec execute executor interpreter repl console shell debug debugger code python script compile compiler generate visit visitor lambda"
	formulaWords = "eval evaluate evaluator expr expression formula calc calculate"
)

// evaluatesWithout reports whether a function uses what eval gives, and the names around the call hold none of some words.
func evaluatesWithout(found flow.Flow, site syntax.Node, words string) bool {
	function := site.Enclosing(syntax.Function)
	names := function.Name() + " " + function.Enclosing(syntax.Class).Name() + " " + naming.Label(site.Argument(0, ""))
	return found.Facts.Callee == "builtins.eval" && site.Name() == "eval" && function.OK() && site.Parent().Kind() != syntax.ExpressionStatement &&
		!naming.SpeaksOf(names+" "+found.Text, words) && !rule.Calls(site, "compile input raw_input")
}

// emptiesNamespace reports whether eval is given no globals or no built-ins. That is meant as a sandbox, and any object's attributes lead out of it.
func emptiesNamespace(found flow.Flow, site syntax.Node) bool {
	globals := site.Argument(1, "globals")
	if found.Facts.Callee != "builtins.eval" || found.Kind == rule.Typed || !globals.OK() || checksSyntax(site) {
		return false
	}
	if globals.Kind() == syntax.Dict {
		return !globals.First().OK() || rule.Uses(globals, "__builtins__")
	}
	for assignment := range site.Tree().Root().Find(syntax.Assignment) {
		target := assignment.First()
		if target.Kind() == syntax.Subscript {
			target = target.First()
		}
		if target.Name() != "" && target.Name() == globals.Name() && hidesBuiltins(assignment) {
			return true
		}
	}
	return naming.SpeaksOf(globals.Name(), "safe restricted")
}

// hidesBuiltins reports whether an assignment names the built-ins as a key, and does not pass on the real ones.
func hidesBuiltins(assignment syntax.Node) bool {
	for id := range assignment.Find(syntax.Identifier) {
		if naming.Among(id.Text(), "__builtins__ builtins") {
			return false
		}
	}
	return rule.HasText(assignment, "__builtins__")
}

// checksSyntax reports whether a module goes through a parsed tree, as it must to allow only some expressions.
func checksSyntax(site syntax.Node) bool {
	module := site.Tree().Root()
	return rule.Uses(module, "NodeVisitor NodeTransformer co_names compile_restricted compile_restricted_eval") || rule.Uses(module, "ast") && rule.Calls(module, "walk")
}

// narrowWritten keeps what is written to a file only if the file's path has this folder and ending.
func narrowWritten(folder, ending string) func(flow.Use) *flow.Value {
	return func(u flow.Use) *flow.Value {
		if path := u.Receiver.Setting("0"); u.Form == "file" && (path == nil || !strings.HasSuffix(path.Text(), ending) || !strings.Contains(path.Text(), folder)) {
			return nil
		}
		return u.Operand
	}
}
