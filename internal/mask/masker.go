// Package mask finds secrets and hides them in text that is about to be shown,
// stored or sent. It reads snapshots, and writes only the places of secrets,
// never their values, to its cache.
package mask

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/python/stdlib"
	"sentinel/internal/repo"
)

// Mark is what stands in place of a secret.
const Mark = "[MASKED]"

// Masker hides the secrets that it was given or has learned. It is safe for
// concurrent use, and a nil Masker hides nothing.
type Masker struct {
	mu      sync.RWMutex
	needles needles
	names   map[string]bool

	scanning sync.Mutex
	scanned  places
}

// New returns a masker that knows the operator's own secrets.
func New(ours ...string) *Masker {
	m := &Masker{scanned: places{}, names: map[string]bool{}}
	m.Add(ours...)
	return m
}

// Add makes more values secret. One that is short or a common word is hidden
// only where it is a whole string literal or the password of a URL.
func (m *Masker) Add(secrets ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, secret := range secrets {
		for _, piece := range pieces(secret) {
			if len(piece) >= minQuoted && !IsCommon(piece) {
				m.addEverywhere(piece)
			} else {
				m.addQuoted(piece)
				m.addBetween(":", piece, "@")
			}
		}
	}
}

// Mask replaces each secret by Mark. It keeps the number of lines, and masking
// twice changes nothing more. Mask text before cutting it: half a secret is not recognised.
func (m *Masker) Mask(text string) string {
	spans := m.find(text)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b audit.Span) int { return a.Start - b.Start })
	var out strings.Builder
	done := 0
	for i, span := range spans {
		if i == 0 || span.Start > done {
			out.WriteString(text[done:span.Start])
			out.WriteString(Mark)
		}
		done = max(done, span.End)
	}
	out.WriteString(text[done:])
	return out.String()
}

// Holds reports whether text has a secret or a mask in it.
func (m *Masker) Holds(text string) bool {
	return strings.Contains(text, Mark) || len(m.find(text)) > 0
}

func (m *Masker) find(text string) []audit.Span {
	if m == nil {
		return nil
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.DeleteFunc(m.needles.find(text), func(span audit.Span) bool { return touchesMark(text, span) })
}

func touchesMark(text string, span audit.Span) bool {
	return strings.Contains(text[max(0, span.Start-len(Mark)+1):min(len(text), span.End+len(Mark)-1)], Mark)
}

// AddLiteral hides a string that the repository's code uses as a secret. Before and after are the text beside it there.
func (m *Masker) AddLiteral(file, before, value, after string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// What stands before it, back to the start of the nearest word, is enough to know it by.
	isWord := func(r rune) bool { return r < 0x80 && nameBytes.has(byte(r)) }
	lead := strings.TrimRightFunc(strings.TrimRightFunc(before, func(r rune) bool { return !isWord(r) }), isWord)
	m.hide(file, Named, before[len(lead):], value, after)
}

func (m *Masker) learn(file, text string, s Secret) {
	m.hide(file, s.Kind, text[s.Site.Start:s.Value.Start], text[s.Value.Start:s.Value.End], text[s.Value.End:s.Site.End])
}

// hide masks a secret of the repository as widely as its value allows without hiding
// ordinary words and names: everywhere, as a whole literal, or only where it stands.
func (m *Masker) hide(file string, kind Kind, before, value, after string) {
	for _, piece := range pieces(value) {
		switch {
		case m.names[strings.ToLower(piece)] && !LooksRandom(piece):
		case isDistinctive(piece) || kind == Known && len(piece) >= minDistinctive:
			m.addEverywhere(piece)
		case len(piece) >= minQuoted && !IsCommon(piece) && !stdlib.Has(piece) && (!isWords(piece) || !repo.IsTest(file)):
			m.addQuoted(piece)
		}
	}
	if !strings.Contains(value, "\n") {
		m.addBetween(strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], " \t"), value, after)
	}
}

// learnNames notes the names of a snapshot's Python modules and their folders, which a secret of the same value must not hide.
func (m *Masker) learnNames(snapshot *repo.Snapshot) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, file := range snapshot.Files() {
		if file.Python {
			for name := range strings.SplitSeq(strings.ToLower(strings.TrimSuffix(file.Path, ".py")), "/") {
				m.names[name] = true
			}
		}
	}
}

func (m *Masker) addEverywhere(value string) {
	m.addBetween("", value, "")
	m.addBetween("", url.QueryEscape(value), "")
}

func (m *Masker) addQuoted(value string) {
	for _, quote := range []string{`"`, `'`, "`"} {
		m.addBetween(quote, value, quote)
	}
}

// addBetween also adds the form that the text has inside a JSON string.
func (m *Masker) addBetween(before, value, after string) {
	m.needles.add(before, value, after)
	for _, html := range []bool{false, true} {
		m.needles.add(escaped(before, html), escaped(value, html), escaped(after, html))
	}
}

func escaped(text string, html bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(html)
	_ = encoder.Encode(text) // a string always encodes
	return out.String()[1 : out.Len()-2]
}

// pieces splits a secret of several lines, such as a private key, into the
// lines that are secret, since any one of them may be shown alone.
func pieces(secret string) []string {
	if !strings.Contains(secret, "\n") && !strings.Contains(secret, "-----BEGIN") {
		return []string{strings.TrimSpace(secret)}
	}
	var found []string
	for line := range strings.Lines(strings.NewReplacer(`\n`, "\n", `\r`, "", "-----", "\n").Replace(secret)) {
		line = strings.TrimPrefix(strings.TrimSpace(line), `b"`)
		if line = strings.Trim(line, "\"',\\# \t"); len(line) >= minQuoted && !strings.Contains(line, "PRIVATE KEY") {
			found = append(found, line)
		}
	}
	return found
}
