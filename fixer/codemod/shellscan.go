package codemod

import (
	"path"
	"strings"

	"sentinel/internal/python/naming"
)

// shellWord is one word of a command line, as indexes into the content.
type shellWord struct {
	from, to int
	kept     []int    // the characters and holes that the program gets
	command  []string // the words of its command before it
}

// shellLine is a command line as a POSIX shell reads it.
type shellLine struct {
	words []shellWord
	quote map[int]int // for each quoted hole, the index of the opening quote
	// plain: one command of literal words, which runs the same without a shell.
	plain bool
	// opaque: it nests quoting in ways that we do not follow.
	opaque bool
}

func scanShell(content string) shellLine {
	line := shellLine{quote: map[int]int{}, plain: true}
	line.opaque = strings.Contains(content, "`") || strings.Contains(content, "<<") || strings.Contains(content, "$((") ||
		strings.Contains(content, "$\x00") || strings.Contains(content, "\\\x00") || strings.Contains(content, "${\x00")
	word, open := shellWord{from: -1}, -1
	finish := func(at int, endsCommand bool) {
		command := word.command
		if word.from >= 0 {
			word.to = at
			line.words = append(line.words, word)
			command = append(command[:len(command):len(command)], word.text(content))
		}
		if endsCommand {
			command = nil
		}
		word = shellWord{from: -1, command: command}
	}
	for i := 0; i < len(content); i++ {
		c := content[i]
		if open < 0 && strings.IndexByte(" \t;|&\n()<>\x01", c) >= 0 {
			redirects := c == '&' && i > 0 && content[i-1] == '>'
			finish(i, strings.IndexByte(";|&\n(\x01", c) >= 0 && !redirects)
			line.plain = line.plain && (c == ' ' || c == '\t')
			continue
		}
		if word.from < 0 {
			word.from = i
			line.opaque = line.opaque || c == '#'
		}
		single := open >= 0 && content[open] == '\''
		switch {
		case open >= 0 && c == content[open]:
			open = -1
		case open < 0 && (c == '\'' || c == '"'):
			open = i
		case c == '\\' && !single:
			line.plain = false
			i++
		default:
			word.kept = append(word.kept, i)
			if c == holeMark && open >= 0 {
				line.quote[i] = open
			}
			line.opaque = line.opaque || open >= 0 && !single && strings.HasPrefix(content[i:], "$(") || open < 0 && strings.HasPrefix(content[i:], "$'")
			line.plain = line.plain && c != escapeMark && c != '\n' && (single || c != '$') && (open >= 0 || strings.IndexByte("*?[]{}~!", c) < 0)
		}
	}
	finish(len(content), true)
	line.opaque = line.opaque || open >= 0
	return line
}

func (w shellWord) text(content string) string {
	text := make([]byte, len(w.kept))
	for i, at := range w.kept {
		text[i] = content[at]
	}
	return string(text)
}

const (
	// launchers run the command that follows their options.
	launchers = "sudo doas env nice nohup time timeout exec command xargs then do else if while until ! {"
	// interpreters give one of their arguments to a shell or run it as a program.
	interpreters  = "ssh eval su watch source . awk gawk sed osascript"
	takeCode      = "sh bash dash zsh ksh python python2 python3 perl ruby node php psql mysql"
	shellBuiltins = "cd export set unset ulimit umask alias type read wait exit trap eval source . exec command time if for while until case"
	windowsOnly   = "dir cmd cmd.exe powershell powershell.exe del copy tasklist taskkill ipconfig netsh findstr"
)

// program gives the name of the program that the word is an argument of, or "" if the word chooses it.
func (w shellWord) program() string {
	for _, word := range w.command {
		if name := path.Base(word); !naming.Among(name, launchers) && !strings.Contains(word, "=") && strings.Trim(word, "0123456789") != "" && word[0] != '-' {
			return name
		}
	}
	return ""
}

// followsOperand reports whether the word before is neither the program, nor an option or its number.
func (w shellWord) followsOperand() bool {
	if len(w.command) == 0 {
		return false
	}
	last := w.command[len(w.command)-1]
	return path.Base(last) != w.program() && !strings.HasPrefix(last, "-") && strings.Trim(last, "0123456789") != ""
}

// isCode reports whether the word's program will read it as code once more.
func (w shellWord) isCode() bool {
	runs := false
	for i, word := range w.command {
		last := i == len(w.command)-1
		if runs && last && (naming.Among(word, "-c -lc -ec -e -r") || naming.Among(path.Base(w.command[0]), "sh bash") && strings.HasPrefix(word, "-")) {
			return true
		}
		runs = runs || naming.Among(path.Base(word), takeCode)
	}
	program := w.program()
	if naming.Among(program, "awk gawk sed") {
		return strings.HasPrefix(w.command[len(w.command)-1], "-") || path.Base(w.command[len(w.command)-1]) == program
	}
	return naming.Among(program, interpreters) || naming.Among(program, takeCode) && path.Base(w.command[len(w.command)-1]) == program
}
