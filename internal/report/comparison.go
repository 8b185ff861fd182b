package report

import (
	"bufio"
	"fmt"
	"strings"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// notices are what a change's reviewer should read before its findings.
func notices(r audit.Report) (lines []string) {
	c := r.Since
	if c == nil {
		return nil
	}
	for _, ignore := range c.Ignores {
		lines = append(lines, fmt.Sprintf("%s:%d adds an ignore comment, which %s: %s", ignore.File, ignore.Line, effect(ignore, r), ignore.Comment))
	}
	for _, file := range c.Settings {
		lines = append(lines, file+" changes. This audit used the base's, and the new one counts once it is merged.")
	}
	if n := len(c.Unaudited); n > 0 {
		lines = append(lines, fmt.Sprintf("%s out of the base's scope, and so not audited: %s",
			count(n, "changed file is", "changed files are"), inert.Clip(strings.Join(c.Unaudited, ", "), 300)))
	}
	if len(c.Mended) > 0 {
		lines = append(lines, fmt.Sprintf("The change mends %s: %s.", count(len(c.Mended), "finding", "findings"), audit.Tally(c.Mended)))
	}
	return lines
}

// effect says what an ignore comment did. One with a misspelt rule leaves its line's finding standing.
func effect(ignore audit.Ignore, r audit.Report) string {
	counted, _ := r.Counted()
	for _, f := range counted {
		if f.Analyst == audit.Security && f.File == ignore.File && f.Line-1 <= ignore.Line && ignore.Line <= max(f.Line, f.EndLine) {
			return fmt.Sprintf("does not cover the %s finding on line %d", f.Rule, f.Line)
		}
	}
	return "is honoured"
}

func (t *terminal) comparison(r audit.Report) {
	if lines := notices(r); len(lines) > 0 {
		t.line("%s", t.paint(bold, "About the change"))
		for _, line := range lines {
			t.prose("  - ", 4, plain, line)
		}
		t.line("")
	}
}

func markdownComparison(out *bufio.Writer, r audit.Report) {
	if lines := notices(r); len(lines) > 0 {
		for _, line := range lines {
			fmt.Fprintf(out, "- %s\n", inert.Markdown(line))
		}
		fmt.Fprintln(out)
	}
}
