package mask

import (
	"strings"

	"sentinel/audit"
)

// maxAuthority bounds the user, password and host of a URL.
const maxAuthority = 1024

// findInURLs finds the password of scheme://user:password@host, and a token given as the user.
func findInURLs(text string) []Secret {
	var found []Secret
	for at := 0; ; {
		next := strings.Index(text[at:], "://")
		if next < 0 {
			return found
		}
		at += next + len("://")
		authority := text[at:min(len(text), at+maxAuthority)]
		if end := strings.IndexAny(authority, " \t\r\n\"'`/"); end >= 0 {
			authority = authority[:end]
		}
		end := strings.LastIndexByte(authority, '@')
		if end < 0 {
			continue
		}
		start := strings.IndexByte(authority[:end], ':') + 1
		if value := authority[start:end]; !isReference(value) && (start > 0 || LooksRandom(value)) {
			found = append(found, Secret{
				Kind:  InURL,
				Value: audit.Span{Start: at + start, End: at + end},
				Site:  audit.Span{Start: at - len("://"), End: at + end + 1},
			})
		}
	}
}
