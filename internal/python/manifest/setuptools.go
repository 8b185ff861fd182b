package manifest

import (
	"regexp"
	"strings"
	"sync"
)

func (f *File) readSetupCfg(text string) {
	var section, key string
	offset, keyIndent := 0, 0
	for line := range strings.Lines(text) {
		code := strings.TrimRight(line[:commentStart(line)], " \t\r\n")
		trimmed := strings.TrimLeft(code, " \t")
		switch indent := len(code) - len(trimmed); {
		case trimmed == "" || trimmed[0] == ';':
		case key != "" && indent > keyIndent:
			f.readSetting(section, key, code, offset)
		case trimmed[0] == '[':
			section, key = strings.ToLower(strings.Trim(trimmed, "[]")), ""
		default:
			end := strings.IndexAny(code+"=", "=:")
			key, keyIndent = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(code[:end])), "-", "_"), indent
			f.readSetting(section, key, code[min(end+1, len(code)):], offset+end+1)
		}
		offset += len(line)
	}
}

func (f *File) readSetting(section, key, value string, offset int) {
	trimmed := strings.TrimSpace(value)
	files, indirect := strings.CutPrefix(trimmed, "file:")
	switch setting := section + " " + key; {
	case trimmed == "" || strings.Contains(value, "%("):
	case setting == "metadata name":
		f.Name = Normalise(trimmed)
	case setting == "options python_requires":
		f.requirePython(trimmed)
	case setting == "options install_requires" && indirect:
		for file := range strings.SplitSeq(files, ",") {
			f.Includes = append(f.Includes, f.resolve(strings.TrimSpace(file)))
		}
	case indirect:
	case setting == "options install_requires":
		f.addListed(value, offset, Requirement{})
	case setting == "options tests_require":
		f.addListed(value, offset, f.group("test"))
	case section == "options.extras_require":
		f.addListed(value, offset, f.extra(key))
	}
}

// addListed reads one requirement, or several with semicolons between them.
func (f *File) addListed(value string, offset int, where Requirement) {
	if _, ok := ParseRequirement(value); ok {
		f.add(value, offset, where)
		return
	}
	for item := range strings.SplitSeq(value, ";") {
		f.add(item, offset, where)
		offset += len(item) + 1
	}
}

var setupArgument = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^[^#\n]*?\b(name|python_requires|install_requires|tests_require|extras_require)["']?\s*[=:]\s*["'\[({]`)
})

// readSetupPy reads the arguments of setup that are literals. The file is never
// run, so what it computes is not seen, and that is not counted as a fault.
func (f *File) readSetupPy(text string) {
	for at := 0; ; {
		match := setupArgument().FindStringSubmatchIndex(text[at:])
		if match == nil {
			break
		}
		at = f.readLiteral(strings.ToLower(text[at+match[2]:at+match[3]]), text, at+match[1]-1)
	}
	f.readSetupVariables(text)
	f.problem = nil
}

var (
	setupReference = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[^#\n]*?\b(install_requires|tests_require|extras_require)["']?\s*[=:]\s*(\w+)[ \t]*(?:[,)+#\r]|$)`)
	})
	setupVariable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(\w+)[ \t]*(?::[^=\n]*)?=\s*[\[({]`)
	})
)

// readSetupVariables reads the literals that reach setup through a variable of another name.
func (f *File) readSetupVariables(text string) {
	arguments := map[string]string{}
	for _, match := range setupReference().FindAllStringSubmatch(text, -1) {
		if !setupArgument().MatchString(match[2] + "=[") { // else it has been read already
			arguments[match[2]] = match[1]
		}
	}
	end := 0
	for _, match := range setupVariable().FindAllStringSubmatchIndex(text, -1) {
		if argument := arguments[text[match[2]:match[3]]]; argument != "" && match[0] >= end {
			end = f.readLiteral(argument, text, match[1]-1)
		}
	}
}

// readLiteral takes the strings of the literal that opens at start, and gives the offset of its end.
func (f *File) readLiteral(argument, text string, start int) int {
	var where Requirement
	if argument == "tests_require" {
		where = f.group("test")
	}
	var open []byte
	for i := start; i < len(text); i++ {
		switch b := text[i]; b {
		case '#':
			comment, _, _ := strings.Cut(text[i:], "\n")
			i += len(comment) - 1
		case '[', '(', '{':
			if i > start && (isWordByte(text[i-1]) || text[i-1] == ']') {
				b = 'c' // a call or a subscript, whose strings are no requirements
			}
			open = append(open, b)
		case ']', ')', '}':
			open = open[:max(0, len(open)-1)]
		case '"', '\'':
			end := stringEnd(text, i)
			value := text[i+1 : max(i+1, end-1)]
			if strings.HasPrefix(text[end:], ":") {
				where = f.extra(strings.Split(value, ":")[0])
			} else if len(open) == 0 || open[len(open)-1] != 'c' {
				f.readArgument(argument, value, i+1, where)
			}
			i = end - 1
		}
		if len(open) == 0 {
			return i + 1
		}
	}
	return len(text)
}

func (f *File) readArgument(argument, value string, offset int, where Requirement) {
	switch {
	case argument == "name":
		if f.Name == "" {
			f.Name = Normalise(value)
		}
	case argument == "python_requires":
		f.requirePython(value)
	case argument != "extras_require" || where.Extra != "":
		f.add(value, offset, where)
	}
}

func isWordByte(b byte) bool { return b == '_' || b|0x20 >= 'a' && b|0x20 <= 'z' }
