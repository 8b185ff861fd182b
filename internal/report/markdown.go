package report

import (
	"bufio"
	"cmp"
	"fmt"
	"path"
	"strings"

	"sentinel/audit"
	"sentinel/internal/inert"
)

func writeMarkdown(out *bufio.Writer, r audit.Report) {
	fmt.Fprintf(out, "# Sentinel audit of %s\n\n**%s** %s.\n\n", inert.Code(r.Target), headline(r), inert.Markdown(spending(r)))
	markdownComparison(out, r)
	fmt.Fprint(out, "| Check | Status | Detail |\n|---|---|---|\n")
	for _, check := range r.Checks {
		fmt.Fprintf(out, "| %s | %s | %s |\n", check.Name, check.Words(), inert.Cell(inert.Markdown(check.Reason)))
	}
	if left := leftOut(r); left != "" {
		fmt.Fprintf(out, "\n%s\n", left)
	}
	list, untested := entries(r)
	for _, e := range list {
		markdownEntry(out, e)
	}
	if len(untested) > 0 {
		fmt.Fprint(out, "\n## No test reaches\n\n")
	}
	for _, f := range untested {
		fmt.Fprintf(out, "- %s at %s: %s\n", inert.Code(cmp.Or(f.Symbol, f.Subject)), inert.Code(place(f)), inert.Markdown(f.Explanation))
	}
}

func markdownEntry(out *bufio.Writer, e entry) {
	f := e.findings[0]
	fmt.Fprintf(out, "\n## %s: %s\n\n%s (%s)\n\n%s\n", strings.ToUpper(string(f.Severity)), inert.Markdown(f.Title),
		inert.Code(place(f)), inert.Markdown(ruleLabel(f)), inert.Markdown(f.Explanation))
	if f.Doubt != "" {
		fmt.Fprintf(out, "\nLow confidence: %s\n", inert.Markdown(f.Doubt))
	}
	if f.ByModel {
		fmt.Fprint(out, "\nFound by the model; no rule can confirm it.\n")
	}
	if f.Support != "" {
		fmt.Fprintf(out, "\nThe model bears this out: %s\n", inert.Markdown(f.Support))
	}
	if f.Dispute != "" {
		fmt.Fprintf(out, "\nThe model doubts this: %s\n", inert.Markdown(f.Dispute))
	}
	if f.Evidence != "" {
		fmt.Fprintf(out, "\n%s", inert.Block(map[string]string{".py": "python"}[path.Ext(f.File)], f.Evidence))
	}
	if len(f.Path) > 1 {
		fmt.Fprintln(out)
		for i, hop := range f.Path {
			fmt.Fprintf(out, "%d. %s %s: %s\n", i+1, inert.Code(fmt.Sprintf("%s:%d", hop.File, hop.Line)), inert.Markdown(hop.Note), inert.Code(hop.Code))
		}
	}
	markdownWitness(out, f)
	if len(e.findings) > 1 {
		fmt.Fprint(out, "\nAlso:\n\n")
	}
	for _, other := range e.findings[1:] {
		fmt.Fprintf(out, "- %s %s\n", inert.Code(memberLabel(other)), inert.Markdown(other.Explanation))
	}
	if e.change != nil {
		markdownChange(out, *e.change, e.repeated)
	} else if advice := e.advice(); advice != "" {
		fmt.Fprintf(out, "\n**Advice:** %s\n", inert.Markdown(advice))
	}
	if outcome := e.outcome(); outcome != "" {
		fmt.Fprintf(out, "\n%s\n", inert.Markdown(outcome))
	}
}

func markdownChange(out *bufio.Writer, c audit.Change, repeated bool) {
	fmt.Fprintf(out, "\n**%s:** %s\n\n", c.Validation.Result.Words(), inert.Markdown(c.Title))
	if repeated {
		fmt.Fprintln(out, shownAbove)
		return
	}
	fmt.Fprintln(out, inert.Block("diff", readableDiff(c)))
	for _, step := range c.BeforeMerge {
		fmt.Fprintf(out, "- **Before you merge:** %s\n", inert.Markdown(step))
	}
	for _, proof := range c.Validation.Proofs {
		fmt.Fprintf(out, "- %s %s\n", painter(false).mark(proof.Status), inert.Markdown(proofText(proof)))
	}
}
