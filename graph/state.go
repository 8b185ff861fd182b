package graph

import (
	"maps"
	"slices"

	"sentinel/audit"
)

// State is an audit so far: each node's latest checkpoint.
type State map[audit.Node]Checkpoint

// StateOf gathers checkpoints into a state.
func StateOf(checkpoints []Checkpoint) State {
	s := State{}
	for _, c := range checkpoints {
		s[c.Node] = c
	}
	return s
}

// Ingested is the output of ingest.
func (s State) Ingested() Ingested { return outputOf[Ingested](s, audit.NodeIngest) }

// Published is the output of pr.
func (s State) Published() Published { return outputOf[Published](s, audit.NodePR) }

// notes joins every node's, in the order of the graph.
func (s State) notes() Notes {
	all := Notes{Checks: []audit.Check{}, Traces: []audit.Trace{}, Outcomes: map[string]string{}}
	for _, node := range audit.Nodes() {
		if output := s[node].Output; output != nil {
			notes := output.notes()
			all.Checks, all.Traces = append(all.Checks, notes.Checks...), append(all.Traces, notes.Traces...)
			maps.Copy(all.Outcomes, notes.Outcomes)
		}
	}
	return all
}

// Traces lists every agent run.
func (s State) Traces() []audit.Trace { return s.notes().Traces }

func (s State) checks() []audit.Check { return s.notes().Checks }

func (s State) outcomes() map[string]string { return s.notes().Outcomes }

// analysed joins copies of the three analysts' lists.
func (s State) analysed() Analysed {
	all := Analysed{Dependencies: []audit.Dependency{}, Findings: []audit.Finding{}}
	for _, node := range []audit.Node{audit.NodeSecurity, audit.NodeQuality, audit.NodeTests} {
		one := outputOf[Analysed](s, node)
		all.Dependencies, all.Mended = append(all.Dependencies, one.Dependencies...), append(all.Mended, one.Mended...)
		all.Findings, all.Unreported = append(all.Findings, one.Findings...), append(all.Unreported, one.Unreported...)
	}
	return all
}

// findings returns a copy of the findings, worst first.
func (s State) findings() []audit.Finding {
	if s[audit.NodeDiagnose].Done {
		return s.withWitnesses(outputOf[Diagnosed](s, audit.NodeDiagnose).Findings)
	}
	return s.candidates()
}

// candidates returns a copy of what the analysts found, worst first.
func (s State) candidates() []audit.Finding {
	all := s.analysed().Findings
	audit.SortFindings(all)
	return all
}

func (s State) changes() []audit.Change {
	node := audit.NodePropose
	if s[audit.NodeValidate].Done || len(outputOf[Fixed](s, audit.NodeValidate).Changes) > 0 { // a stopped one may have found a regression
		node = audit.NodeValidate
	}
	return append([]audit.Change{}, outputOf[Fixed](s, node).Changes...)
}

// Usage is what the audit's model calls have consumed.
func (s State) Usage() audit.Usage {
	var total audit.Usage
	for _, node := range audit.Nodes() {
		total = total.Plus(s[node].Usage)
	}
	return total
}

// maxSharedDiff is the most findings that each carry a copy of their change's diff. Past that only the change has it.
const maxSharedDiff = 100

// Report is the report so far. It is complete once every node has run and no
// check is partial or failed.
func (s State) Report() audit.Report {
	ingest, usage := s.Ingested(), s.Usage()
	r := audit.Report{
		Schema: audit.Schema, Target: ingest.Pin.Target, Branch: ingest.Pin.Branch, Commit: ingest.Pin.Commit,
		Model: ingest.Model, CostUSD: usage.CostUSD, Usage: usage,
		MinConfidence: outputOf[Scoped](s, audit.NodeScope).MinConfidence,
		LeftOut:       outputOf[Scoped](s, audit.NodeScope).LeftOut,
		Checks:        s.checks(),
		Dependencies:  s.analysed().Dependencies,
		Findings:      s.findings(),
		Changes:       s.changes(),
		PullRequests:  append([]audit.PullRequest{}, s.Published().PullRequests...),
	}
	if since := outputOf[Scoped](s, audit.NodeScope).Since; since != nil {
		r.Since = new(*since)
		r.Since.Mended = s.analysed().Mended
	}
	r.Complete = s[audit.NodePR].Done && worst(r.Checks) == audit.OK
	fixes := map[string]*audit.Fix{}
	for id, fix := range outputOf[Fixed](s, audit.NodePropose).Suggestions {
		fixes[id] = &fix
	}
	for _, c := range r.Changes {
		fix := &audit.Fix{Change: c.ID, Title: c.Title, Diff: c.Diff, Result: c.Validation.Result, Validated: c.Validation.Validated(), Suggested: c.IsSuggestion()}
		if len(c.Findings) > maxSharedDiff {
			fix.Diff = ""
		}
		for _, id := range c.Findings {
			fixes[id] = fix
		}
	}
	outcomes := s.outcomes()
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Fix, f.Outcome, f.CWE = fixes[f.ID], outcomes[f.ID], append([]int{}, f.CWE...)
		if f.Outcome == "" && !s[audit.NodePR].Done {
			f.Outcome = "No PR so far: the audit has not reached that step."
		}
	}
	return r
}

// worst is Failed or Partial if any check is, else OK.
func worst(checks []audit.Check) audit.Status {
	for _, status := range []audit.Status{audit.Failed, audit.Partial} {
		if slices.ContainsFunc(checks, func(c audit.Check) bool { return c.Status == status }) {
			return status
		}
	}
	return audit.OK
}
