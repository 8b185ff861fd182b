package codemod

import (
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
	"sentinel/internal/shell"
)

// commandFix keeps untrusted text from being read by a shell. A plain command becomes
// a list of arguments; one that needs its shell gets shlex.quote. That is right where each
// untrusted piece is data to a known program, whose output no other program runs.
func commandFix() fix.Codemod {
	return fix.Codemod{Rule: "command-injection", Run: separateArguments, Suggest: passThroughEnvironment}
}

// command is a command line as the program builds it.
type command struct {
	*fix.Context
	text *rewrite.Text
	line *shell.Line
	// ends has the words that "--" goes before.
	ends map[*shell.Word]bool
	note string // on options
	// steps say what a value still decides, though no shell reads it.
	steps []string
}

func separateArguments(x *fix.Context) error {
	source := x.Operand
	if list := x.Value(source); list.Is(syntax.List, syntax.Tuple) {
		if source = shellScript(x, list); !source.OK() {
			return fix.Decline("the untrusted value decides which program runs, or is code that a program runs")
		}
	}
	c := &command{Context: x, ends: map[*shell.Word]bool{}, text: x.ReadText(source, func(before, literal string) bool {
		return !shell.Scan(before).Opaque && (strings.ContainsAny(literal, " \t'\"") || before == "")
	})}
	if c.line = shell.Scan(c.text.Content); c.line.Opaque {
		return fix.Decline("the command's quoting is too intricate to change safely")
	}
	for _, word := range c.line.Words {
		if word.Text == string(shell.Hole) && x.Resolve(c.text.Cells[word.Kept[0]].Hole.Node) == "sys.executable" {
			word.Text = "python"
		}
		if err := c.check(word); err != nil {
			return err
		}
	}
	if source == x.Operand && c.listArguments() {
		x.Describe("Run the command without a shell", "The program now gets its arguments as a list, so no shell reads the value. "+
			"A missing program now raises FileNotFoundError."+c.note, c.steps...)
		return nil
	}
	if !x.Supports(x.File, 3) {
		return fix.Decline("shlex.quote is missing from a Python that this file must run on")
	}
	for word := range c.ends {
		c.text.Cells[word.From].Insert = "-- "
	}
	for _, i := range x.Untrusted(c.text, 0, len(c.text.Cells)) {
		c.quote(i)
	}
	x.Describe("Quote shell arguments", "shlex.quote makes the value one word to a POSIX shell, whatever it holds."+c.note, c.steps...)
	return c.text.RewriteGuarding(func(use syntax.Node) bool {
		return rewrite.IsLogged(use) || use.Text() == source.Text() && (rewrite.IsShown(use) || rewrite.Receiver(use).Name() == x.Site.Name())
	})
}

// shellScript returns the script in ["sh", "-c", script], or in [script] with shell=True.
func shellScript(x *fix.Context, list syntax.Node) syntax.Node {
	items := list.Children()
	if len(items) == 1 && x.Site.Argument(-1, "shell").Kind() == syntax.True {
		return items[0]
	}
	var words []string
	for _, item := range items[:max(len(items)-1, 0)] {
		word, known := x.Constant(item)
		if !known {
			return syntax.Node{}
		}
		words = append(words, word)
	}
	line := shell.Arguments(append(words, "\x00"))
	if use := line.Words[len(words)].Use(); use.Role == shell.Code && naming.Among(use.By, "sh bash dash zsh ksh") && use.Operand < 0 {
		return items[len(words)]
	}
	return syntax.Node{}
}

// check passes a word if it holds nothing untrusted, or is known to be data.
func (c *command) check(word *shell.Word) error {
	holes := c.Untrusted(c.text, word.From, word.To)
	if len(holes) == 0 {
		return nil
	}
	use := word.Use()
	switch label := fix.Label(c.text.Cells[holes[0]].Hole.Node); use.Role {
	case shell.Program:
		return fix.Decline("the untrusted value decides which program runs: choose it from a fixed table")
	case shell.Code:
		return fix.Decline("%s reads %s as code, so quoting it for the shell is not enough", use.By, label)
	case shell.Unclear:
		return fix.Decline("nothing shows that this command takes %s only as data: the codemod does not know a program, an option or where the output goes", label)
	}
	for _, i := range holes {
		_, quoted := c.line.Quote[i]
		if err := c.checkValue(c.text.Cells[i].Hole.Node, use, quoted); err != nil {
			return err
		}
	}
	c.noteReach(word, use, holes[0])
	if use.MayBeOption && holes[0] == word.Kept[0] {
		return c.endOptions(word, use)
	}
	return nil
}

// noteReach warns where a value goes on choosing a file or an address, which no quoting limits.
func (c *command) noteReach(word *shell.Word, use shell.Use, hole int) {
	label, step := fix.Label(c.text.Cells[hole].Hole.Node), ""
	switch before := c.text.Content[word.From:hole]; {
	case naming.Among(use.By, "curl wget") && use.Operand >= 0 && !strings.Contains(strings.Replace(before, "//", "", 1), "/"):
		step = "Check " + label + " against the addresses that you allow: it still chooses what " + use.By + " fetches."
	case strings.Contains(before, "/") && !strings.Contains(before, "://") && !naming.Among(use.By, "echo printf") && !c.IsNumber(c.text.Cells[hole].Hole.Node):
		step = "Check that " + label + " stays in its folder: with `..` it can still give " + use.By + " any file."
	}
	if step != "" && !slices.Contains(c.steps, step) {
		c.steps = append(c.steps, step)
	}
}

// checkValue passes a value that comes as it was sent, and so is not meant to be split, expanded or unescaped by the shell.
func (c *command) checkValue(value syntax.Node, use shell.Use, quoted bool) error {
	if !quoted && c.isQuoted(value) {
		return nil
	}
	if join := c.spacedWords(value); !quoted && join.OK() {
		value = join.Argument(0, "")
	} else if !quoted && naming.Among(naming.LastWord(naming.Label(value)), "args arguments argv options opts flags params parameters cmd command cmdline files packages paths hosts") {
		return fix.Decline("%s seems to hold several arguments, which quoting would make one", fix.Label(value))
	}
	switch origin, label := c.OriginOf(value), fix.Label(value); {
	case origin.Unknown() != "":
		return fix.Decline("%s passes through %s, and may be already quoted or escaped for the shell", label, origin.Unknown())
	case origin.Adds("\\'\""):
		return fix.Decline("%s is already quoted or escaped for the shell, and would be so twice", label)
	case origin.Adds("$`") || !quoted && origin.Adds("*?[{~"):
		return fix.Decline("the program puts wildcards or variables into %s, which quoting would keep the shell from expanding", label)
	case quoted:
	case origin.Adds(" \t\n;|&<>"):
		return fix.Decline("%s seems to hold several arguments, which quoting would make one", label)
	case naming.SpeaksOf(label, "pattern patterns glob wildcard mask") && use.Operand >= 0 && !naming.Among(use.By, "echo printf pgrep") &&
		(use.Operand > 0 || !strings.HasSuffix(use.By, "grep")):
		return fix.Decline("%s seems to hold wildcards for the shell to expand: use the glob module", label)
	}
	return nil
}

// endOptions keeps an operand that starts with a value from being an option, where the program takes "--" and no option follows.
func (c *command) endOptions(word *shell.Word, use shell.Use) error {
	at := slices.Index(use.Operands, word)
	if slices.ContainsFunc(use.Operands[:at+1], func(w *shell.Word) bool { return c.ends[w] }) {
		return nil
	}
	switch {
	case at >= 0 && !slices.ContainsFunc(use.Operands[at:], c.mayBeMeantAsOption):
		// Not every getopt looks for "--" behind an operand, so it goes before all that are known to be such.
		for at > 0 && use.Operands[at-1].Text != "" && use.Operands[at-1].Text[0] != shell.Hole {
			at--
		}
		c.ends[use.Operands[at]], c.note = true, " With `--` before it, the value is no option either."
	case use.Dangerous:
		return fix.Decline("%s could be an option of %s, which has some that run commands or write files", fix.Label(c.text.Cells[word.Kept[0]].Hole.Node), use.By)
	default:
		c.note = " A value that starts with a hyphen is still an option to " + use.By + ", which has none that runs a command."
	}
	return nil
}

func (c *command) mayBeMeantAsOption(word *shell.Word) bool {
	if word.Text == "" || word.Text[0] != shell.Hole {
		return false
	}
	value := c.text.Cells[word.Kept[0]].Hole.Node
	return naming.Among(naming.LastWord(naming.Label(value)), "flag flags option options opt opts switch") ||
		slices.ContainsFunc(c.OriginOf(value).Literals, func(text string) bool { return strings.HasPrefix(text, "-") && text != "-" })
}

func (c *command) isQuoted(n syntax.Node) bool {
	return naming.Among(c.Callee(c.Value(n)), "shlex.quote shlex.join pipes.quote")
}

// spacedWords returns the `" ".join(words)` that gives a value, if each of the words is one argument.
func (c *command) spacedWords(value syntax.Node) syntax.Node {
	join := c.Value(value)
	separator, _ := join.First().First().StringValue()
	if join.Kind() != syntax.Call || join.Name() != "join" || separator != " " || !naming.Among(c.Value(join.Argument(0, "")).Name(), "split getlist") ||
		semantic.Target(join).OK() && len(c.Readers(semantic.Target(join))) != 1 {
		return syntax.Node{}
	}
	return join
}

// mayBeLeftOut reports whether the hole at an index is a whole word that is empty by default.
func (c *command) mayBeLeftOut(i int) bool {
	n := c.text.Cells[i].Hole.Node
	at := slices.IndexFunc(c.line.Words, func(w *shell.Word) bool { return w.From == i && w.To == i+1 })
	if at < 0 || !rewrite.IsPure(n) || !slices.Contains(c.OriginOf(n).Literals, "") {
		return false
	}
	word := c.line.Words[at]
	followed := at+1 < len(c.line.Words) && strings.TrimSpace(c.text.Content[word.To:c.line.Words[at+1].From]) == ""
	use := word.Use()
	return use.Operand > 0 || use.Operand == 0 && (followed || naming.Among(use.By, "ls du df tree ps date cal id"))
}

// quote makes the hole at an index reach the program as it is.
func (c *command) quote(i int) {
	t, h := c.text, c.text.Cells[i].Hole
	open, quoted := c.line.Quote[i]
	if !quoted && c.isQuoted(h.Node) {
		return
	}
	quote := c.Use(h.Node, "shlex", "quote")
	switch join := c.spacedWords(h.Node); {
	case quoted:
		unquote(t, i, open)
		t.Wrap(i, quote)
	case join.OK():
		words := join.Argument(0, "")
		if each := "map(" + quote + ", " + words.Text() + ")"; join == h.Node.Unparen() {
			h.Text = rewrite.Splice(join, []rewrite.Change{rewrite.Replacement(words.Span(), each)})
		} else {
			c.Replace(words, each)
		}
	case c.mayBeLeftOut(i):
		t.Wrap(i, quote)
		if h.Text = h.Node.Text() + " and " + h.Text; h.Node.Parent().Kind() != syntax.Interpolation {
			h.Text = "(" + h.Text + ")"
		}
	default:
		t.Wrap(i, quote)
	}
}

// unquote closes the quotes before the hole at an index and opens them again after it.
func unquote(t *rewrite.Text, i, open int) {
	quote := t.Content[open : open+1]
	if open == i-1 {
		t.Put(open, i, "")
	} else {
		t.Cells[i].Insert += quote
	}
	if t.Content[i+1] == quote[0] {
		t.Put(i+1, i+2, "")
	} else {
		t.Cells[i+1].Insert += quote
	}
}

// listArguments rewrites a plain command of subprocess as a list, and reports whether it could.
func (c *command) listArguments() bool {
	usesShell, source := c.Site.Argument(-1, "shell"), c.Value(c.Operand)
	if usesShell.Kind() != syntax.True || !strings.HasPrefix(c.Callee(c.Site), "subprocess.") || rewrite.Spreads(c.Site) ||
		c.Site.Argument(-1, "executable").OK() || c.Site.Argument(-1, "env").OK() || !c.line.Plain || len(c.line.Words) == 0 || c.needsItsShell() ||
		c.File.Commented(source.Span()) || semantic.Body(source) != semantic.Body(c.Site) ||
		slices.ContainsFunc(c.text.Cells, func(cell *rewrite.Cell) bool { return cell.Root.Node.Unparen() != source }) {
		return false
	}
	if variable := semantic.Target(source); variable.OK() && (len(c.Readers(variable)) != 1 || variable.Parent().Field(syntax.FieldType).OK()) {
		return false
	}
	var items []string
	for _, word := range c.line.Words {
		var cells []*rewrite.Cell
		for _, i := range word.Kept {
			_, quoted := c.line.Quote[i]
			if h := c.text.Cells[i].Hole; h != nil && (h.Format != "" || !quoted && c.Trusted(h.Node) && !c.IsNumber(h.Node)) {
				return false // the shell may be splitting it
			}
			cells = append(cells, c.text.Cells[i])
		}
		if len(cells) == 0 {
			return false
		}
		if c.ends[word] {
			items = append(items, c.File.Str("--"))
		}
		items = append(items, c.text.Expression(cells))
	}
	c.Replace(source, "["+strings.Join(items, ", ")+"]")
	c.Drop(usesShell)
	return true
}

// needsItsShell reports whether a plain command would still act differently without its shell.
func (c *command) needsItsShell() bool {
	program := c.line.Words[0].Text
	if naming.Among(program, "cd exec command time") || strings.ContainsAny(program, "=\x00") || strings.HasSuffix(program, ".sh") ||
		program == "echo" && (strings.Contains(c.text.Content, `\`) || strings.Contains(c.text.Content, " -")) { // the shell's own echo and the program differ here
		return true
	}
	return c.handlesExitStatus() || slices.ContainsFunc(c.Untrusted(c.text, 0, len(c.text.Cells)), func(i int) bool {
		return c.isQuoted(c.text.Cells[i].Hole.Node) || c.spacedWords(c.text.Cells[i].Hole.Node).OK() || c.mayBeLeftOut(i)
	})
}

// handlesExitStatus reports whether the code is ready for the status by which a
// shell reports a missing program, and not for the OSError that would replace it.
func (c *command) handlesExitStatus() bool {
	expects := c.Site.Name() == "call" && c.Site.Parent().Kind() != syntax.ExpressionStatement ||
		slices.ContainsFunc(c.Takers(c.Site), func(use syntax.Node) bool { return naming.Among(use.Parent().Name(), "returncode wait poll") })
	for try := c.Site.Enclosing(syntax.Try); try.OK(); try = try.Enclosing(syntax.Try) {
		for handler := range try.Each() {
			if handler.Kind() != syntax.Except || !try.First().Contains(c.Site) {
				continue
			}
			caught := handler.First()
			if caught.Kind() == syntax.Block || catches(caught, "Exception OSError FileNotFoundError") {
				return false
			}
			expects = expects || catches(caught, "CalledProcessError SubprocessError")
		}
	}
	return expects
}

// catches reports whether an except clause's types include one of some names.
func catches(types syntax.Node, names string) bool {
	for id := range types.Find(syntax.Identifier) {
		if naming.Among(id.Text(), names) {
			return true
		}
	}
	return false
}
