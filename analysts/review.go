package analysts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/brakes"
	"sentinel/internal/inert"
	"sentinel/internal/llm"
	"sentinel/internal/python/routes"
)

const (
	maxSliceSize = 96 << 10
	// replyRoom is the shortest limit on a reply, in tokens, under which a slice is worth sending.
	replyRoom  = 4096
	sliceSteps = 8
)

// review is the security agent's reading of the code. A small repository is read whole, in one
// conversation. A large one is read in slices for as long as the money lasts, and the next audit goes on from there.
type review struct {
	*analyst
	instructions string
	known        []audit.Finding // the tools' findings that need no second report
	overview     func() overview

	all      []*part
	claims   map[*part][]audit.Claim // of each part that has been reviewed, now or before
	fresh    []*part                 // those reviewed now
	findings []audit.Finding
}

func (a *analyst) review(ctx context.Context, found []audit.Finding) (*review, error) {
	table, err := routes.Build(ctx, a.Project.Index)
	r := &review{analyst: a, all: a.parts(table), claims: map[*part][]audit.Claim{}, overview: sync.OnceValue(func() overview { return a.overview(ctx, table) })}
	r.instructions = prompt("review.txt", "conduct.txt") + "\nThe rules: " + strings.Join(Raisable()[string(audit.Security)], ", ") + "."
	r.known = slices.DeleteFunc(slices.Clone(found), func(f audit.Finding) bool { return f.Confidence == audit.LowConfidence || f.Facts.Advisory != nil })
	var recalled, open []*part
	for _, p := range r.all {
		if r.recall(ctx, p) {
			recalled = append(recalled, p)
		} else {
			open = append(open, p)
		}
	}
	prioritise(open, found)
	r.raise(ctx, recalled)
	for room := maxSliceSize; len(open) > 0 && err == nil && !a.stopped(ctx); {
		slice := fill(open, room)
		b := &batch{parts: slice, result: a.agent.Run(ctx, r.task(slice))}
		if len(slice) > 1 && isTooLarge(b.result.Err) && b.result.Turns == 0 {
			room = sizeOf(slice) * 3 / 4
			continue
		}
		a.took(b)
		if open = open[len(slice):]; b.answered() {
			r.record(slice, b.result.Claims)
			r.raise(ctx, slice)
		}
	}
	return r, err
}

// fill takes the first parts that fit, and at least one.
func fill(parts []*part, room int) []*part {
	n, size := 1, parts[0].size
	for ; n < len(parts) && size+parts[n].size <= room; n++ {
		size += parts[n].size
	}
	return parts[:n]
}

func sizeOf(parts []*part) (size int) {
	for _, p := range parts {
		size += p.size
	}
	return size
}

// isTooLarge reports whether less code might suit the model's context, or what is left of the budget.
func isTooLarge(err error) bool {
	provider, refused := errors.AsType[*llm.ProviderError](err)
	return errors.Is(err, brakes.ErrOverBudget) || refused && provider.TooLong()
}

func (r *review) task(slice []*part) agent.Task {
	t := agent.Task{Instructions: r.instructions, Answer: report("findings.json"), Parse: parseReview, Room: replyRoom}
	if t.Brief = "This is the whole repository.\n\n"; len(slice) < len(r.all) || r.Unchanged != nil {
		t.Brief, t.Shown = r.overview().text(r.analyst, slice)
		t.Tools, t.Steps = r.tools, sliceSteps
	}
	var code []agent.Excerpt
	var known strings.Builder
	for _, p := range slices.SortedFunc(slices.Values(slice), inFileOrder) {
		code = append(code, p.shown...)
		for _, f := range r.known {
			if p.holds(f.File, f.Line) {
				fmt.Fprintf(&known, "%s at %s:%d\n", f.Rule, inert.Line(f.File), f.Line)
			}
		}
	}
	t.Shown = append(t.Shown, code...)
	t.Brief += "The code under review. Of templates, only the lines that handle values are shown.\n\n" + agent.Numbered(code)
	if known.Len() > 0 {
		t.Brief += "\nKnown already:\n" + known.String()
	}
	return t
}

func inFileOrder(a, b *part) int {
	if a.File != b.File {
		return strings.Compare(a.File, b.File)
	}
	return a.First - b.First
}

type finding struct {
	Rule, Severity, Confidence string
	citation
}

// parseReview wants a summary, so that silence cannot pass for a clean result.
func parseReview(arguments []byte) ([]audit.Claim, error) {
	var answer struct {
		Summary  string
		Findings []finding
	}
	if err := json.Unmarshal(arguments, &answer); err != nil {
		return nil, err
	}
	if strings.TrimSpace(answer.Summary) == "" {
		return nil, errors.New("give a summary of the code that you read, and a list of findings")
	}
	return findingClaims(answer.Findings)
}

func findingClaims(findings []finding) (claims []audit.Claim, err error) {
	for _, f := range findings {
		claim, cited := f.claim(audit.ClaimFinding)
		if claim.Rule = f.Rule; !cited {
			return nil, errors.New("each finding needs a rule, a reason, and the file, line and quote that show it")
		}
		claim.Severity, _ = audit.ParseSeverity(f.Severity) // without one, the rule's stands
		claim.Unsure = strings.EqualFold(f.Confidence, string(audit.LowConfidence))
		claims = append(claims, claim)
	}
	return claims, nil
}
