package guard

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/guard/chat"
	"sentinel/guard/policy"
	"sentinel/internal/config"
	"sentinel/internal/llm"
)

//go:embed workflows/*.yaml
var workflows embed.FS

// Audit is the guard inside one audit. Each agent is held to its own workflow,
// and all of them to the operator's policy. It fails closed, and emits each
// violation as an event. It is an llm.Guard.
type Audit struct {
	agents   map[string]*Guard
	operator *Guard

	mu    sync.Mutex
	calls map[string][]*Call // those awaiting their replies, by session
}

// ForAudit builds the guard of one audit. The client is the audit's own, so
// that a judge in settings.GuardPolicy spends from the same budget.
func ForAudit(settings config.Settings, client *llm.Client) (*Audit, error) {
	a := &Audit{agents: map[string]*Guard{}, calls: map[string][]*Call{}}
	build := func(c *policy.Config, err error) (*Guard, error) {
		if err != nil {
			return nil, err
		}
		c.FailOpen, c.BaseURL = false, ""
		c.Timeout = max(c.Timeout, policy.Seconds(settings.ModelTimeout.Seconds()))
		return New(Options{Config: c, Settings: settings, Client: client, Observe: emit})
	}
	files, err := workflows.ReadDir("workflows")
	for _, file := range files {
		content, _ := workflows.ReadFile("workflows/" + file.Name())
		if a.agents[strings.TrimSuffix(file.Name(), ".yaml")], err = build(policy.Parse(file.Name(), content)); err != nil {
			return nil, err
		}
	}
	if settings.GuardPolicy != "" {
		if a.operator, err = build(policy.Load(settings.GuardPolicy, nil)); err != nil {
			return nil, fmt.Errorf("the setting guard_policy: %w", err)
		}
	}
	return a, err
}

func emit(ctx context.Context, o Outcome) {
	for _, v := range o.Violations {
		audit.Emit(ctx, audit.Event{Kind: audit.Violation, Name: v.Rule, Text: fmt.Sprintf("%s: %s (%s)", v.Rule, v.Message, v.Action)})
	}
	if unchecked, ok := errors.AsType[*Unchecked](o.Refusal); ok {
		audit.Emit(ctx, audit.Event{Kind: audit.Violation, Name: "unchecked", Text: unchecked.Error()})
	}
}

// Before checks a request of the session "<agent>/<unique>", and returns the one to send.
func (a *Audit) Before(ctx context.Context, session string, request []byte) ([]byte, error) {
	agent, _, _ := strings.Cut(session, "/")
	guards := []*Guard{a.agents[agent], a.operator}
	if guards[0] == nil {
		return nil, fmt.Errorf("there is no workflow for the agent %q", agent)
	}
	var calls []*Call
	for _, g := range guards {
		if g == nil {
			continue
		}
		r, err := chat.ReadRequest(chat.Completions{}, request)
		if err != nil {
			return nil, err
		}
		call, o := g.Begin(ctx, agent, session, r)
		if o.Refusal != nil {
			return nil, o.Refusal
		}
		calls, request = append(calls, call), r.Body()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.calls[session] = calls
	return request, nil
}

// After checks the response to the session's latest request. An agent acts on
// the reply as it came, so one that a rail would rewrite is refused.
func (a *Audit) After(ctx context.Context, session string, _, response []byte) error {
	a.mu.Lock()
	calls := a.calls[session]
	delete(a.calls, session)
	a.mu.Unlock()
	if calls == nil {
		return fmt.Errorf("the request of %s was never checked", session)
	}
	replies, unread := chat.ReadResponse(chat.Completions{}, response)
	for _, call := range calls {
		switch o := call.Finish(ctx, replies, unread); {
		case o.Refusal != nil:
			return o.Refusal
		case len(o.Rewrites) > 0:
			return &Blocked{o.Rules(), "the reply cannot stand as it is"}
		}
	}
	return nil
}

// Close stops what the operator's policy started.
func (a *Audit) Close() {
	for _, g := range a.agents {
		g.Close()
	}
	if a.operator != nil {
		a.operator.Close()
	}
}
