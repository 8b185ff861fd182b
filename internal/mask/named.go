package mask

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"sentinel/audit"
)

const (
	maxName    = 100
	maxLead    = 200 // from a name to its value
	maxLiteral = 8192
)

// lead matches from the end of a name to the opening quote of its literal, in
// the ways that programs assign, compare or default a value.
var lead = sync.OnceValue(func() *regexp.Regexp {
	const (
		gap      = `(?:\s|#[^\n]*\n)*`
		dotted   = `(?:\w|\. ?)*`
		operator = `(?:\\?["'])?\]?[ \t]*(?::[ \t]*[\w.\[\]| ]+?[ \t]*=|[:=!]=|=>|[:=])`
		lookup   = dotted + `(?:env|ENV|get|config|setdefault)` + dotted + ` ?\(` + gap + `["'][A-Z\d_]+["']\s*(?:,` + gap + `(?:default\s*=\s*)?|\)\s*(?:or|\|\|)\s*)`
		wrapper  = `(?:Secret(?:Str|Bytes)?|bytes|str)? ?\(` + gap + `|\[` + gap + `|\\\r?\n\s*|Field ?\(` + gap + `(?:default\s*=\s*)?`
		fallback = `["']\s*,` + gap + `(?:default\s*=\s*)?`
	)
	return regexp.MustCompile(`^(?:` + operator + `[ \t]*(?:` + lookup + `|` + wrapper + `)?|(` + fallback + `))[bBrRuU]{0,2}("""|'''|\\"|"|')`)
})

// findNamed finds the literals that are given to names such as "password".
func findNamed(file, text string) []Secret {
	var found []Secret
	bare := allowsBareValues(file)
	for i := 0; i < len(text); i++ {
		stem := secretStems.index(text[i:])
		if stem < 0 {
			break
		}
		start := i + stem
		for start > i && nameBytes.has(text[start-1]) {
			start--
		}
		i = nameBytes.end(text, i+stem)
		if i-start < 3 || i-start > maxName || !mayBeAssigned(text, i, bare) {
			continue
		}
		name := audit.Span{Start: start, End: i}
		level := suspect(text[start:i])
		if level == innocent {
			continue
		}
		s, ok := quotedValue(text, name)
		if !ok && bare {
			s, ok = bareValue(text, name)
		}
		if ok && s.refine(text, level) {
			found = append(append(found, s), sequels(text, s)...)
			i = found[len(found)-1].Value.End
		}
	}
	return found
}

var nameBytes = bytesThat(isNameByte)

func mayBeAssigned(text string, end int, bare bool) bool {
	for i := end; i < len(text); i++ {
		switch text[i] {
		case '=', ':', '!', '"', '\'', '\\':
			return true
		case ' ', '\t':
		default:
			return bare && (text[i] == '>' || i > end && classOf(text[end-1]) == upper)
		}
	}
	return false
}

// refine drops the scheme of an Authorization value, and reports whether what is left counts.
func (s *Secret) refine(text string, level suspicion) bool {
	for _, scheme := range []string{"Bearer ", "Basic ", "Token ", "token "} {
		if strings.HasPrefix(text[s.Value.Start:s.Value.End], scheme) {
			s.Value.Start += len(scheme)
		}
	}
	value := text[s.Value.Start:s.Value.End]
	if level != certain && !LooksRandom(value) {
		return false
	}
	return !isReference(value)
}

func quotedValue(text string, name audit.Span) (Secret, bool) {
	match := lead().FindStringSubmatchIndex(text[name.End:min(len(text), name.End+maxLead)])
	if match == nil || match[2] >= 0 && !isLookedUp(text[:name.Start]) {
		return Secret{}, false
	}
	start := name.End + match[1]
	quote := text[name.End+match[4] : start]
	if closesProse(text, name, quote) || isSpliced(text[start:]) {
		return Secret{}, false
	}
	value, ok := literalAt(text, start, quote)
	return named(name, value, len(quote)), ok
}

// closesProse reports whether the quote after a name ends the string that the
// name is in, as in input("Password: ") or "...&token=" + token.
func closesProse(text string, name audit.Span, quote string) bool {
	before := text[max(0, name.Start-maxLead):name.Start]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	open := strings.Count(before, quote) - strings.Count(before, `\`+quote)
	if strings.HasPrefix(text[name.End:], quote) {
		return false
	}
	return len(quote) == 1 && open%2 == 1 && !strings.Contains(before, "#")
}

// isSpliced reports whether a quoted value breaks off for a variable, as in "password='" + given.
func isSpliced(value string) bool {
	return len(value) > 1 && (value[0] == '"' || value[0] == '\'') && strings.HasPrefix(strings.TrimLeft(value[1:], " "), "+")
}

// isLookedUp reports whether the name that follows is the key in a call such as getenv("NAME", "default").
func isLookedUp(before string) bool {
	before = strings.TrimRight(before[max(0, len(before)-maxName):], "\"' \t\r\n")
	return endsIn(before, "env(", "get(", "setdefault(", "config(", "env.str(")
}

// bareValue reads an unquoted value: NAME=value, NAME: value, <name>value< or Docker's ENV NAME value.
func bareValue(text string, name audit.Span) (Secret, bool) {
	line, _, _ := strings.Cut(text[name.End:min(len(text), name.End+maxLiteral)], "\n")
	rest, stops := strings.TrimLeft(line, " \t"), " \t\r&;\"'`"
	indent := strings.TrimRight(text[max(0, name.Start-maxName):name.Start], " \t")
	switch {
	case strings.HasPrefix(line, ":-"):
		rest, stops = line[2:], "}\r"
	case strings.HasPrefix(line, ">"):
		rest, stops = line[1:], "<\r"
	case strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ": "):
		rest = strings.TrimLeft(rest[1:], " \t")
		if indent == "" || endsIn(indent, "\n", "export") {
			stops = "\r"
		}
	case !strings.HasSuffix(indent, "ENV"):
		return Secret{}, false
	}
	start := name.End + len(line) - len(rest)
	value, _, _ := strings.Cut(rest, " #")
	if end := strings.IndexAny(value, stops); end >= 0 {
		value = value[:end]
	}
	value = strings.TrimRight(value, " \t\\")
	if value == "" || strings.ContainsAny(value[:1], "|>[{\"'=") {
		return Secret{}, false
	}
	return named(name, audit.Span{Start: start, End: start + len(value)}, 0), true
}

func named(name, value audit.Span, quote int) Secret {
	return Secret{Kind: Named, Name: name, Value: value, Site: audit.Span{Start: name.Start, End: value.End + quote}}
}

// allowsBareValues tells files of settings, where a literal needs no quotes, from programs and prose.
func allowsBareValues(file string) bool {
	base := strings.ToLower(path.Base(file))
	switch path.Ext(base) {
	case "", base, ".env", ".yml", ".yaml", ".ini", ".cfg", ".conf", ".cnf", ".properties", ".sh", ".bash", ".xml", ".service", ".dockerfile":
		return true
	}
	return strings.HasPrefix(base, ".env") || strings.HasPrefix(base, "dockerfile")
}
