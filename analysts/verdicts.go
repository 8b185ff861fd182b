package analysts

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// verdict is an overseen judgement of one candidate, as it is cached.
type verdict struct {
	Dispute string `json:"dispute,omitempty"` // why the candidate is not real or not worth a fix, by a quotation
	Support string `json:"support,omitempty"` // why it is, if a quotation bears that out
	Minor   string `json:"minor,omitempty"`   // why it is not worth a fix, though true
	Unsure  bool   `json:"unsure,omitempty"`
	// Files has the hash of each file, beyond the candidate's own code, that either rests on.
	Files map[string]string `json:"files,omitempty"`
	// Snapshot is set when it rests on a search, whose result any file could change.
	Snapshot string `json:"snapshot,omitempty"`
}

// apply notes a verdict on a finding. Support raises a low one.
func (v verdict) apply(f *audit.Finding) {
	if f.Dispute = v.Dispute; v.Support != "" && f.Confidence == audit.LowConfidence {
		f.Confidence, f.Doubt, f.Support = audit.HighConfidence, "", v.Support
	}
}

const maxReason = 600

// recall gives the cached verdicts that still hold, by ID, and the other candidates in the order to weigh them.
func (a *analyst) recall(ctx context.Context, j judge, findings []audit.Finding) (verdicts map[string]verdict, open []candidate) {
	verdicts = map[string]verdict{}
	audit.SortFindings(findings)
	for _, f := range findings {
		c, err := a.candidate(f)
		var v verdict
		switch {
		case err != nil: // a file that no model may read
		case a.Client.Recall(ctx, j.key(c), &v) && a.holds(v):
			verdicts[f.ID] = v
		default:
			open = append(open, c)
		}
	}
	if byWorth(open); len(verdicts) > 0 {
		audit.Emit(ctx, audit.Event{Kind: audit.Progress, Text: fmt.Sprintf("reused %s on unchanged code", count(len(verdicts), "verdict"))})
	}
	return verdicts, open
}

// key has the ID, since two identical lines in one function can deserve different verdicts.
func (j judge) key(c candidate) string {
	return "verdict\x00" + j.instructions + c.ID + "\x00" + c.content
}

func (a *analyst) holds(v verdict) bool {
	for name, hash := range v.Files {
		if file, _ := a.Project.Snapshot.Stat(name); file.Hash != hash {
			return false
		}
	}
	return v.Snapshot == "" || v.Snapshot == a.digest()
}

// verdictsOf gives the verdicts in a batch's claims, by ID.
func (a *analyst) verdictsOf(b *batch) map[string]verdict {
	verdicts := map[string]verdict{}
	for _, claim := range b.result.Claims {
		if i := slices.IndexFunc(b.candidates, func(f audit.Finding) bool { return f.ID == claim.Candidate }); i >= 0 && claim.Kind != audit.ClaimFinding {
			verdicts[claim.Candidate] = a.verdict(b.candidates[i], claim, b.result.Last())
		}
	}
	return verdicts
}

// remember adds the batches' verdicts to the cache. An interrupted run caches none: its
// answers are kept as they came, and the same batches are needed to find them again.
func (a *analyst) remember(ctx context.Context) {
	for _, b := range a.batches {
		verdicts := a.verdictsOf(b)
		for _, f := range b.candidates {
			v, reached := verdicts[f.ID]
			if c, err := a.candidate(f); reached && err == nil && a.Client.Halted(ctx) == nil {
				a.Client.Remember(ctx, b.judge.key(c), v)
			}
		}
	}
}

// verdict notes all that the model looked at. One with no quotation needs no such care, since it changes nothing in a tool's finding.
func (a *analyst) verdict(f audit.Finding, claim audit.Claim, trace audit.Trace) verdict {
	reason := inert.Clip(inert.Line(a.Mask.Mask(claim.Reason)), maxReason)
	v := verdict{Unsure: claim.Unsure}
	if claim.Minor {
		v.Minor = cmp.Or(reason, "no attack follows from it.")
	}
	switch {
	case claim.Quote == "":
		return v
	case claim.Kind == audit.ClaimDispute:
		v.Dispute = reason
	default:
		v.Support = reason
	}
	v.Files = map[string]string{}
	restOn := func(name string) {
		file, _ := a.Project.Snapshot.Stat(name)
		v.Files[name] = file.Hash
	}
	if !a.along(f, claim) {
		restOn(claim.File)
	}
	for _, step := range trace.Steps {
		switch {
		case step.Tool == "prompt":
		case step.Tool == "read_file" && len(step.Reads) > 0:
			restOn(step.Reads[0].File)
		default:
			v.Snapshot = a.digest()
		}
	}
	return v
}

// along reports whether a claim quotes the candidate's own code.
func (a *analyst) along(f audit.Finding, claim audit.Claim) bool {
	shown, _ := a.codeFor(f)
	for _, e := range shown {
		if e.File == claim.File && e.First <= claim.Line && claim.Line <= e.Last {
			return true
		}
	}
	return false
}
