package templates

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
)

type template struct {
	file, text string
	root       *tag
}

// tag is an output, which has no name, or a statement with all up to its end tag.
type tag struct {
	Place
	name  string
	words []string // the tokens after the name
	body  []*tag
}

// maxNesting bounds tags within tags. Deeper ones count as their siblings.
const maxNesting = 100

var (
	opening = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[{%#]`) })
	token   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\pL\pN_]+|[=!<>]=|\S`)
	})
	verbatimEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{%[-+]?\s*end(?:raw|verbatim|comment)\b`) })
)

// tree parses the template. Both dialects are read at once, and nothing is an error.
func (t *template) tree() *tag {
	if t.root != nil {
		return t.root
	}
	t.root = &tag{}
	open := []*tag{t.root}
	last := map[string]int{}
	for _, closing := range []string{"}}", "%}", "#}"} {
		last[closing] = strings.LastIndex(t.text, closing)
	}
	for at := 0; ; {
		found := opening().FindStringIndex(t.text[at:])
		if found == nil {
			return t.root
		}
		start := at + found[0]
		kind := t.text[start+1]
		closing := strings.Replace(string(kind), "{", "}", 1) + "}"
		if last[closing] < start+2 { // as in a style sheet's {#id
			at = start + 2
			continue
		}
		inside, _, _ := strings.Cut(t.text[start+2:], closing)
		at = start + len(inside) + len("{{}}")
		if kind == '#' {
			continue
		}
		n := &tag{Place: Place{t.file, audit.Span{Start: start, End: at}}, words: token().FindAllString(strings.Trim(inside, "-+"), -1)}
		if kind == '%' && len(n.words) > 0 {
			n.name, n.words = n.words[0], n.words[1:]
		}
		if n.name == "raw" || n.name == "verbatim" || n.name == "comment" {
			if end := verbatimEnd().FindStringIndex(t.text[at:]); end != nil {
				at += end[0]
				continue
			}
			return t.root
		}
		open = n.attach(open)
	}
}

// attach puts a tag in the innermost open one, and returns those that are open after it.
func (n *tag) attach(open []*tag) []*tag {
	if name, ends := strings.CutPrefix(n.name, "end"); ends {
		for i := len(open) - 1; i > 0; i-- {
			if open[i].name == name {
				return open[:i]
			}
		}
		return open
	}
	parent := open[len(open)-1]
	parent.body = append(parent.body, n)
	switch n.name {
	case "for", "with", "block", "macro", "autoescape", "filter", "if", "blocktrans", "blocktranslate":
	case "set":
		if slices.Contains(n.words, "=") {
			return open
		}
	default:
		return open
	}
	if len(open) > maxNesting {
		return open
	}
	return append(open, n)
}

// literal returns the text of a token that is a string.
func literal(word string) (string, bool) {
	if len(word) < 2 || word[0] != '"' && word[0] != '\'' {
		return "", false
	}
	return word[1 : len(word)-1], true
}
