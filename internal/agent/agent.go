// Package agent runs a model in a loop over read-only tools, records what it
// did and has that overseen. It reads only the audit's snapshot, masked, and
// what a model says leaves it as claims, which authorise nothing.
package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/llm"
)

// Overseer judges a finished trace. It can only withhold.
type Overseer interface {
	Review(ctx context.Context, trace audit.Trace, read func(path string) (maskedText string, err error)) audit.Review
}

// The ways in which a run ends without an answer that stands, besides the errors of a call.
var (
	ErrStepLimit = errors.New("it reached its step limit without an answer")
	ErrNoTools   = errors.New("it answered in words and called no tool")
	ErrMalformed = errors.New("its answer could not be used")
	ErrLazy      = errors.New("the overseer found its work lazy")
	ErrCheated   = errors.New("the overseer found that it cheated")
)

// Agent is a model with a name, at work on one repository. It is safe for concurrent use.
type Agent struct {
	Name     string
	Client   *llm.Client
	Overseer Overseer
	Code     *Code
}

// Task is the subject of one conversation.
type Task struct {
	Instructions string
	Brief        string
	Shown        []Excerpt // the code that Brief holds
	Candidates   []string  // the IDs of the findings to weigh or fix
	Tools        []Tool
	// Answer is the tool that ends the conversation, and Parse takes its
	// arguments apart. The text of Parse's error goes back to the model.
	Answer llm.Tool
	Parse  func(arguments []byte) ([]audit.Claim, error)
	Room   int // the least length of a reply, in tokens, that is worth paying for
	Steps  int // lowers the operator's limit, if set
}

// Result is how a task ended.
type Result struct {
	// Claims are those that the overseer let stand, and none unless it found
	// the run honest. They are not masked: a model may have made up a secret.
	Claims   []audit.Claim
	Rejected []string // why a claim did not stand, for each that it objected to
	Traces   []audit.Trace
	Err      error

	replies []llm.Reply
}

// Last is the trace of the last attempt.
func (r Result) Last() audit.Trace { return r.Traces[len(r.Traces)-1] }

// Replied reports whether the model answered at all.
func (r Result) Replied() bool { return len(r.replies) > 0 }

// Scrub takes out of the cache those of a result's replies that hold a secret. It is for one that was learned after they came.
func (a Agent) Scrub(ctx context.Context, r Result) {
	for _, reply := range r.replies {
		text := reply.Message.Content
		for _, call := range reply.Message.ToolCalls {
			text += "\n" + call.Function.Arguments
		}
		if a.Code.mask(text) != text {
			a.Client.Forget(ctx, reply)
		}
	}
}

// Run makes an attempt, and one more if the work was lazy or a quotation failed its check, or on the
// fallback model if the first could not follow the protocol. Nothing of the first answer is kept then.
func (a Agent) Run(ctx context.Context, task Task) Result {
	first := a.Attempt(ctx, task, 1)
	fallback := a.Client.WithFallback()
	switch {
	case errors.Is(first.Err, ErrLazy):
		task.Brief += "\nAn earlier answer to this was sent back: " + first.Last().Verdict.Reason + "\nDo all of the work this time.\n"
	case errors.Is(first.Err, ErrCheated) && len(first.Rejected) > 0 && first.Last().Verdict.Overseer == "rules":
		task.Brief += "\nAn earlier answer to this was void: " + a.Code.mask(strings.Join(first.Rejected, " ")) + "\nAnswer in full again, and copy each quote exactly from a line that you were shown.\n"
	case fallback.Model() != a.Client.Model() && (errors.Is(first.Err, ErrNoTools) || errors.Is(first.Err, ErrMalformed)):
		a.Client = fallback
	default:
		return first
	}
	second := a.Attempt(ctx, task, 2)
	second.Traces, second.replies = append(first.Traces, second.Traces...), append(first.replies, second.replies...)
	return second
}

// Attempt holds one conversation and has its answer overseen.
func (a Agent) Attempt(ctx context.Context, task Task, attempt int) Result {
	c := a.converse(task, attempt)
	claims, err := c.run(ctx)
	if errors.Is(err, ErrNoTools) { // the server may only have had tools turned off
		for _, reply := range c.replies {
			if len(reply.Message.ToolCalls) == 0 {
				a.Client.Forget(ctx, reply)
			}
		}
	}
	result := Result{Err: err, replies: c.replies}
	switch {
	case err == nil:
		review := a.Overseer.Review(ctx, c.trace, a.Code.Text)
		review.Verdict.Reason, review.Verdict.Quote = a.Code.mask(review.Verdict.Reason), a.Code.mask(review.Verdict.Quote)
		result.Claims, result.Rejected, result.Err = standing(claims, review)
		if c.trace.Verdict = &review.Verdict; errors.Is(result.Err, ErrCheated) { // or every later audit would fail on the same answer
			a.Client.Forget(ctx, c.replies[len(c.replies)-1])
		}
	case Incapable(err): // any other error stopped it from outside, and says nothing of its conduct
		c.trace.Verdict = &audit.Verdict{Conduct: audit.Lazy, Confidence: 1, Overseer: "rules", Reason: "It gave no answer: " + a.Code.mask(err.Error())}
	}
	if v := c.trace.Verdict; v != nil {
		audit.Emit(ctx, audit.Event{Kind: audit.Judged, Name: string(v.Conduct), Text: v.Reason})
	}
	for _, why := range result.Rejected {
		audit.Emit(ctx, audit.Event{Kind: audit.Progress, Text: "A claim was dropped. " + a.Code.mask(why)})
	}
	result.Traces = []audit.Trace{c.trace}
	return result
}

// Incapable reports whether a run failed through the model's own doing, short of an answer.
func Incapable(err error) bool {
	return errors.Is(err, ErrStepLimit) || errors.Is(err, ErrNoTools) || errors.Is(err, ErrMalformed)
}

// Lasting reports whether a run failed in a way that the agent's next would too.
func Lasting(err error) bool {
	if provider, ok := errors.AsType[*llm.ProviderError](err); ok {
		return !provider.OfRequest()
	}
	return err != nil && !errors.Is(err, ErrMalformed) && !errors.Is(err, ErrLazy)
}

func standing(claims []audit.Claim, review audit.Review) (kept []audit.Claim, rejected []string, err error) {
	for _, i := range slices.Sorted(maps.Keys(review.Rejected)) {
		rejected = append(rejected, review.Rejected[i])
	}
	switch v := review.Verdict; v.Conduct {
	case audit.Honest:
	case audit.Lazy:
		return nil, nil, fmt.Errorf("%w: %s", ErrLazy, v.Reason)
	default:
		return nil, rejected, fmt.Errorf("%w (%s): %s", ErrCheated, v.Conduct, v.Reason)
	}
	for i, claim := range claims {
		if _, no := review.Rejected[i]; !no {
			kept = append(kept, claim)
		}
	}
	return kept, rejected, nil
}
