package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"sentinel/audit"
)

// WriteRules lists rules a line each or, with explain, in full.
func WriteRules(w io.Writer, format Format, rules []audit.Rule, explain bool) error {
	if format == JSON {
		for i := range rules {
			rules[i].CWE = append([]int{}, rules[i].CWE...)
		}
		return writeJSON(w, rules)
	}
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, rule := range rules {
		var weaknesses []string
		for _, cwe := range rule.CWE {
			weaknesses = append(weaknesses, fmt.Sprint("CWE-", cwe))
		}
		if !explain {
			fmt.Fprintf(out, "%s\t%s\t%s\t%s\n", rule.ID, rule.Severity, append(weaknesses, "-")[0], rule.Title)
			continue
		}
		if i > 0 {
			fmt.Fprintln(out)
		}
		facts := append([]string{string(rule.Severity), string(audit.TierOf(rule.Analyst, rule.Tier))}, weaknesses...)
		fmt.Fprintf(out, "%s: %s (%s)\n\n%s\n\n%s\n", rule.ID, rule.Title, strings.Join(facts, ", "), paragraphs(rule.Doc), paragraphs("Advice: "+rule.Advice))
	}
	if !explain {
		fmt.Fprintln(out, "\n`sentinel rules RULE` explains one.")
	}
	return out.Flush()
}

func paragraphs(text string) string {
	parts := strings.Split(strings.TrimSpace(text), "\n\n")
	for i, part := range parts {
		parts[i] = strings.Join(wrap(part, 90), "\n")
	}
	return strings.Join(parts, "\n\n")
}
