package analysts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/agent"
)

const (
	maxWholeSize = 96 << 10
	maxSliceSize = 64 << 10
	// likelyRead is about how much code the default cap pays for.
	likelyRead = 3 * maxSliceSize
	// replyRoom is the shortest limit on a reply, in tokens, under which a slice is worth sending.
	replyRoom = 4096
)

// review is the security agent's reading of the code. A small repository is read whole, in one
// conversation. A large one is read in slices for as long as the money lasts, and the next audit goes on from there.
// It has no tools, since each turn would pay for the slice again: what it must assume, the second look looks up.
type review struct {
	*analyst
	instructions string
	overview     func() overview

	all                []*part
	claims             map[*part][]audit.Claim // of each part that has been reviewed, now or before
	fresh              []*part                 // those reviewed now
	skipped            int                     // checks that got no answer, even when asked for again
	recalled, findings []audit.Finding
	disputed           []audit.Finding // the tools', which a repeat does not raise
	doubted            []audit.Finding // the tools' other low ones, which it does
}

// newReview takes up what earlier audits read. It comes before any call, since they may have found secrets to hide.
func (a *analyst) newReview(ctx context.Context) *review {
	escaping := !slices.ContainsFunc(a.Candidates, func(f audit.Finding) bool { return f.Rule == "autoescape-off" })
	r := &review{analyst: a, all: a.parts(escaping), claims: map[*part][]audit.Claim{}, overview: sync.OnceValue(func() overview { return a.overview(ctx) })}
	r.instructions = prompt("review.txt", "conduct.txt") + "\nThe rules: " + strings.Join(Raisable()[string(audit.Security)], ", ") + "."
	for _, p := range r.all {
		if r.recall(ctx, p) {
			r.recalled = append(r.recalled, r.findingsIn(p)...)
		}
	}
	return r
}

// read reviews the parts that no audit has, given the tools' findings as they were weighed.
func (r *review) read(ctx context.Context, found []audit.Finding) {
	r.known = settled(found)
	r.disputed = slices.DeleteFunc(slices.Clone(found), func(f audit.Finding) bool { return f.Dispute == "" })
	r.doubted = slices.DeleteFunc(slices.Clone(found), func(f audit.Finding) bool { return f.Dispute != "" || f.Confidence != audit.LowConfidence })
	r.raise(ctx, r.recalled)
	open := r.prioritise(slices.DeleteFunc(slices.Clone(r.all), r.isRead), found, r.routes)
	for room := maxWholeSize; len(open) > 0 && !r.stopped(ctx); {
		slice := open // a rest that fits one call is spared another's instructions and overview
		if sizeOf(open) > room {
			slice = fill(open, min(room, maxSliceSize))
		}
		b := r.ask(ctx, slice, "")
		if len(slice) > 1 && b.wasTooLarge() {
			room = sizeOf(slice) * 3 / 4
			continue
		}
		r.took(b)
		if open = open[len(slice):]; b.answered() {
			r.record(slice, slices.Concat(b.result.Claims, r.askAgain(ctx, b)))
			r.raise(ctx, r.findingsIn(slice...))
		}
	}
}

// ask holds the conversation on a slice.
func (r *review) ask(ctx context.Context, slice []*part, remark string) *batch {
	b := &batch{parts: slice}
	if b.result.Err = r.within(r.reviewShare); b.result.Err != nil {
		return b
	}
	var notes []note
	notes, b.checks = r.checklist(slice)
	task := r.task(slice, notes)
	task.Brief += remark
	task.Parse = func(arguments []byte) ([]audit.Claim, error) {
		claims, answers, err := parseReview(arguments)
		b.skipped = unanswered(b.checks, answers)
		return claims, err
	}
	b.result = r.agent.Run(ctx, task)
	return b
}

// askAgain sends back the parts whose checks an answer passed over, or all of them if it answered none.
// A model that has once ignored that is not asked again.
func (r *review) askAgain(ctx context.Context, first *batch) []audit.Claim {
	if len(first.skipped) == 0 || r.skipped > 0 {
		r.skipped += len(first.skipped)
		return nil
	}
	parts := slices.DeleteFunc(slices.Clone(first.parts), func(p *part) bool {
		return len(first.skipped) < len(first.checks) && !slices.ContainsFunc(first.skipped, func(at audit.Read) bool { return p.holds(at.File, at.First) })
	})
	b := r.ask(ctx, parts, "\nAn earlier answer passed over checks in this code. Answer every one.\n")
	if r.took(b); !b.answered() {
		b.skipped = first.skipped
	}
	r.skipped += len(b.skipped)
	return b.result.Claims
}

func (r *review) isRead(p *part) bool {
	_, read := r.claims[p]
	return read
}

// settled keeps the findings that need no second report.
func settled(findings []audit.Finding) []audit.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f audit.Finding) bool { return f.Confidence == audit.LowConfidence || f.Facts.Advisory != nil })
}

func holds(parts []*part, file string, line int) bool {
	return slices.ContainsFunc(parts, func(p *part) bool { return p.holds(file, line) })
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

func (r *review) task(slice []*part, checklist []note) agent.Task {
	t := agent.Task{Instructions: r.instructions, Answer: report("findings.json"), Room: replyRoom}
	if t.Brief = "This is the whole repository.\n\n"; len(slice) < len(r.all) || r.Unchanged != nil {
		t.Brief, t.Shown = r.overview().text(slice)
	}
	var code []agent.Excerpt
	seen := map[audit.Read]bool{}
	for _, p := range slice {
		code = append(code, p.shown...)
		for _, line := range r.setting(p) {
			if e, err := r.agent.Code.Excerpt(line.File, line.First, line.Last); err == nil && !seen[line] && !holds(slice, line.File, line.First) {
				code, seen[line] = append(code, e), true
			}
		}
	}
	slices.SortFunc(code, func(a, b agent.Excerpt) int { return inOrder(a.Read, b.Read) })
	t.Shown = append(t.Shown, code...)
	t.Brief += "The code under review, without long docstrings and plain imports. Of templates, only the lines that check a caller or that escaping may not make safe are shown, and of scripts only those before a sink. A route's line may be left to its handler's note.\n\n" + agent.Numbered(r.annotated(code, r.known, checklist...))
	return t
}

func inOrder(a, b audit.Read) int { return cmp.Or(strings.Compare(a.File, b.File), a.First-b.First) }

// Bounds on the CWEs that a model gives a finding.
const (
	highestCWE = 1500
	maxCWEs    = 3
)

type finding struct {
	Rule, Severity, Confidence string
	CWE                        json.RawMessage // one or a list, each a number or a text such as "CWE-79"
	citation
}

// parseReview wants a summary, so that silence cannot pass for a clean result. It also gives the answers to the checklist.
func parseReview(arguments []byte) (claims []audit.Claim, checks []string, err error) {
	var answer struct {
		Summary              string
		Checks               json.RawMessage
		Findings, Objections []finding
	}
	if err := json.Unmarshal(arguments, &answer); err != nil {
		return nil, nil, err
	}
	if strings.TrimSpace(answer.Summary) == "" {
		return nil, nil, errors.New("give a summary of the code that you read, and a list of findings")
	}
	_ = json.Unmarshal(answer.Checks, &checks) // in another form they count as unanswered, and the findings stand
	claims, err = findingClaims(answer.Findings)
	for _, o := range answer.Objections {
		if claim, cited := o.claim(audit.ClaimFinding); cited {
			claim.Rule, claim.Minor = o.Rule, true
			claims = append(claims, claim)
		}
	}
	return claims, checks, err
}

func findingClaims(findings []finding) (claims []audit.Claim, err error) {
	for _, f := range findings {
		claim, cited := f.claim(audit.ClaimFinding)
		if claim.Rule = f.Rule; !cited {
			return nil, errors.New("each finding needs a rule, a reason, and the file, line and quote that show it")
		}
		claim.Severity, _ = audit.ParseSeverity(f.Severity) // without one, the rule's stands
		if numbers := cweNumbers(string(f.CWE)); len(numbers) > 0 {
			claim.CWE, claim.RelatedCWE = numbers[0], numbers[1:]
		}
		claim.Unsure = strings.EqualFold(f.Confidence, string(audit.LowConfidence))
		claims = append(claims, claim)
	}
	return claims, nil
}

func cweNumbers(text string) (numbers []int) {
	for digits := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < '0' || r > '9' }) {
		if n, _ := strconv.Atoi(digits); 0 < n && n <= highestCWE && len(numbers) < maxCWEs {
			numbers = append(numbers, n)
		}
	}
	return numbers
}
