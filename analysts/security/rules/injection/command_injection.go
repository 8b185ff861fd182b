package injection

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
	"sentinel/internal/shell"
)

func commandInjection() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "command-injection", Title: "Command injection", CWE: []int{78}, Severity: audit.Critical,
			Doc: "Request data becomes part of a shell command, or names the program to run, so whoever sends it can run " +
				"commands on the server. So does a value that is quoted for the shell, and then run by awk, an interpreter or another shell. " +
				"An argument in a list that no program runs is not reported. " +
				"A function that puts its parameter into a shell line is reported too, unless every call in the repository passes a constant.",
			Advice: "Pass the program and its arguments as a list, without a shell. Where a shell is needed, quote each value" +
				" with shlex.quote.",
		},
		Watch:   rule.WatchShell,
		Aliases: "601 602 603 604 605 606 607 609 command subprocess shell system spawn",
		Reaches: "a command that the server runs",
		Flow:    flow.Rule{IfFilled: []string{rule.Stored}, Forms: []string{"after-program", "argv", "if-line", "if-shell", "line-or-argv", "program", "stdin", "windows", "words"}, Kinds: []string{flow.Untrusted, rule.Typed, flow.Unseen}, Narrow: narrowCommand, Suspect: mentionsShell, AtBuilder: true},
		Doubt: func(app *rule.Application, f *audit.Finding) string {
			return app.Unrouted(f, flow.Public+" "+flow.Unseen)
		},
		Evident: func(found flow.Flow, site syntax.Node) bool {
			return (isDataInLine(found) || isDataInScript(found, site) || isInterpolated(found, flow.Unseen) && isQuoted(found.Text)) &&
				site.Argument(-1, "shell").Kind() != syntax.False &&
				!naming.Among(found.Facts.Library, "invoke fabric") // which run a developer's own tasks
		},
	}
}

// isDataInLine reports whether a caller's argument is one part of a shell line, and is not called a command or its options.
func isDataInLine(found flow.Flow) bool {
	const commands = "cmd cmds command commands cmdline args kwargs arguments argv script line options opts flags executable exe bin binary program compiler editor pager"
	return (found.Entry.Kind == flow.Public || found.Entry.Kind == ownTool) && isPlainData(found) && strings.Trim(found.Text, flow.TaintedHole+" ") != "" &&
		!naming.SpeaksOf(cmp.Or(found.Member(), found.Source), commands)
}

// isDataInScript reports whether a caller's argument is written between quotes in the script that a list of words gives an interpreter.
func isDataInScript(found flow.Flow, site syntax.Node) bool {
	for word := range site.Argument(0, "args").Each() {
		lead, _, isHeld := strings.Cut(word.Text(), "{"+found.Source+"}")
		if isHeld && word.Kind() == syntax.String && found.Entry.Kind == flow.Public {
			return isQuoted(lead[strings.IndexAny(lead, `'"`)+1:] + flow.TaintedHole)
		}
	}
	return false
}

func narrowCommand(u flow.Use) *flow.Value {
	if u.Kind == flow.Unseen && (!strings.Contains(u.Operand.Lead(), " ") || u.Site.Enclosing(syntax.Function).Decorators() != nil) {
		return nil
	}
	if u.Form == "stdin" {
		return ifRun(u)
	}
	isLine := !u.Operand.IsSequence() && (u.Form == "line-or-argv" || usesShell(u))
	if u.Form == "if-line" {
		isLine = strings.Contains(u.Operand.Lead(), " ")
	}
	if u.Form == "windows" {
		return ifJoinedByWindows(u)
	}
	if strings.HasPrefix(u.Form, "if-") && !isLine || u.Kind == flow.Untraced && !isUnquotedLine(u, isLine) {
		return nil
	}
	if u.Form == "program" && (u.Public || u.Kind == rule.Typed) { // as an editor or an interpreter is named
		return nil
	}
	if u.Form == "" || u.Form == "program" || isLine && u.Form != "words" {
		return inLine(u, u.Operand)
	}
	words, mayNameProgram := wordsOf(u), u.Public || u.Kind == rule.Typed
	if len(words) == 0 {
		if mayNameProgram || u.Operand.IsSequence() || strings.Contains(u.Operand.Lead(), " ") {
			return nil
		}
		return u.Operand
	}
	script := scriptOf(words)
	switch {
	case script == len(words) && u.Form != "words": // it is among the words that are not known one by one
		return u.Operand
	case script > 0 && script < len(words) && words[script].Tainted():
		if naming.Among(programOf(words[script-2]), "sh bash zsh dash ksh") {
			return ifOperand(u, inLine(u, words[script]))
		}
		return ifOperand(u, words[script])
	case mayNameProgram:
		return nil
	}
	if code := codeAmong(words); code != nil {
		return ifOperand(u, code)
	}
	return ifOperand(u, words[0])
}

// ifRun keeps the input of a shell or an interpreter that is given no script, and so runs that input.
func ifRun(u flow.Use) *flow.Value {
	command := u.Argument("0", "args")
	if command == nil || u.Kind == flow.Untraced {
		return nil
	}
	if words := command.Items(); len(words) == 1 {
		command = words[0]
	}
	if !naming.Among(programOf(command), interpreters) {
		return nil
	}
	return u.Operand
}

// ifJoinedByWindows keeps the later words of a list that is given to a shell. Windows makes one line of them, and quotes no "&".
func ifJoinedByWindows(u flow.Use) *flow.Value {
	words := u.Operand.Items()
	if i := slices.IndexFunc(words, (*flow.Value).Tainted); i > 0 && u.Kind == flow.Untrusted && usesShell(u) {
		return words[i]
	}
	return nil
}

const interpreters = "sh bash zsh dash ksh powershell pwsh python python3 node perl ruby php"

// inLine gives a shell line's dangerous taint. Quoting makes a value one word, which
// does not help inside other quotes, or where the word is itself a program or its text.
func inLine(u flow.Use, value *flow.Value) *flow.Value {
	region := rule.Region(u.Site)
	if quoted := value.Unescaped(); quoted.Tainted() && rule.Uses(region, "quote") && !rule.Uses(region, "urllib parse") && !quotesTwice(region) {
		text := value.Text()
		line := shell.Scan(strings.ReplaceAll(text, flow.TaintedHole, flow.Hole))
		for _, word := range line.Words {
			for _, at := range word.Kept {
				if _, inQuotes := line.Quote[at]; text[at:at+1] == flow.TaintedHole && !line.Opaque && (inQuotes || word.Use().Role == shell.Code) {
					return quoted
				}
			}
		}
	}
	return value
}

// quotesTwice reports whether code quotes a text that it built from a quoted value, as a command for a second shell needs.
func quotesTwice(code syntax.Node) bool {
	quoted := map[string]bool{}
	for call := range code.Find(syntax.Call) {
		if !naming.Among(call.Name(), "quote join") || call.Name() == "join" && call.First().Dotted() != "shlex.join" {
			continue
		}
		for id := range call.Field(syntax.FieldArguments).Find(syntax.Identifier) {
			if quoted[id.Text()] || naming.Among(id.Text(), "quote shlex") {
				return true
			}
		}
		quoted[call.Enclosing(syntax.Assignment, syntax.AugmentedAssignment).First().Text()] = true
	}
	return false
}

// codeAmong returns an untrusted word of an argument list that its program runs, as awk does its first operand.
func codeAmong(words []*flow.Value) *flow.Value {
	var texts []string
	for _, word := range words {
		texts = append(texts, strings.ReplaceAll(word.Text(), flow.TaintedHole, flow.Hole))
	}
	for i, word := range shell.Arguments(texts).Words {
		if words[i].Tainted() && word.Use().Role == shell.Code &&
			(word.Use().Operand < 0 || naming.Among(word.Use().By, "awk gawk mawk sed cmd powershell pwsh") || strings.Contains(words[i].Lead(), " ")) {
			return words[i]
		}
	}
	return nil
}

// isUnquotedLine reports whether a shell is given a line by a function that quotes nothing.
// In a library, whose callers are not all seen, that may be a line of which nothing is known.
func isUnquotedLine(u flow.Use, usesShell bool) bool {
	words := u.Operand.Items()
	isScript := u.Form == "argv" && len(words) > 2 && scriptOf(words) == 2 && words[1].Constant() != nil && words[0].Constant() != nil && strings.Contains(words[2].Lead(), " ")
	return (usesShell || isScript || u.Form == "" && (u.InLibrary || strings.Contains(u.Operand.Text(), " "))) && !rule.Uses(rule.Region(u.Site), "quote shlex shlex_quote")
}

// wordsOf lists the leading words of a command: a list's entries, or where the model gives them one by one, the call's arguments.
func wordsOf(u flow.Use) (words []*flow.Value) {
	const maxWords = 32
	if program := u.Argument("0", "command"); u.Form == "after-program" && program != nil {
		return append([]*flow.Value{program}, u.Operand.Items()...)
	}
	if u.Form != "words" && u.Form != "arguments" {
		return u.Operand.Items()
	}
	for i := range maxWords {
		if word := u.Argument(strconv.Itoa(i)); word != nil {
			words = append(words, word)
		}
	}
	return words
}

// ifOperand keeps a word, unless it is an argument of its own and another is being judged.
func ifOperand(u flow.Use, word *flow.Value) *flow.Value {
	if !naming.Among(u.Form, "after-program argv line-or-argv") && word.Text() != u.Operand.Text() {
		return nil
	}
	return word
}

func programOf(word *flow.Value) string { return strings.TrimSuffix(path.Base(word.Text()), ".exe") }

func mentionsShell(source string) bool {
	return strings.Contains(source, "shell=True") || strings.Contains(source, "os.system(") || strings.Contains(source, "os.popen(")
}

func usesShell(u flow.Use) bool {
	shell := u.Argument("shell")
	if shell == nil {
		return false
	}
	truth, known := shell.Truth()
	return truth || !known && u.Site.Argument(-1, "shell").OK()
}

// scriptOf returns the place of the word that a shell or an interpreter would run, or 0. Words after that are only its data.
func scriptOf(words []*flow.Value) int {
	for i, flag := range words[1:] {
		program, option := programOf(words[i]), flag.Text()
		shell := naming.Among(program, "sh bash zsh dash ksh cmd powershell pwsh su python python3") || program == flow.Hole && i == 0
		if shell && (naming.Among(option, "-c -lc -ec /c /C /k -Command") || option == flow.Hole) ||
			naming.Among(program, "node perl ruby osascript Rscript") && option == "-e" || program == "php" && option == "-r" {
			return i + 2
		}
	}
	return 0
}
