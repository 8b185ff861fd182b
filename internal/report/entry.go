package report

import (
	"fmt"
	"strconv"
	"strings"

	"sentinel/audit"
	"sentinel/internal/inert"
)

func (t *terminal) entry(e entry) {
	f := e.findings[0]
	where := t.paint(cyan, inert.Line(place(f)))
	if f.Symbol != "" {
		where += " in " + inert.Line(f.Symbol)
	}
	t.line("%s %s  %s", t.badge(f.Severity), t.paint(bold, inert.Line(f.Title)), t.paint(dim, inert.Line(ruleLabel(f))))
	t.line("  %s", where)
	t.prose("  ", 2, plain, f.Explanation)
	if f.Doubt != "" {
		t.prose("  ", 2, yellow, "Low confidence: "+f.Doubt)
	}
	if f.ByModel {
		t.prose("  ", 2, yellow, "Found by the model; no rule can confirm it.")
	}
	if f.Support != "" {
		t.prose("  ", 2, yellow, "The model bears this out: "+f.Support)
	}
	if f.Dispute != "" {
		t.prose("  ", 2, yellow, "The model doubts this: "+f.Dispute)
	}
	t.frame(f)
	t.path(f.Path)
	t.witness(f)
	t.members(e.findings[1:])
	if e.change != nil {
		t.change(*e.change, e.repeated)
	} else if advice := e.advice(); advice != "" {
		t.line("")
		t.prose("  "+t.paint(bold, "Advice:")+" ", 10, plain, advice)
	}
	t.prose("  ", 2, dim, e.outcome())
	t.line("")
}

func (t *terminal) code(text string, indent int) string {
	return inert.Clip(strings.ReplaceAll(inert.Terminal(strings.TrimRight(text, "\r\n")), "\t", "    "), max(t.width-indent, 20))
}

func (t *terminal) frame(f audit.Finding) {
	if f.Frame == nil {
		return
	}
	t.line("")
	digits := len(strconv.Itoa(f.Frame.FirstLine + len(f.Frame.Lines) - 1))
	for i, text := range f.Frame.Lines {
		number, pointer, s := f.Frame.FirstLine+i, " ", dim
		if number >= f.Line && number <= max(f.Line, f.EndLine) {
			pointer, s = t.paint(severityStyle(f.Severity), ">"), plain
		}
		row := fmt.Sprintf("  %s %s %s", pointer, t.paint(dim, fmt.Sprintf("%*d │", digits, number)), t.paint(s, t.code(text, digits+7)))
		t.line("%s", strings.TrimRight(row, " "))
	}
}

func (t *terminal) path(hops []audit.Hop) {
	if len(hops) < 2 {
		return
	}
	t.line("")
	for i, hop := range hops {
		where := inert.Line(fmt.Sprintf("%s:%d", hop.File, hop.Line))
		t.line("  %d. %s  %s", i+1, t.paint(cyan, where), t.paint(dim, inert.Line(hop.Note)))
		t.line("       %s", t.code(inert.Line(hop.Code), 7))
	}
}

func (t *terminal) members(findings []audit.Finding) {
	if len(findings) == 0 {
		return
	}
	t.line("\n  Also:")
	n := t.shown(len(findings), briefMembers)
	for _, f := range findings[:n] {
		label := inert.Line(memberLabel(f))
		t.line("    %s  %s", t.paint(cyan, label), t.code(inert.Line(f.Explanation), len(label)+6))
	}
	t.more(len(findings)-n, "findings")
}

func (t *terminal) change(c audit.Change, repeated bool) {
	t.line("\n  %s %s", t.paint(resultStyle(c.Validation.Result), c.Validation.Result.Words()+":"), t.paint(bold, inert.Line(c.Title)))
	if repeated {
		t.prose("  ", 2, dim, shownAbove)
		return
	}
	diff := readableDiff(c)
	if fix, _, added := strings.Cut(diff, "\n--- /dev/null\n"); added && t.options.Brief { // the witness names its test
		diff, t.folded = fix, true
	}
	lines := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	n := t.shown(len(lines), briefDiff)
	for i, text := range lines[:n] {
		if !startsFile(lines, i) {
			t.diffLine(text)
		}
	}
	t.more(len(lines)-n, "lines")
	for _, step := range c.BeforeMerge {
		t.prose("  "+t.paint(yellow, "Before you merge:")+" ", 20, plain, step)
	}
	for _, proof := range c.Validation.Proofs {
		if proof.Name != "scope" || proof.Status != audit.OK {
			t.prose("  "+t.mark(proof.Status)+" ", 4, dim, proofText(proof))
		}
	}
}

func (t *terminal) diffLine(text string) {
	s := plain
	switch {
	case strings.HasPrefix(text, "+++ b/"):
		text, s = text[len("+++ b/"):], cyan
	case strings.HasPrefix(text, "@@"):
		s = dim
	case strings.HasPrefix(text, "+"):
		s = green
	case strings.HasPrefix(text, "-"):
		s = red
	}
	// A diff is never clipped: the end of a line may be what changed.
	t.line("%s", strings.TrimRight("    "+t.paint(s, inert.Terminal(strings.TrimSuffix(text, "\r"))), " "))
}
