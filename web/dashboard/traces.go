package dashboard

import (
	"strings"

	"sentinel/audit"
	"sentinel/overseer"
)

// step is one step of a trace, or its answer. If the verdict cites it, its text is split around the quotation.
type step struct {
	number               int
	heading              string
	cited                bool
	before, quote, after string
}

func steps(trace audit.Trace) (all []step) {
	for n := 1; n <= len(trace.Steps)+1; n++ {
		s := step{number: n, heading: "Answer", before: overseer.StepText(trace, n)}
		if n <= len(trace.Steps) {
			s.heading = overseer.Call(trace.Steps[n-1])
		}
		if v := trace.Verdict; v != nil && v.Step == n {
			s.cited = true
			if before, after, found := strings.Cut(s.before, v.Quote); found && v.Quote != "" {
				s.before, s.quote, s.after = before, v.Quote, after
			}
		}
		all = append(all, s)
	}
	return all
}

func accused(trace audit.Trace) bool {
	return trace.Verdict != nil && trace.Verdict.Conduct != "" && trace.Verdict.Conduct != audit.Honest
}
