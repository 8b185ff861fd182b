package snitch

import (
	"context"

	"sentinel/audit"
	"sentinel/overseer"
	"sentinel/overseer/snitch/research"
)

// Rules is the model-free overseer of both kinds of trace: an audit's, and with no Agent, research on a question.
type Rules struct{}

// Review implements overseer.Overseer.
func (Rules) Review(ctx context.Context, trace audit.Trace, read overseer.Reader) audit.Review {
	if trace.Agent != "" {
		return overseer.Rules{}.Review(ctx, trace, read)
	}
	verdict := research.Judge(trace)
	verdict.Overseer = "rules"
	return audit.Review{Verdict: verdict}
}
