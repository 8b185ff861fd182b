package guard

import (
	"fmt"
	"strings"

	"sentinel/guard/engine"
)

// Outcome is the result of checking a request or its replies.
type Outcome struct {
	Session    string // its ID
	State      string // of each workflow, with commas between
	Violations []engine.Violation
	// Guided names the interventions that changed the request, or for a judge the rules.
	Guided []string
	// Rewrites give new text for replies, by position.
	Rewrites map[int]string
	// Failure says which checks could not be made.
	Failure error
	// Missed is set when an earlier reply of the session could not be judged after its delivery.
	Missed bool
	// Refusal, a *Blocked or an *Unchecked, is set when the call must go no further.
	Refusal error
}

// Blocked reports a call that the policy forbids.
type Blocked struct{ Rule, Message string }

func (b *Blocked) Error() string { return fmt.Sprintf("blocked by policy (%s): %s", b.Rule, b.Message) }

// Unchecked reports a call that is refused because its reply cannot be read, or a check failed and the guard fails closed.
type Unchecked struct{ Cause error }

func (u *Unchecked) Error() string { return "the policy could not be checked: " + u.Cause.Error() }
func (u *Unchecked) Unwrap() error { return u.Cause }

// Rules joins the names of the rules that were broken.
func (o Outcome) Rules() string {
	names := make([]string, len(o.Violations))
	for i, v := range o.Violations {
		names[i] = v.Rule
	}
	return strings.Join(names, ",")
}

func refusal(violations []engine.Violation) error {
	for _, v := range violations {
		if v.Action == engine.Block {
			return &Blocked{v.Rule, v.Message}
		}
	}
	return nil
}
