package shell

import (
	"path"
	"slices"
	"strings"
)

// Role is what becomes of a word once the shell has passed it on whole.
type Role uint8

// The roles.
const (
	Unclear Role = iota // we do not know the program, one of its options, or where its output goes
	Data
	Code    // a program runs it
	Program // it chooses the program
)

// Use is what a command does with one word.
type Use struct {
	Role Role
	By   string // the program that decides the role
	// MayBeOption: the word is an operand, which the program takes for an option if it starts with a hyphen.
	MayBeOption bool
	// Dangerous: the program has options that run something or write somewhere.
	Dangerous bool
	// Operands lists the command's operands if "--" may stand before any of them.
	Operands []*Word
	// Operand is the word's place among the operands, or -1.
	Operand int
}

// Use says what its command, and those that take its output, do with the word.
func (w *Word) Use() Use {
	c := w.command
	r := c.read()
	if slices.Contains(c.targets, w) { // an interpreter may read its program from there
		return Use{Role: r.input(), By: r.name, Operand: -1}
	}
	use := Use{Role: r.roles[w], By: r.name, Operand: slices.Index(r.operands, w), Dangerous: r.flags != ""}
	if use.Role != Data {
		return use
	}
	if use.MayBeOption = use.Operand >= 0 && r.open[w]; r.ends && !r.permuted {
		use.Operands = r.operands
	}
	for ; ; c = c.next {
		if c.line.compound || r.answers && !c.keepsAsData() {
			use.Role = Unclear
		}
		if !c.piped {
			return use
		}
		if next := c.next.read(); next.input() != Data {
			return Use{Role: next.input(), By: next.name}
		}
	}
}

// keepsAsData reports whether what a command writes ends in no file that may be run.
func (c *command) keepsAsData() bool {
	files := slices.Clone(c.targets)
	if r := c.read(); r.name == "tee" {
		files = append(files, r.operands...)
	}
	return !slices.ContainsFunc(files, func(file *Word) bool {
		return !among(file.Text, "1 2 /dev/null /dev/stderr") && !among(path.Ext(file.Text), ".txt .log .csv .json .md .out")
	}) && (len(files) == 0 || c.next == nil || c.next.runsNothing())
}

// runsNothing reports whether a command and all that follow it only handle data.
func (c *command) runsNothing() bool {
	for ; c != nil && len(c.words) > 0; c = c.next {
		if r := c.read(); !r.known || r.program.operands != asData {
			return false
		}
	}
	return true
}

// reading is a command's arguments, as its program takes them.
type reading struct {
	program
	name     string
	known    bool
	roles    map[*Word]Role
	open     map[*Word]bool // the operands that come before the end of the options
	operands []*Word
	script   *Word // the code, or its file
	inline   bool  // an option gave the code
	permuted bool  // an option follows an operand, or it is not clear which words are operands
}

// read follows a command's words through the launchers that it starts with.
func (c *command) read() reading {
	r, words := reading{roles: map[*Word]Role{}, open: map[*Word]bool{}}, c.words
	for len(words) > 0 {
		if name, _, assigns := strings.Cut(words[0].Text, "="); assigns && !strings.ContainsAny(name, "/\x00") {
			words = words[1:] // which program reads the variable, and as what, is not clear
			continue
		}
		r.roles[words[0]], r.name, r.operands = Program, path.Base(words[0].Text), nil
		if r.name == "git" && len(words) > 1 {
			r.name, words = "git "+words[1].Text, words[1:]
		}
		if r.program, r.known = known(r.name); !r.known && among(path.Ext(r.name), ".py .sh .pl .rb") && !strings.ContainsRune(r.name, Hole) {
			r.known = true // a script, which gets its arguments as they are
		}
		if !r.known {
			r.unknownArguments(words[1:])
			break
		}
		words = r.arguments(words[1:])
	}
	return r
}

// unknownArguments finds the code that an interpreter gets, if one is among an unknown program's arguments.
func (r *reading) unknownArguments(words []*Word) {
	for i, w := range words {
		if p, ok := known(w.Text); ok && p.code != "" && p.operands != asData {
			for word, role := range (&command{words: words[i:]}).read().roles {
				if role == Code {
					r.roles[word] = Code
				}
			}
			return
		}
	}
}

// arguments gives roles to a known program's arguments, and returns the command that it launches.
func (r *reading) arguments(words []*Word) []*Word {
	ended, understood := r.program.operands == asCode, true
	for i := 0; i < len(words); i++ {
		w, text := words[i], words[i].Text
		if i == 0 && r.name == "tar" && text != "" && strings.Trim(text, "cxtrzjJvpOf") == "" {
			text = "-" + text
		}
		switch {
		case text == "--" && !ended:
			ended = true
		case !ended && len(text) > 1 && text[0] == '-':
			role, takesNext := r.option(text)
			r.roles[w], r.permuted = role, r.permuted || len(r.operands) > 0
			understood = understood && role != Unclear
			if takesNext && i+1 < len(words) {
				i++
				r.roles[words[i]] = role
			}
			if role == Code {
				r.script, r.inline = words[i], true
			}
		case r.program.operands == asCommand && len(r.operands) >= r.skips:
			if understood {
				return words[i:]
			}
			r.unknownArguments(words[i:])
			return nil
		default:
			r.open[w], r.operands = !ended, append(r.operands, w)
			ended = r.operand(w) || ended
		}
	}
	for w, role := range r.roles {
		if role == Data && !understood {
			r.roles[w] = Unclear
		}
	}
	if !understood {
		r.unknownArguments(words)
	}
	return nil
}

// operand gives an operand its role, and reports whether it ends the options.
func (r *reading) operand(w *Word) bool {
	switch kind := r.program.operands; {
	case kind == asCode:
		r.roles[w] = Code
	case kind == asData || kind == asCommand:
		r.roles[w] = Data
	case r.script == nil:
		r.roles[w], r.script = Code, w
		return !r.ends
	case !r.inline || kind == asScript: // code in the line may do anything with its arguments
		r.roles[w] = Data
	}
	return false
}

// option gives the role of an option's value, and reports whether that is the next word.
func (r *reading) option(text string) (role Role, takesNext bool) {
	name, _, attached := strings.Cut(text, "=")
	switch long := strings.HasPrefix(text, "--"); {
	case among(name, r.code):
		return Code, !attached
	case among(name, r.valued):
		return Data, !attached
	case among(name, r.flags):
		return Data, false
	case long && r.flags == "":
		r.permuted = r.permuted || !attached
		return Data, false
	case long || r.flags != "" && !r.ends && r.program.operands == asData:
		return Unclear, false
	}
	for i := 1; i < len(text); i++ {
		switch letter := "-" + text[i:i+1]; {
		case among(letter, r.code):
			return Code, i == len(text)-1
		case among(letter, r.valued):
			return Data, i == len(text)-1
		case r.flags != "" && !among(letter, r.flags):
			return Unclear, false
		}
	}
	r.permuted = r.permuted || strings.ContainsRune(text, Hole)
	return Data, false
}

// input says what a command takes its standard input for.
func (r reading) input() Role {
	switch kind := r.program.operands; {
	case !r.known:
		return Unclear
	case kind == asCode, kind == asScriptFile && (r.script == nil || among(r.script.Text, "- /dev/stdin")), kind == asData && r.code != "" && !r.ends && r.script == nil:
		return Code
	case kind == asData && r.script == nil, kind == asScriptFile && !r.inline:
		return Data
	case kind == asScript && r.script != nil && !strings.ContainsAny(r.script.Text, "|\x00") && !strings.Contains(r.script.Text, "system") &&
		(r.name != "sed" || !strings.Contains(r.script.Text[strings.LastIndexByte(r.script.Text, '/')+1:], "e")):
		return Data
	}
	return Unclear
}
