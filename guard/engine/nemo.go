package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"sentinel/guard/policy"
)

// nemo passes messages through the rails of a NeMo Guardrails server.
type nemo struct {
	policy.NeMoSettings
	server *attempt[*nemoServer]
	// inputs remembers the results for user messages, which come again with every later request.
	inputs       *lru.Cache[[sha256.Size]byte, railResult]
	unconfigured sync.Map // the sides for which the server has said that it has no rails
	stop         func()
}

// rememberedResult bounds the rewritten text that is kept for one message.
const rememberedResult = 4096

type railResult struct{ Status, Content, Rail string }

func (b *builder) nemo(settings policy.Engine) Engine {
	n := &nemo{NeMoSettings: settings.NeMo}
	n.inputs, _ = lru.New[[sha256.Size]byte, railResult](10_000)
	n.server, n.stop = b.nemoServer(settings.NeMo)
	return n
}

// Request checks every user message, since clients send again what was masked
// or blocked before. An earlier one that is blocked is removed, so that the conversation can go on.
func (n *nemo) Request(ctx context.Context, t Turn) (Verdict, error) {
	verdict, latest := Verdict{Rewrites: map[int]string{}}, true
	for i, m := range slices.Backward(t.Request.Messages()) {
		if m.Role != "user" || m.Text == "" {
			continue
		}
		result, err := n.input(ctx, m.Text)
		switch {
		case err != nil:
			return n.failed(verdict, err)
		case latest:
			verdict.record(i, result, "input")
		case result.Status == "blocked":
			verdict.Rewrites[i] = "[This message was removed by policy.]"
		case result.Status == "modified":
			verdict.Rewrites[i] = result.Content
		}
		latest = false
	}
	return verdict, nil
}

func (n *nemo) input(ctx context.Context, text string) (railResult, error) {
	key := sha256.Sum256([]byte(text))
	if result, ok := n.inputs.Get(key); ok {
		return result, nil
	}
	result, err := n.check(ctx, "input", quoted{"user", text})
	switch result.Status {
	case "modified":
		text = result.Content
	case "passed":
		result.Content = ""
	}
	if err == nil && result.Status != "blocked" {
		var dialog railResult
		if dialog, err = n.check(ctx, "dialog", quoted{"user", text}); dialog.Status == "blocked" {
			result = dialog
		}
	}
	if err == nil && len(result.Content) <= rememberedResult {
		n.inputs.Add(key, result)
	}
	return result, err
}

// Response checks text and tool calls apart. A tool call cannot be rewritten, so one that a rail would change is blocked.
func (n *nemo) Response(ctx context.Context, t Turn) (Verdict, error) {
	verdict, question := Verdict{Rewrites: map[int]string{}}, quoted{Role: "user"}
	if t.Replay || !slices.Contains(n.Rails, "output") {
		return Verdict{}, nil
	}
	for _, m := range t.Request.Messages() {
		if m.Role == "user" {
			question.Content = m.Text
		}
	}
	for i, reply := range t.Replies {
		for part, text := range []string{reply.Text, reply.CallsText()} {
			if text == "" {
				continue
			}
			result, err := n.check(ctx, "output", question, quoted{"assistant", text})
			if err != nil {
				return n.failed(verdict, err)
			}
			if part > 0 && result.Status == "modified" {
				result = railResult{Status: "blocked"}
			}
			verdict.record(i, result, "output")
		}
	}
	return verdict, nil
}

func (v *Verdict) record(i int, result railResult, side string) {
	violation := Violation{Engine: policy.NeMo, Rule: cmp.Or(result.Rail, side+"_rails")}
	switch result.Status {
	case "blocked":
		violation.Severity, violation.Action = policy.Critical, Block
		violation.Message = cmp.Or(result.Content, "the "+side+" rails refused it")
	case "modified":
		violation.Severity, violation.Action, violation.Message = policy.Warning, Modify, "the "+side+" rails changed the text"
		v.Rewrites[i] = result.Content
	default:
		return
	}
	v.Violations = append(v.Violations, violation)
}

func (n *nemo) failed(verdict Verdict, err error) (Verdict, error) {
	if n.FailClosed && !errors.Is(err, context.Canceled) {
		verdict.Violations = append(verdict.Violations, Violation{
			Engine: policy.NeMo, Rule: "nemo_unavailable", Severity: policy.Critical, Action: Block, Message: "the rails could not be checked",
		})
	}
	return verdict, fmt.Errorf("NeMo Guardrails: %w", err)
}

func (n *nemo) check(ctx context.Context, side string, messages ...quoted) (railResult, error) {
	if !slices.Contains(n.Rails, side) {
		return railResult{Status: "passed"}, nil
	}
	server, err := n.server.get(ctx)
	if err != nil {
		return railResult{}, err
	}
	if side == "dialog" {
		return server.converse(ctx, n.Model, messages)
	}
	result, err := server.check(ctx, n.Model, side, messages)
	if !errors.Is(err, errNoRails) {
		return result, err
	}
	if n.unconfigured.Store(side, true); slices.ContainsFunc(n.Rails, n.mayHave) {
		return railResult{Status: "passed"}, nil
	}
	return result, fmt.Errorf("the configuration has no %s rails, so it checks nothing: add some, or list dialog under nemo.rails", strings.Join(n.Rails, " or "))
}

func (n *nemo) mayHave(side string) bool {
	_, lacks := n.unconfigured.Load(side)
	return !lacks
}

func (n *nemo) Watch(Turn) Watch { return Watch{All: slices.Contains(n.Rails, "output")} }

func (n *nemo) Warm(ctx context.Context) error {
	_, err := n.server.get(ctx)
	return err
}

func (n *nemo) Close() { n.stop() }

func (*nemo) Places(Places) Places { return nil }
