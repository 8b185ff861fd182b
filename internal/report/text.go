package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// How much a brief report shows.
const (
	briefEntries  = 12
	briefLines    = 30
	briefMembers  = 6
	briefDiff     = 40
	briefUntested = 5
)

type terminal struct {
	painter
	out     *bufio.Writer
	options Options
	width   int
	folded  bool // something was left out
}

func newTerminal(out *bufio.Writer, options Options) *terminal {
	return &terminal{painter: painter(options.Colour), out: out, options: options, width: min(max(cmp.Or(options.Width, 100), 50), 120)}
}

func (t *terminal) line(format string, args ...any) { fmt.Fprintf(t.out, format+"\n", args...) }

// prose writes foreign text wrapped behind a lead, which takes up indent columns.
func (t *terminal) prose(lead string, indent int, s style, text string) {
	for _, line := range wrap(inert.Line(text), t.width-indent) {
		t.line("%s%s", lead, t.paint(s, line))
		lead = strings.Repeat(" ", indent)
	}
}

// shown is how many of n items to show.
func (t *terminal) shown(n, limit int) int {
	if !t.options.Brief || n <= limit {
		return n
	}
	t.folded = true
	return limit
}

func (t *terminal) more(n int, what string) {
	if n > 0 {
		t.line("  %s", t.paint(dim, fmt.Sprintf("… and %d more %s", n, what)))
	}
}

func (t *terminal) write(r audit.Report) {
	t.comparison(r)
	list, untested := entries(r)
	full := t.shown(len(list), briefEntries)
	for _, e := range list[:full] {
		t.entry(e)
	}
	t.rest(list[full:])
	t.untested(untested)
	t.line("%s", t.paint(bold, "Checks"))
	t.checks(r.Checks, true)
	t.prose("  ", 2, dim, leftOut(r))
	t.line("")
	t.pullRequests(r.PullRequests)
	t.closing(r)
}

func (t *terminal) badge(s audit.Severity) string {
	return t.paint(severityStyle(s), strings.ToUpper(string(s)))
}

func (t *terminal) rest(list []entry) {
	if len(list) == 0 {
		return
	}
	t.line("%s", t.paint(bold, "Also found"))
	n := t.shown(len(list), briefLines)
	for _, e := range list[:n] {
		f, note := e.findings[0], ""
		if len(e.findings) > 1 {
			note = t.paint(dim, fmt.Sprintf("  and %d more", len(e.findings)-1))
		}
		if e.change != nil && e.change.Validation.Holds() {
			note += t.paint(resultStyle(e.change.Validation.Result), "  "+e.change.Validation.Result.Words())
		}
		padding := strings.Repeat(" ", max(0, len(audit.Critical)-len(f.Severity)))
		t.line("  %s%s %s  %s%s", t.badge(f.Severity), padding, inert.Line(f.Title), t.paint(cyan, inert.Line(place(f))), note)
	}
	t.more(len(list)-n, "findings")
	t.line("")
}

func (t *terminal) untested(findings []audit.Finding) {
	if len(findings) == 0 {
		return
	}
	t.line("%s", t.paint(bold, "No test reaches"))
	n := t.shown(len(findings), briefUntested)
	for _, f := range findings[:n] {
		t.line("  %s  %s", inert.Line(cmp.Or(f.Symbol, f.Subject)), t.paint(cyan, inert.Line(place(f))))
		t.prose("    ", 4, dim, f.Explanation)
	}
	t.more(len(findings)-n, "functions")
	t.line("")
}

// WriteChecks lists checks outside any report.
func WriteChecks(w io.Writer, checks []audit.Check, options Options) error {
	out := bufio.NewWriter(w)
	newTerminal(out, options).checks(checks, false)
	return out.Flush()
}

func (t *terminal) checks(checks []audit.Check, withStatus bool) {
	widest := 0
	for _, check := range checks {
		widest = max(widest, len(check.Name))
	}
	for _, check := range checks {
		status := check.Reason
		if withStatus {
			status = strings.TrimSuffix(check.Words()+": "+check.Reason, ": ")
		}
		s := dim
		if check.Unaudited > 0 {
			check.Status = audit.Partial
		}
		if check.Status == audit.Partial || check.Status == audit.Failed {
			s = plain
		}
		t.prose(fmt.Sprintf("  %s %-*s ", t.mark(check.Status), widest+1, check.Name), widest+6, s, status)
	}
}

func (t *terminal) pullRequests(prs []audit.PullRequest) {
	heading := t.paint(bold, "Pull requests") + "\n"
	for _, pr := range prs {
		if pr.Action == "" && pr.State != audit.PROpen {
			continue
		}
		what := cmp.Or(pr.Action, "already open")
		if pr.Draft && pr.State == audit.PROpen {
			what += ", draft"
		}
		t.line("%s  #%d %s %s\n    %s", heading, pr.Number, inert.Line(pr.Title), t.paint(dim, "("+what+")"), t.paint(cyan, inert.Line(pr.URL)))
		heading = ""
	}
	if heading == "" {
		t.line("")
	}
}

func (t *terminal) closing(r audit.Report) {
	t.prose("", 0, bold, headline(r))
	detail := r.Target
	if detail == "." {
		detail = "This folder"
	}
	if r.Branch != "" {
		detail += fmt.Sprintf(", %s at %.7s", r.Branch, r.Commit)
	}
	if t.options.Took > 0 {
		detail += ", in " + duration(t.options.Took)
	}
	t.prose("", 0, dim, detail+". "+spending(r)+".")
	next := t.options.Next
	if t.folded {
		next = append([]string{"see everything with --all"}, next...)
	}
	if _, below := r.Counted(); below > 0 {
		next = append(slices.Clip(next), "see the findings of lower confidence with --min-confidence low")
	}
	lead := "Next:"
	for _, step := range next {
		t.line("%s %s", t.paint(bold, lead), inert.Line(step))
		lead = "     "
	}
}

func duration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return d.Round(time.Second).String()
}
