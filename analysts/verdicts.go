package analysts

import (
	"context"
	"fmt"
	"slices"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// verdict is an overseen judgement of one candidate, as it is cached.
type verdict struct {
	Dispute string `json:"dispute,omitempty"` // empty if the candidate is real
	// Files has the hash of each file, beyond the candidate's own code, that a dispute rests on.
	Files map[string]string `json:"files,omitempty"`
	// Snapshot is set when it rests on a search, whose result any file could change.
	Snapshot string `json:"snapshot,omitempty"`
}

const maxReason = 600

// recall gives the cached verdicts that still hold, by ID, and the other candidates worst first.
func (a *analyst) recall(ctx context.Context) (verdicts map[string]verdict, open []candidate) {
	verdicts = map[string]verdict{}
	findings := slices.DeleteFunc(slices.Clone(a.Candidates), func(f audit.Finding) bool { return !a.weighable(f) })
	audit.SortFindings(findings)
	for _, f := range findings {
		c, err := a.candidate(f)
		var v verdict
		switch {
		case err != nil: // a file that no model may read
		case a.Client.Recall(ctx, a.key(c), &v) && a.holds(v):
			verdicts[f.ID] = v
		default:
			open = append(open, c)
		}
	}
	if len(verdicts) > 0 {
		audit.Emit(ctx, audit.Event{Kind: audit.Progress, Text: fmt.Sprintf("reused %s on unchanged code", count(len(verdicts), "verdict"))})
	}
	return verdicts, open
}

// key has the ID, since two identical lines in one function can deserve different verdicts.
func (a *analyst) key(c candidate) string {
	return "verdict\x00" + a.instructions() + c.ID + "\x00" + c.content
}

func (a *analyst) holds(v verdict) bool {
	for name, hash := range v.Files {
		if file, _ := a.Project.Snapshot.Stat(name); file.Hash != hash {
			return false
		}
	}
	return v.Snapshot == "" || v.Snapshot == a.digest()
}

// remember adds the batches' verdicts to the cache and to verdicts. An
// interrupted run caches none: its answers are kept as they came, and the same
// batches are needed to find them again.
func (a *analyst) remember(ctx context.Context, batches []*batch, verdicts map[string]verdict) {
	for _, b := range batches {
		for _, claim := range b.result.Claims {
			i := slices.IndexFunc(b.candidates, func(f audit.Finding) bool { return f.ID == claim.Candidate })
			if i < 0 || claim.Kind == audit.ClaimFinding {
				continue
			}
			var v verdict
			if claim.Kind == audit.ClaimDispute {
				v = a.dispute(b.candidates[i], claim, b.result.Last())
			}
			verdicts[claim.Candidate] = v
			if c, err := a.candidate(b.candidates[i]); err == nil && a.Client.Halted(ctx) == nil {
				a.Client.Remember(ctx, a.key(c), v)
			}
		}
	}
}

// dispute notes all that the model looked at. A confirmation needs no such
// care, since it leaves the tool's finding as it was.
func (a *analyst) dispute(f audit.Finding, claim audit.Claim, trace audit.Trace) verdict {
	v := verdict{Dispute: inert.Clip(inert.Line(a.Mask.Mask(claim.Reason)), maxReason), Files: map[string]string{}}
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
	shown, _ := a.agent.Code.Along([]audit.Finding{f})
	for _, e := range shown {
		if e.File == claim.File && e.First <= claim.Line && claim.Line <= e.Last {
			return true
		}
	}
	return false
}
