package analysts

import (
	"context"
	"slices"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// isObjection tells a review's claim against a tool's finding from a finding of its own.
func isObjection(claim audit.Claim) bool { return claim.Kind == audit.ClaimFinding && claim.Minor }

// weighObjections has a fresh conversation weigh the tools' findings that the review objected to. The review has read more
// than weighing is shown, and also sees the findings that were not weighed. Its objection alone lowers nothing.
func (r *review) weighObjections(ctx context.Context, tools []audit.Finding) map[string]verdict {
	if !r.mayLower() {
		return nil
	}
	var objections []audit.Claim
	for _, p := range r.all {
		objections = append(objections, slices.DeleteFunc(slices.Clone(r.claims[p]), func(c audit.Claim) bool { return !isObjection(c) })...)
	}
	var questioned []audit.Finding
	for _, f := range settled(tools) {
		i := slices.IndexFunc(objections, func(c audit.Claim) bool {
			return c.Rule == f.Rule && c.File == f.File && slices.Contains(r.agent.Code.Sites(f), c.Line)
		})
		if i >= 0 {
			f.Explanation = "A reviewer objects: " + inert.Clip(inert.Line(r.Mask.Mask(objections[i].Reason)), maxObjection) + " The scanner: " + f.Explanation
			questioned = append(questioned, f)
		}
	}
	return r.weigh(ctx, judge{r.triage.instructions, r.refuter.share}, questioned)
}

const maxObjection = 200
