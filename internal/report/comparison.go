package report

import (
	"bufio"
	"fmt"
	"strings"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// notices are what a change's reviewer should read before its findings.
func notices(c *audit.Comparison) (lines []string) {
	if c == nil {
		return nil
	}
	for _, ignore := range c.Ignores {
		lines = append(lines, fmt.Sprintf("%s:%d adds an ignore comment, which is honoured: %s", ignore.File, ignore.Line, ignore.Comment))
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

func (t *terminal) comparison(c *audit.Comparison) {
	if lines := notices(c); len(lines) > 0 {
		t.line("%s", t.paint(bold, "About the change"))
		for _, line := range lines {
			t.prose("  - ", 4, plain, line)
		}
		t.line("")
	}
}

func markdownComparison(out *bufio.Writer, c *audit.Comparison) {
	if lines := notices(c); len(lines) > 0 {
		for _, line := range lines {
			fmt.Fprintf(out, "- %s\n", inert.Markdown(line))
		}
		fmt.Fprintln(out)
	}
}
