package mask

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/repo"
)

const minNearby = 10

// findNearby finds the secrets in Python that no name is given: arguments, members of tuples and parts of strings.
func findNearby(file, text string) []Secret {
	if !repo.IsPython(file) {
		return nil
	}
	return append(findArguments(text), findGenerated(text)...)
}

var credentialArgument = sync.OnceValue(func() [2]*regexp.Regexp {
	return [2]*regexp.Regexp{regexp.MustCompile(`^\s*[bru]?["']`), regexp.MustCompile(`^[^,()]+,\s*[bru]?["']`)}
})

// findArguments finds the literals in the places where well-known calls take a password.
func findArguments(text string) (found []Secret) {
	for call, position := range map[string]int{
		"set_password(": 0, "make_password(": 0, "Fernet(": 0, ".login(": 1, "auth=(": 1, "AUTH = (": 1, "Auth(": 1, "PASSWORD = ": 1,
	} {
		for rest := text; ; {
			var ok bool
			if _, rest, ok = strings.Cut(rest, call); !ok {
				break
			}
			lead := credentialArgument()[position].FindString(rest[:min(len(rest), maxLead)])
			start := len(text) - len(rest) + len(lead)
			if lead == "" || !strings.HasSuffix(call, "(") && strings.Contains(lead, "\n") {
				continue
			}
			if value, ok := literalAt(text, start, text[start-1:start]); ok && !isReference(text[start:value.End]) {
				found = append(found, Secret{Kind: Nearby, Value: value, Site: audit.Span{Start: start - len(lead), End: value.End + 1}})
			}
		}
	}
	return found
}

var valueBytes = bytesThat(func(b byte) bool { return b > ' ' && b < 0x7f && !strings.ContainsRune("\"'`=&;,()[]{}\\", rune(b)) })

// findGenerated finds what looks generated, in a string that follows a word such as "password".
func findGenerated(text string) (found []Secret) {
	for start, i := range valueBytes.runs(text, minNearby) {
		value := text[start:i]
		if digitBytes.count(value) == 0 || strings.Contains(value, "//") || !LooksRandom(value) {
			continue
		}
		if span := (audit.Span{Start: start, End: i}); followsCredentialWord(text[max(0, start-maxLead):start]) {
			found = append(found, Secret{Kind: Nearby, Value: span, Site: span})
		}
	}
	return found
}

func followsCredentialWord(before string) bool {
	line := strings.LastIndexByte(before, '\n')
	if strings.Count(before[line+1:], `"`)%2 == 0 && strings.Count(before[line+1:], "'")%2 == 0 {
		return false
	}
	for line > 0 && endsIn(strings.TrimRight(before[:line], " \r"), "(", ",", ":") {
		line = strings.LastIndexByte(before[:line], '\n')
	}
	statement := strings.ToLower(before[line+1:])
	return slices.ContainsFunc([]string{"passw", "pwd", "secret", "token", "key", "auth", "login", "credential", "jwt", "hmac", "connect", "mysql"},
		func(word string) bool { return strings.Contains(statement, word) })
}
