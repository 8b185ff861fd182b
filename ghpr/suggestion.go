package ghpr

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// maxSpanned is the most lines that a comment spans for the sake of its fix.
const maxSpanned = 40

// anchor is the lines that a comment is on. A suggestion replaces exactly those.
type anchor struct {
	file string
	lines
}

// anchorFor picks the place in the diff for a finding's comment: its fix's lines, its own, the
// last step of its path that the diff shows, or the nearest line that it does.
func (w *reviewer) anchorFor(f audit.Finding) (anchor, bool) {
	own := anchor{f.File, lines{f.Line, max(f.Line, f.EndLine)}}
	var choices []anchor
	if f.Addition != nil {
		choices = append(choices, anchor{f.Addition.File, lines{f.Addition.Line, f.Addition.Line}})
	}
	if fix, ok := w.reach(w.Planned[f.ID]); ok && fix.file == f.File {
		choices = append(choices, anchor{f.File, lines{min(fix.first, own.first), max(fix.last, own.last)}})
	}
	choices = append(choices, own, anchor{f.File, lines{f.Line, f.Line}})
	for _, hop := range slices.Backward(f.Path) {
		choices = append(choices, anchor{hop.File, lines{hop.Line, hop.Line}})
	}
	for _, choice := range slices.Clone(choices) {
		near := w.Diff.nearest(choice.file, choice.first)
		choices = append(choices, anchor{choice.file, lines{near, near}})
	}
	for _, choice := range choices {
		if choice.last-choice.first < maxSpanned && w.Diff.shows(choice.file, choice.lines) {
			return choice, true
		}
	}
	return anchor{}, false
}

// reach gives the lines that some edits change, if those are in one file. A test that they add does not count.
func (w *reviewer) reach(edits []audit.Edit) (anchor, bool) {
	edits = slices.DeleteFunc(audit.Ordered(edits), audit.Edit.Creates)
	if len(edits) == 0 || len(audit.ByPath(edits)) > 1 {
		return anchor{}, false
	}
	first, last := edits[0], edits[len(edits)-1]
	content, err := w.Look.Snapshot.Read(first.Path)
	if err != nil || last.End > len(content) {
		return anchor{}, false
	}
	line := func(offset int) int { return 1 + bytes.Count(content[:offset], []byte("\n")) }
	return anchor{first.Path, lines{line(first.Start), line(max(last.Start, last.End-1))}}, true
}

// suggestion is the block that a click commits. There is none unless it gives the fix's very bytes, and shows no secret.
func (w *reviewer) suggestion(edits []audit.Edit, on anchor) (string, bool) {
	if fix, ok := w.reach(edits); !ok || fix.file != on.file || !on.holds(fix.lines) {
		return "", false
	}
	before, _ := w.Look.Snapshot.Read(on.file)
	after, err := audit.Apply(before, audit.ByPath(edits)[on.file])
	all := slices.Collect(bytes.Lines(before))
	if err != nil || on.last > len(all) {
		return "", false
	}
	above, below := bytes.Join(all[:on.first-1], nil), bytes.Join(all[on.last:], nil)
	middle := after[len(above) : len(after)-len(below)]
	text := strings.TrimSuffix(strings.ReplaceAll(string(middle), "\r\n", "\n"), "\n")
	block := inert.Block("suggestion", text)
	whole := len(below) == 0 || bytes.HasSuffix(middle, []byte("\n")) // otherwise the fix joins a line to the next
	return block, whole && text != "" && len(text) < maxText/2 && utf8.ValidString(text) && w.masked(text) == text &&
		strings.Contains(block, "\n"+text+"\n") && !strings.Contains(text, markerOpen)
}
