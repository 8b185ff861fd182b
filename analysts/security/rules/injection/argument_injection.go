package injection

import (
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func argumentInjection() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "argument-injection", Title: "Argument injection", CWE: []int{88}, Severity: audit.High,
			Doc: "Outside data is a whole argument of a program whose options can run commands or write files, such as git, hg, tar, " +
				"ssh or curl. No shell is needed: a value that starts with \"-\" is read as an option, like git's --upload-pack.",
			Advice: "Put \"--\" before the value (for a git revision, \"--end-of-options\"), or refuse values that start with \"-\".",
		},
		Watch:   rule.WatchOption,
		Aliases: "603 argument subprocess",
		Reaches: "an argument that the program may read as an option",
		Flow:    flow.Rule{Context: flow.Option, Forms: []string{"arguments", "argv", "words"}, Narrow: narrowOption, AtBuilder: true},
		// A repository's address is the one argument that never starts with "-", and the one that a package's users take from strangers.
		Evident: func(found flow.Flow, site syntax.Node) bool {
			isGiven := found.Entry.Kind == flow.Public || found.Kind == flow.Untraced && strings.Contains(found.Source, "self.")
			return isGiven && rule.Uses(rule.Region(site), "clone ls-remote") && naming.SpeaksOf(found.Source, "url uri remote")
		},
	}
}

const (
	// armedPrograms have options that run a command or write a file.
	armedPrograms = "git hg svn bzr tar zip ssh scp sftp rsync curl wget find sed awk gawk nmap tcpdump sendmail"
	// armedGitCommands are those of git's that do.
	armedGitCommands = "clone fetch pull push ls-remote archive diff log show grep rebase blame checkout rev-list submodule"
	// switches are options of those programs that take no value. The word after any other option is taken for its value.
	switches = "-q -v -a -av -avz -az -s -sS -sL -L -sV -sn -Pn --quiet --verbose --silent --heads --tags --refs --symref --exit-code --bare --mirror " +
		"--recursive --recurse-submodules --single-branch --progress --force --prune --all --stat --name-only --name-status --oneline --cached"
)

// addsWord reports whether a function appends a word by itself to a command, and never "--". One that follows an option is mostly added with it.
func addsWord(u flow.Use) bool {
	command, adds := u.Site.Argument(0, "args").Text(), false
	for call := range rule.Region(u.Site).Find(syntax.Call) {
		if call.Name() == "append" && call.First().First().Text() == command {
			word := call.Argument(0, "")
			before := call.Statement().Previous().First()
			adds = adds || word.Is(syntax.Identifier, syntax.Attribute, syntax.Subscript) && (before.Name() != "append" || before.Argument(0, "").Kind() != syntax.String)
		}
	}
	return adds && !rule.Uses(rule.Region(u.Site), "-- --end-of-options")
}

// narrowOption keeps the first word that outside data starts, where the program would still look for options.
func narrowOption(u flow.Use) *flow.Value {
	words := wordsOf(u)
	if u.Form == "argv" && len(words) > 1 && naming.Among(programOf(words[0]), interpreters) && words[1].Lead() == "" && words[1].Tainted() && u.Kind == flow.Untrusted && !u.Public {
		return words[1] // in the script's place, where -c makes it the script
	}
	if rest := u.Operand.Unlisted(); u.Form == "argv" && len(words) > 0 && rest.Tainted() && !slices.ContainsFunc(words, (*flow.Value).Tainted) && addsWord(u) {
		words = append(slices.Clip(words), rest)
	}
	program, command, isValue := "", "", false
	if u.Form == "arguments" { // the call stands for the program, or for one of its commands
		if program = u.Site.Name(); !naming.Among(program, armedPrograms) {
			program, command = "git", strings.ReplaceAll(program, "_", "-")
		}
	}
	for i, word := range words {
		text := word.Text()
		switch {
		case program == "":
			if program = programOf(word); program == flow.Hole && len(words) > 1 && naming.Among(words[1].Text(), "clone ls-remote") {
				program = "git" // or another that keeps versions, found on the path or in a setting
			} else if !naming.Among(program, armedPrograms) {
				if program = ""; i > 0 || !naming.Among(programOf(word), "sudo env nice") {
					return nil
				}
			}
		case text == "--" || text == "--end-of-options":
			return nil
		case isValue && !strings.HasPrefix(text, "-"):
		case strings.HasPrefix(text, flow.TaintedHole):
			if program == "git" && command != "" && command != flow.Hole && !naming.Among(command, armedGitCommands) {
				return nil
			}
			return ifOperand(u, word)
		case command == "" && !strings.HasPrefix(text, "-"):
			command = text
		}
		isValue = strings.HasPrefix(text, "-") && !strings.Contains(text, "=") && !strings.HasPrefix(text, "--no") && !naming.Among(text, switches)
	}
	return nil
}
