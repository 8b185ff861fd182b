package report

import (
	"bufio"
	"fmt"
	"slices"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// witnessWords gives a witness's heading, the sentence after it, and its rows of a label and a text.
func witnessWords(w audit.Witness) (heading, sentence string, rows [][2]string) {
	rows = [][2]string{{"sent", w.Request}, {"before", w.Before}, {"now", w.After}, {"test", w.Test}}
	switch {
	case w.Confirms():
		heading, sentence = "Confirmed:", "a harmless marker broke out."
	case w.Status == audit.Shown:
		heading, sentence = "Shown, not confirmed:", w.Reason
	case w.Status == audit.Harmless:
		heading, sentence, rows[1][0] = "Not shown:", "the marker arrived harmless.", "arrived"
	default:
		heading, sentence = "No witness:", w.Reason
	}
	if w.After == "" && w.Status == audit.Shown {
		rows[1][0] = "reached"
	}
	return heading, sentence, slices.DeleteFunc(rows, func(row [2]string) bool { return row[1] == "" })
}

func (t *terminal) witness(f audit.Finding) {
	if f.Witness == nil {
		return
	}
	heading, sentence, rows := witnessWords(*f.Witness)
	t.line("")
	t.prose("  "+t.paint(bold, heading)+" ", len(heading)+3, plain, sentence)
	for _, row := range rows {
		s := map[string]style{"before": red, "reached": red, "now": green, "test": cyan}[row[0]]
		t.prose("    "+t.paint(dim, fmt.Sprintf("%-7s", row[0]))+" ", 12, s, row[1])
	}
}

func markdownWitness(out *bufio.Writer, f audit.Finding) {
	if f.Witness == nil {
		return
	}
	heading, sentence, rows := witnessWords(*f.Witness)
	fmt.Fprintf(out, "\n**%s** %s\n", heading, inert.Markdown(sentence))
	lead := "\n"
	for _, row := range rows {
		fmt.Fprintf(out, "%s- %s: %s\n", lead, row[0], inert.Code(row[1]))
		lead = ""
	}
}
