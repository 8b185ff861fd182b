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

// collect joins one list from every node's output, in the order of the graph.
func collect[T any](s State, list func(Output) []T) []T {
	all := []T{}
	for _, node := range audit.Nodes() {
		all = append(all, list(s[node].Output)...)
	}
	return all
}

// Traces lists every agent run.
func (s State) Traces() []audit.Trace {
	return collect(s, func(o Output) []audit.Trace { return o.Traces })
}

func (s State) checks() []audit.Check {
	return collect(s, func(o Output) []audit.Check { return o.Checks })
}

func (s State) unreported() []audit.Finding {
	return collect(s, func(o Output) []audit.Finding { return o.Unreported })
}

func (s State) outcomes() map[string]string {
	all := map[string]string{}
	for _, node := range audit.Nodes() {
		maps.Copy(all, s[node].Output.Outcomes)
	}
	return all
}

// findings returns a copy of the findings, worst first.
func (s State) findings() []audit.Finding {
	if diagnose := s[audit.NodeDiagnose]; diagnose.Done {
		return append([]audit.Finding{}, diagnose.Output.Findings...)
	}
	return s.candidates()
}

// candidates returns a copy of what the analysts found, worst first.
func (s State) candidates() []audit.Finding {
	all := append([]audit.Finding{}, slices.Concat(s[audit.NodeSecurity].Output.Findings,
		s[audit.NodeQuality].Output.Findings, s[audit.NodeTests].Output.Findings)...)
	audit.SortFindings(all)
	return all
}

func (s State) changes() []audit.Change {
	node := audit.NodePropose
	if s[audit.NodeValidate].Done {
		node = audit.NodeValidate
	}
	return append([]audit.Change{}, s[node].Output.Changes...)
}

// Usage is what the audit's model calls have consumed.
func (s State) Usage() audit.Usage {
	var total audit.Usage
	for _, node := range audit.Nodes() {
		total = total.Plus(s[node].Usage)
	}
	return total
}

// Report is the report so far. It is complete once every node has run and no
// check is partial or failed.
func (s State) Report() audit.Report {
	ingest, usage := s[audit.NodeIngest].Output, s.Usage()
	r := audit.Report{
		Schema: audit.Schema, Target: ingest.Pin.Target, Branch: ingest.Pin.Branch, Commit: ingest.Pin.Commit,
		Model: ingest.Model, CostUSD: usage.CostUSD, Usage: usage,
		MinConfidence: s[audit.NodeScope].Output.MinConfidence,
		Checks:        s.checks(),
		Dependencies:  collect(s, func(o Output) []audit.Dependency { return o.Dependencies }),
		Findings:      s.findings(),
		Changes:       s.changes(),
		PullRequests:  collect(s, func(o Output) []audit.PullRequest { return o.PullRequests }),
	}
	r.Complete = s[audit.NodePR].Done && worst(r.Checks) == audit.OK
	fixes := map[string]*audit.Fix{}
	for _, c := range r.Changes {
		fix := &audit.Fix{Change: c.ID, Title: c.Title, Diff: c.Diff, Result: c.Validation.Result, Validated: c.Validation.Validated()}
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
