package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// checkShellValue declines a value that the shell is meant to split, expand or unescape.
func (x *fix) checkShellValue(value syntax.Node, program string, quoted bool) error {
	label := naming.Label(value)
	switch {
	case !quoted && (x.isShellQuoted(value) || x.spacedWords(value).OK()):
	case x.isShellQuoted(value) || x.isEscapedForShell(value):
		return decline("%s is already quoted or escaped for the shell, and would be so twice", label)
	case quoted:
	case x.adds(value, "*?~$"):
		return decline("the program puts wildcards or variables into %s, which quoting would keep the shell from expanding", label)
	case holdsWords(label) || x.adds(value, " ") || x.value(value).Name() == "join" && x.value(value).First().First().Kind() == syntax.String:
		return decline("%s seems to hold several arguments, which quoting would make one", label)
	case naming.SpeaksOf(label, "pattern patterns glob wildcard mask") && !naming.Among(program, "grep egrep fgrep zgrep rg ag pgrep find locate git echo printf"):
		return decline("%s seems to hold wildcards for the shell to expand: use the glob module", label)
	}
	return nil
}

func holdsWords(name string) bool {
	return naming.Among(naming.LastWord(name), "args arguments argv options opts flags params parameters cmd command cmdline files packages paths hosts")
}

func (x *fix) isShellQuoted(n syntax.Node) bool {
	return x.always(n, 0, func(n syntax.Node, _ int) bool {
		return naming.Among(x.callee(n), "shlex.quote shlex.join pipes.quote")
	})
}

// isEscapedForShell reports whether the program adds quotes or backslashes that it expects the shell to remove.
func (x *fix) isEscapedForShell(n syntax.Node) bool {
	return slices.ContainsFunc(x.makers(n), func(call syntax.Node) bool {
		replacement, _ := call.Argument(1, "repl").StringValue()
		return call.Kind() == syntax.Call && (naming.Among(x.callee(call), "builtins.repr json.dumps subprocess.list2cmdline") ||
			naming.Among(call.Name(), "replace sub") && strings.Contains(replacement, `\`))
	})
}

// spacedWords returns the `" ".join(words)` that gives a value, if each of the words is one argument.
func (x *fix) spacedWords(value syntax.Node) syntax.Node {
	join := x.value(value)
	separator, _ := join.First().First().StringValue()
	words := join.Argument(0, "")
	if join.Kind() != syntax.Call || join.Name() != "join" || separator != " " || !naming.Among(x.value(words).Name(), "split getlist") ||
		target(join).OK() && len(x.readers(target(join))) != 1 || x.isEscapedForShell(words) {
		return syntax.Node{}
	}
	return join
}

// mayBeLeftOut reports whether a hole is a whole word that is empty by default, of a command that also runs without it.
func (x *fix) mayBeLeftOut(t *text, i int, line shellLine) bool {
	n := t.cells[i].hole.node
	_, parameter := x.parameter(n)
	fallbacks := []syntax.Node{parameter.Default, x.value(n).Argument(1, "default"), x.value(n).Field(syntax.FieldRight)}
	for _, b := range x.reaching(n) {
		fallbacks = append(fallbacks, b.Value)
	}
	empty := slices.ContainsFunc(fallbacks, func(fallback syntax.Node) bool {
		text, ok := fallback.StringValue()
		return ok && text == ""
	})
	at := slices.IndexFunc(line.words, func(w shellWord) bool { return w.from == i && w.to == i+1 })
	if !empty || !isPure(n) || at < 0 {
		return false
	}
	word := line.words[at]
	followed := at+1 < len(line.words) && strings.TrimSpace(t.content[word.to:line.words[at+1].from]) == ""
	return followed || word.followsOperand() || naming.Among(word.program(), "ls du df find tree git ps date cal who last uname make pytest")
}

// quoteWord makes the hole at an index reach the program as it is.
func (x *fix) quoteWord(t *text, i int, line shellLine) {
	h := t.cells[i].hole
	quote := x.use(h.node, "shlex", "quote")
	_, quoted := line.quote[i]
	switch join := x.spacedWords(h.node); {
	case !quoted && join.OK():
		words := join.Argument(0, "")
		if each := "map(" + quote + ", " + words.Text() + ")"; join == h.node.Unparen() {
			h.text = splice(join, []change{{words.Span(), each}})
		} else {
			x.replace(words, each)
		}
	case x.mayBeLeftOut(t, i, line):
		t.wrap(i, quote)
		if h.text = h.node.Text() + " and " + h.text; h.node.Parent().Kind() != syntax.Interpolation {
			h.text = "(" + h.text + ")"
		}
	default:
		t.wrap(i, quote)
	}
}

// needsShellAnswers reports whether a plain command would still act differently without its shell.
func (x *fix) needsShellAnswers(t *text, line shellLine) bool {
	if line.words[0].text(t.content) == "echo" && (strings.Contains(t.content, `\`) || strings.Contains(t.content, " -e")) {
		return true // the shell's own echo and the program differ here
	}
	for _, i := range t.untrusted(0, len(t.cells)) {
		if n := t.cells[i].hole.node; x.isShellQuoted(n) || x.spacedWords(n).OK() || x.mayBeLeftOut(t, i, line) {
			return true
		}
	}
	return x.handlesExitStatus()
}

// handlesExitStatus reports whether the code is ready for the status by which a
// shell reports a missing program, and not for the OSError that would replace it.
func (x *fix) handlesExitStatus() bool {
	function := body(x.site)
	for handler := range function.Find(syntax.Except) {
		if caught := handler.First(); handler.Parent().First().Contains(x.site) &&
			(caught.Kind() == syntax.Block || naming.SpeaksOf(strings.ToLower(caught.Text()), "exception oserror filenotfounderror")) {
			return false
		}
	}
	return x.site.Name() == "call" && x.site.Parent().Kind() != syntax.ExpressionStatement ||
		strings.Contains(function.Text(), ".returncode") || strings.Contains(function.Text(), "CalledProcessError")
}
