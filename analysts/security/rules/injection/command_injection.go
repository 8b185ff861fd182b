package injection

import (
	"path"
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/syntax"
)

func commandInjection() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "command-injection", Title: "Command injection", CWE: []int{78}, Severity: audit.Critical,
			Doc: "Request data becomes part of a shell command, or names the program to run, so whoever sends it can run " +
				"commands on the server. An argument in a list that no shell reads is not reported. " +
				"A function that nothing in the repository calls or decorates is reported, at medium severity, if it puts its parameter " +
				"into a shell command.",
			Advice: "Pass the program and its arguments as a list, without a shell. Where a shell is needed, quote each value" +
				" with shlex.quote.",
		},
		Aliases:  "601 602 603 604 605 606 607 609 command subprocess shell system spawn",
		Reaches:  "a command that the server runs",
		Flow:     flow.Rule{Forms: []string{"argv"}, Kinds: []string{flow.Untrusted, rule.Typed, flow.Unseen}, Narrow: narrowCommand, Suspect: mentionsShell, AtBuilder: true},
		Uncalled: true,
	}
}

func narrowCommand(u flow.Use) *flow.Value {
	if u.Kind == flow.Unseen && (!strings.Contains(u.Operand.Lead(), " ") || u.Site.Enclosing(syntax.Function).Decorators() != nil) {
		return nil
	}
	if u.Form != "argv" || usesShell(u) && !u.Operand.IsSequence() {
		return u.Operand
	}
	words := u.Operand.Items()
	switch {
	case len(words) == 0 && (u.Operand.IsSequence() || strings.Contains(u.Operand.Lead(), " ")):
		return nil
	case len(words) == 0 || runsScript(words):
		return u.Operand
	}
	return words[0]
}

func mentionsShell(source string) bool {
	return strings.Contains(source, "shell=True") || strings.Contains(source, "os.system(") || strings.Contains(source, "os.popen(")
}

func usesShell(u flow.Use) bool {
	shell := u.Argument("shell")
	if shell == nil {
		return false
	}
	truth, known := shell.Truth()
	return truth || !known && !strings.Contains(u.Site.Text(), "**")
}

// runsScript reports whether the words may be a shell or an interpreter with a script. Words after the script are only its data.
func runsScript(words []*flow.Value) bool {
	for i, flag := range words[1:] {
		program := strings.TrimSuffix(path.Base(words[i].Text()), ".exe")
		interprets := slices.Contains([]string{"sh", "bash", "zsh", "dash", "ksh", "cmd", "powershell", "pwsh", "python", "python3", flow.Hole}, program)
		if interprets && slices.Contains([]string{"-c", "-lc", "/c", "/C", "-Command", flow.Hole}, flag.Text()) && (program != flow.Hole || i == 0) {
			return i+2 >= len(words) || words[i+2].Tainted()
		}
	}
	return false
}
