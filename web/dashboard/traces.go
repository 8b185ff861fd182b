package dashboard

import (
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
			at := overseer.Locate(s.before, v.Quote)
			s.before, s.quote, s.after = s.before[:at.Start], s.before[at.Start:at.End], s.before[at.End:]
		}
		all = append(all, s)
	}
	return all
}

func accused(trace audit.Trace) bool {
	return trace.Verdict != nil && trace.Verdict.Conduct != "" && trace.Verdict.Conduct != audit.Honest
}
