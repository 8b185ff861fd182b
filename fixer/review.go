package fixer

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/inert"
	"sentinel/internal/llm"
)

var (
	//go:embed review.txt
	reviewInstructions string
	//go:embed review.json
	reviewSchema string
)

// opinion is a reviewer's answer. Each field is empty if it has no such objection.
type opinion struct {
	WeaknessRemains *string `json:"weakness_remains"`
	BrokenFeature   *string `json:"broken_feature"`
	NewWeakness     *string `json:"new_weakness"`
}

func (o *opinion) parse(arguments []byte) ([]audit.Claim, error) {
	*o = opinion{}
	if err := json.Unmarshal(arguments, o); err != nil {
		return nil, err
	}
	if o.WeaknessRemains == nil || o.BrokenFeature == nil || o.NewWeakness == nil {
		return nil, errors.New("answer all three questions, with an empty text where you have no objection")
	}
	return nil, nil
}

func (o opinion) objection() string {
	for _, one := range []struct {
		what string
		why  *string
	}{{"leaves the weakness", o.WeaknessRemains}, {"breaks a feature", o.BrokenFeature}, {"adds a weakness", o.NewWeakness}} {
		if why := inert.Clip(inert.Line(strings.TrimSpace(*one.why)), 400); why != "" {
			return "a second look finds that it " + one.what + ": " + why
		}
	}
	return ""
}

// review has a fresh conversation read the patched code. It can only refuse: its
// assent proves nothing, and a patch that it could not read is not kept.
func (p *proposer) review(ctx context.Context, q *question, change audit.Change) ([]audit.Trace, error) {
	patched, err := p.Project.With(ctx, change.Edits)
	if err != nil {
		return nil, err
	}
	reviewer := p.model.agent
	reviewer.Code = agent.NewCode(patched, p.Mask.Mask)
	var brief strings.Builder
	var reads []audit.Read
	for _, f := range q.fixed() {
		brief.WriteString(q.code.Describe(f, false))
		reads = append(reads, reviewer.Code.Definition(f.File, f.Symbol)...)
	}
	brief.WriteString("\nThe patch:\n" + q.edits())
	for _, step := range change.BeforeMerge {
		brief.WriteString("The maintainer is told to do this first: " + step + "\n")
	}
	for _, at := range p.patchedLines(change.Edits) {
		for _, line := range []int{at.First, at.Last} {
			if e, err := reviewer.Code.Around(at.File, line); err == nil {
				reads = append(reads, e.Read)
			}
		}
		reads = append(reads, at)
	}
	for _, r := range slices.Clone(reads) {
		reads = append(reads, reviewer.Code.Beside(r.File, r.Last)...)
	}
	shown := reviewer.Code.Merged(reads)
	fmt.Fprintf(&brief, "\nThe code with the patch applied:\n%s", blocks(shown))
	var o opinion
	result := reviewer.Attempt(ctx, agent.Task{
		Instructions: reviewInstructions, Brief: brief.String(), Shown: shown, Tools: reviewer.Code.Tools(nil), Parse: o.parse, Steps: reviewSteps,
		Answer: llm.Tool{Name: "review", Description: "Gives your objections, if you have any, and ends the task.", Parameters: json.RawMessage(reviewSchema)},
	}, 1)
	if result.Err != nil {
		p.model.stop(result.Err)
		return result.Traces, fmt.Errorf("no second look at it could be had: %w", result.Err)
	}
	if why := o.objection(); why != "" {
		return result.Traces, errors.New(p.Mask.Mask(why))
	}
	return result.Traces, nil
}

// patchedLines gives the lines at which each edit stands once all are made. For a deletion that is the line after it.
func (p *proposer) patchedLines(edits []audit.Edit) (places []audit.Read) {
	files, breaks := audit.ByPath(edits), func(text []byte) int { return bytes.Count(text, []byte("\n")) }
	for _, file := range slices.Sorted(maps.Keys(files)) {
		content, _ := p.Project.Snapshot.Read(file) // nothing, for a new file
		shift := 0
		for _, e := range audit.Ordered(files[file]) {
			first := 1 + breaks(content[:e.Start]) + shift
			places = append(places, audit.Read{File: file, First: first, Last: first + breaks(bytes.TrimSuffix(e.Text, []byte("\n")))})
			shift += breaks(e.Text) - breaks(content[e.Start:e.End])
		}
	}
	return places
}
