package syntax

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var codingLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[ \t\f]*(?:#.*)?\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)`)
})

// blankWideCharacters turns each character of a declared two-byte encoding into two
// underscores, since its second byte may be that of a backslash or a bracket.
func blankWideCharacters(text []byte) []byte {
	head := text[:min(len(text), 512)]
	if !bytes.Contains(head, []byte("coding")) {
		return text
	}
	match := codingLine().FindSubmatch(head)
	if match == nil {
		return text
	}
	name := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(string(match[1])))
	japanese := strings.HasPrefix(name, "shiftjis") || strings.HasPrefix(name, "sjis") || slices.Contains([]string{"cp932", "ms932", "mskanji"}, name)
	if !japanese && !slices.Contains([]string{"gbk", "cp936", "ms936", "gb18030", "big5", "big5hkscs", "cp950", "ms950", "cp949", "uhc", "johab"}, name) {
		return text
	}
	for i := 0; i+1 < len(text); i++ {
		if halfWidth := japanese && 0xa1 <= text[i] && text[i] <= 0xdf; text[i] > 0x80 && !halfWidth && text[i+1] >= '0' {
			text[i], text[i+1] = '_', '_'
		}
	}
	return text
}
