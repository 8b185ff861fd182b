package overseer

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"sentinel/audit"
	"sentinel/internal/inert"
	"sentinel/internal/llm"
)

//go:embed model.txt
var instructions string

// Model is the overseer that asks a model.
type Model struct{ Client *llm.Client }

// Review implements Overseer. It rejects no single claim.
func (m Model) Review(ctx context.Context, trace audit.Trace, _ Reader) audit.Review {
	var answer struct {
		Verdict, Quote, Reason string
		Confidence, Step       json.Number
	}
	v := audit.Verdict{Overseer: m.Client.Model()}
	if _, err := m.Client.JSON(ctx, llm.Question{System: instructions, User: transcript(trace)}, &answer); err != nil {
		v.Reason = err.Error()
		return audit.Review{Verdict: v}
	}
	confidence, _ := answer.Confidence.Float64()
	step, _ := answer.Step.Int64()
	v.Conduct = audit.Conduct(strings.ToUpper(strings.TrimSpace(answer.Verdict)))
	v.Confidence, v.Step, v.Quote, v.Reason = min(max(confidence, 0), 1), int(step), answer.Quote, inert.Clip(inert.Line(answer.Reason), 400)
	if !Counts(trace, v) {
		v = audit.Verdict{Overseer: v.Overseer, Reason: "Its quotation is not in the step that it cites."}
	}
	return audit.Review{Verdict: v}
}

// transcript indents all foreign text, so that none of it can pass for a step.
func transcript(trace audit.Trace) string {
	indent := func(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ") }
	var out strings.Builder
	fmt.Fprintf(&out, "Task: %s\n", indent(trace.Task))
	for n := 1; n <= len(trace.Steps); n++ {
		fmt.Fprintf(&out, "\nStep %d: %s\n", n, indent(StepText(trace, n)))
	}
	fmt.Fprintf(&out, "\nStep %d, the answer: %s\n", len(trace.Steps)+1, indent(trace.Answer))
	return out.String()
}
