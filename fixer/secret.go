package fixer

import (
	"errors"
	"strings"
	"unicode/utf8"

	"sentinel/audit"
	"sentinel/internal/mask"
)

var errSecret = errors.New("the patch would hold a secret, or the mask that stands for one")

// withoutSecrets returns edits with the same effect whose text holds no secret,
// since edits are stored. An edit that writes back a secret that it replaced is
// cut in two around it. Any other secret, and any mask, is refused.
func (p *proposer) withoutSecrets(edits []audit.Edit) (clean []audit.Edit, err error) {
	for _, e := range edits {
		parts := []audit.Edit{e}
		if p.Mask.Holds(string(e.Text)) {
			if parts, err = p.around(e); err != nil {
				return nil, err
			}
		}
		clean = append(clean, parts...)
	}
	return clean, nil
}

func (p *proposer) around(e audit.Edit) ([]audit.Edit, error) {
	content, err := p.Project.Snapshot.Read(e.Path)
	if err != nil || e.Start < 0 || e.Start > e.End || e.End > len(content) {
		return nil, errSecret
	}
	text := string(e.Text)
	before, after := common(text, strings.ReplaceAll(p.Mask.Mask(text), mask.Mark, "\x00"))
	kept := text[before : len(text)-after] // from the first secret to the last
	at := strings.Index(string(content[e.Start:e.End]), kept)
	if at < 0 || kept == "" {
		return nil, errSecret
	}
	head, tail := e, e
	head.End, head.Text = e.Start+at, e.Text[:before]
	tail.Start, tail.Text = head.End+len(kept), e.Text[len(text)-after:]
	if p.Mask.Holds(string(head.Text)) || p.Mask.Holds(string(tail.Text)) {
		return nil, errSecret
	}
	return []audit.Edit{head, tail}, nil
}

// common gives the lengths of the prefix and the suffix that two texts share,
// in whole characters and without counting any twice.
func common(a, b string) (prefix, suffix int) {
	shorter := min(len(a), len(b))
	for prefix < shorter && a[prefix] == b[prefix] {
		prefix++
	}
	for prefix > 0 && prefix < len(a) && !utf8.RuneStart(a[prefix]) {
		prefix--
	}
	for suffix < shorter-prefix && a[len(a)-1-suffix] == b[len(b)-1-suffix] {
		suffix++
	}
	for suffix > 0 && !utf8.RuneStart(a[len(a)-suffix]) {
		suffix--
	}
	return prefix, suffix
}
