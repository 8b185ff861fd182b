package ghpr

import (
	"fmt"
	"strings"

	"sentinel/internal/inert"
)

// gap is a zero-width space.
const gap = "\u200b"

// quoter is the one way that foreign text gets into a PR. It masks first,
// since clipping or escaping would hide a secret from the mask.
type quoter struct{ mask func(string) string }

func (q quoter) masked(text string) string {
	if q.mask == nil {
		return text
	}
	return q.mask(text)
}

func (q quoter) clip(text string, limit int) string { return inert.Clip(q.masked(text), limit) }

func (q quoter) prose(text string) string { return inert.Markdown(q.clip(text, 1500)) }

func (q quoter) code(text string) string { return inert.Code(q.clip(text, 200)) }

func (q quoter) block(language, text string, limit int) string {
	return inert.Block(language, q.clip(text, limit))
}

func (q quoter) place(file string, line int) string { return q.code(fmt.Sprintf("%s:%d", file, line)) }

// title is also the commit's subject, where GitHub acts on mentions, on
// "fixes #1" and on "[skip ci]". The prefix is the maintainers' own.
func (q quoter) title(prefix, title string) string {
	plain := strings.NewReplacer("@", "@"+gap, "#", "#"+gap, "://", ":"+gap+"//", "[", "(", "]", ")",
		"GH-", "GH"+gap+"-", "gh-", "gh"+gap+"-", "Gh-", "Gh"+gap+"-", "gH-", "gH"+gap+"-")
	return inert.Line(q.clip(prefix, 60) + " " + plain.Replace(q.clip(title, 180)))
}
