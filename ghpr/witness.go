package ghpr

import (
	"strings"

	"sentinel/audit"
)

// witness tells what a generated test showed of a finding, if one was tried.
func (q quoter) witness(w *audit.Witness) string {
	switch {
	case w == nil:
		return ""
	case w.Status == audit.Unreached:
		return "**Not shown by a test.** " + q.prose(w.Reason)
	}
	text := strings.TrimSpace("**Shown by a test.** A harmless marker changed what reached the sink. "+q.prose(w.Reason)) + "\n\n"
	if w.Status == audit.Harmless {
		text = "**A test's marker arrived, and changed nothing.** Other input may.\n\n"
	}
	for _, row := range [][2]string{{"Sent", w.Request}, {"Reached the sink", w.Before}, {"With the fix", w.After}, {"Regression test", w.Test}} {
		if row[1] != "" {
			text += "- " + row[0] + ": " + q.code(row[1]) + "\n"
		}
	}
	return text
}
