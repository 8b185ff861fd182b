package codemod

import (
	"path"
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

const optionAdvice = " A value that starts with a hyphen is still an option to the program."

// separateArguments keeps untrusted text from being read by a shell. A plain
// command becomes a list of arguments; one that needs its shell gets shlex.quote.
// It is safe where each untrusted piece is one argument, or part of one, of a
// fixed program that does not run its arguments.
func separateArguments(x *fix) error {
	command := x.operand
	if list := x.value(command); list.Is(syntax.List, syntax.Tuple) {
		if command = shellScript(list); x.site.Argument(-1, "shell").Kind() == syntax.True && len(list.Children()) == 1 {
			command = list.First()
		} else if !command.OK() {
			return decline("the untrusted value decides which program runs, or with which options")
		}
	}
	t := x.readText(command, func(before, literal string) bool {
		return !scanShell(before).opaque && strings.ContainsAny(literal, " \t'\"")
	})
	line := scanShell(t.content)
	if err := checkShell(t, line); err != nil {
		return err
	}
	if command == x.operand && x.listArguments(t, line) {
		x.describe("Run the command without a shell", "The program now gets its arguments as a list, so no shell reads the value. "+
			"A missing program now raises FileNotFoundError."+optionAdvice)
		return nil
	}
	for _, i := range t.untrusted(0, len(t.cells)) {
		h := t.cells[i].hole
		open, quoted := line.quote[i]
		if quoted {
			unquote(t, i, open)
		} else if x.isShellQuoted(h.node) {
			continue
		}
		if !x.supports(x.file, 3) {
			return decline("shlex.quote is missing from a Python that this file must run on")
		}
		x.quoteWord(t, i, line)
	}
	x.describe("Quote shell arguments", "shlex.quote makes the value one word to a POSIX shell, whatever it holds."+optionAdvice)
	// Whoever else takes the command runs it too, but an argument may have other uses.
	return t.rewriteGuarding(func(r *root) bool { return r.variable.Text() != t.cells[0].root.variable.Text() }, isLogged)
}

// shellScript returns the script in a list such as ["sh", "-c", script].
func shellScript(list syntax.Node) syntax.Node {
	shell := false
	for item := range list.Each() {
		word, _ := item.StringValue()
		if shell && strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.HasSuffix(word, "c") {
			return item.Next()
		}
		shell = shell || naming.Among(path.Base(word), "sh bash dash zsh ksh")
	}
	return syntax.Node{}
}

func checkShell(t *text, line shellLine) error {
	if line.opaque {
		return decline("the command's quoting is too intricate to change safely")
	}
	for _, word := range line.words {
		for _, i := range t.untrusted(word.from, word.to) {
			value := t.cells[i].hole.node
			_, quoted := line.quote[i]
			assigns := strings.Contains(t.content[word.from:i], "=")
			switch program := word.program(); {
			case program == "" && !assigns:
				return decline("the untrusted value decides which program runs: choose it from a fixed table")
			case word.isCode():
				return decline("%s reads its arguments as code, so quoting them once is not enough", program)
			case naming.Among(strings.ToLower(program), windowsOnly) || strings.HasSuffix(program, ".exe"):
				return decline("this is a Windows command, and shlex.quote does not protect against cmd.exe")
			}
			if err := t.x.checkShellValue(value, word.program(), quoted); err != nil {
				return err
			}
		}
	}
	return nil
}

// unquote closes the quotes before the hole at an index and opens them again after it.
func unquote(t *text, i, open int) {
	quote := t.content[open : open+1]
	if open == i-1 {
		t.put(open, i, "")
	} else {
		t.cells[i].insert += quote
	}
	if t.content[i+1] == quote[0] {
		t.put(i+1, i+2, "")
	} else {
		t.cells[i+1].insert += quote
	}
}

// listArguments rewrites a plain command of subprocess as a list, and reports whether it could.
func (x *fix) listArguments(t *text, line shellLine) bool {
	shell, command := x.site.Argument(-1, "shell"), x.value(x.operand)
	if shell.Kind() != syntax.True || !strings.HasPrefix(x.callee(x.site), "subprocess.") || spreads(x.site) ||
		x.site.Argument(-1, "executable").OK() || x.site.Argument(-1, "env").OK() || !line.plain || len(line.words) == 0 ||
		x.needsShellAnswers(t, line) {
		return false
	}
	program := line.words[0].text(t.content)
	if naming.Among(program, shellBuiltins) || strings.ContainsAny(program, "=\x00") || strings.HasSuffix(program, ".sh") || x.file.commented(command.Span()) ||
		slices.ContainsFunc(t.cells, func(c *cell) bool { return c.root.node.Unparen() != command }) || body(command) != body(x.site) {
		return false
	}
	if variable := target(command); variable.OK() && (len(x.readers(variable)) != 1 || variable.Parent().Field(syntax.FieldType).OK()) {
		return false
	}
	var items []string
	for _, word := range line.words {
		var cells []*cell
		for _, i := range word.kept {
			_, quoted := line.quote[i]
			if h := t.cells[i].hole; h != nil && (h.format != "" || !quoted && x.trusted(h.node) && !x.isNumber(h.node)) {
				return false // the shell may be splitting it
			}
			cells = append(cells, t.cells[i])
		}
		if len(cells) == 0 {
			return false
		}
		items = append(items, t.expression(cells))
	}
	x.replace(command, "["+strings.Join(items, ", ")+"]")
	x.drop(shell)
	return true
}
