// Package engine holds the five ways to check a model call against a policy.
// Engines keep no session: all that they know of one comes in a Turn. They
// contact only the models, embedder and NeMo server that they are given.
package engine

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"sentinel/guard/chat"
	"sentinel/guard/policy"
	"sentinel/internal/embed"
	"sentinel/internal/llm"
	"sentinel/internal/toolchain"
)

// Engine checks model calls. An error means that some check could not be made;
// the verdict beside it still stands.
type Engine interface {
	// Request checks a request before it is sent.
	Request(ctx context.Context, t Turn) (Verdict, error)
	// Response checks the replies before they are delivered.
	Response(ctx context.Context, t Turn) (Verdict, error)
	// Watch says what of a streamed reply must be held until Response has passed it.
	Watch(t Turn) Watch
	// Places gives a session's place in each workflow: the stored one, or else the first.
	Places(stored Places) Places
	// Warm makes the engine ready. If it fails, later calls try again.
	Warm(ctx context.Context) error
	Close()
}

// Turn is one call. Engines do not change it.
type Turn struct {
	Request *chat.Request
	Replies []chat.Message // one for each choice
	Number  int            // from 1
	Places  Places
	// Replay marks an earlier turn, gone over only to find the session's places. No model is asked about it.
	Replay bool
}

// Action is what is done about a violation. A greater one outranks a lesser.
type Action int

// The actions.
const (
	Allow Action = iota
	Warn
	Modify
	Block
)

func (a Action) String() string { return [...]string{"allow", "warn", "modify", "block"}[a] }

// Violation is one broken rule.
type Violation struct {
	Engine   string
	Rule     string
	Severity string
	Action   Action
	Message  string
	// Guidance, if any, is for the session's next request.
	Guidance string
	Strategy policy.Strategy
	// Intervention names the workflow's template that Guidance comes from.
	Intervention string
	// Attempts is how often a session may get this guidance, if the engine has a limit of its own.
	Attempts *int
}

// Verdict is an engine's answer.
type Verdict struct {
	Violations []Violation
	// Places are those that the turn moves the session to, unless it is blocked.
	Places Places
	// Rewrites give new text, by position among the request's messages or the replies.
	Rewrites map[int]string
	// Later are checks to make after the answer has been delivered.
	Later []func(context.Context) (Verdict, error)
}

// Action is the strongest among the violations.
func (v Verdict) Action() (strongest Action) {
	for _, violation := range v.Violations {
		strongest = max(strongest, violation.Action)
	}
	return strongest
}

// Add merges another verdict into v. One rule broken in the same way counts once.
func (v *Verdict) Add(other Verdict) {
	for _, violation := range other.Violations {
		if !slices.Contains(v.Violations, violation) {
			v.Violations = append(v.Violations, violation)
		}
	}
	v.Places, v.Later = v.Places.With(other.Places), append(v.Later, other.Later...)
	if v.Rewrites == nil {
		v.Rewrites = other.Rewrites
	} else {
		maps.Copy(v.Rewrites, other.Rewrites)
	}
}

// Needs are what engines may call on.
type Needs struct {
	// Model returns a client of the named model, or of the default one for "".
	Model func(name string) (*llm.Client, error)
	// Embedder returns the named embedder, or the local one for "".
	Embedder func(name string) (embed.Embedder, error)
	Tools    *toolchain.Tools
	Offline  bool // NeMo may download no model either
	Log      *slog.Logger
	// Sync makes every judge answer before the reply is delivered.
	Sync bool
}

// New builds the engine that the settings describe. It starts nothing.
func New(settings policy.Engine, needs Needs) (Engine, error) {
	return (&builder{Needs: needs, keys: map[string]bool{}}).build(settings)
}

type builder struct {
	Needs
	keys map[string]bool
}

func (b *builder) build(settings policy.Engine) (Engine, error) {
	switch settings.Type {
	case policy.FSM:
		return b.fsm(settings)
	case policy.LLM:
		return b.drift(settings)
	case policy.NeMo:
		return b.nemo(settings), nil
	case policy.Composite:
		return b.composite(settings)
	}
	return b.judge(settings)
}

// idle is the part of an engine that has nothing to do.
type idle struct{}

func (idle) Request(context.Context, Turn) (Verdict, error) { return Verdict{}, nil }
func (idle) Warm(context.Context) error                     { return nil }
func (idle) Close()                                         {}

// Safely runs a check, and turns its panic into an error.
func Safely(check func() (Verdict, error)) (verdict Verdict, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("an engine panicked: %v", cause)
		}
	}()
	return check()
}
