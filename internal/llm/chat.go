package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"sentinel/internal/brakes"
)

// ErrBlocked reports a call or an answer that the guard stopped.
var ErrBlocked = errors.New("stopped by the guard")

// Chat makes one call. The reply's Usage is set also when there is an error.
// An answer from the cache passes through the guard like any other.
func (c *Client) Chat(ctx context.Context, r Request) (Reply, error) {
	if err := c.Halted(ctx); err != nil {
		return Reply{}, err
	}
	r, encoded, err := c.prepare(ctx, r)
	if err != nil {
		return Reply{}, err
	}
	reply, err := c.answer(ctx, r, string(encoded))
	if err != nil || c.Guard == nil {
		return reply, err
	}
	response, err := reply.encode()
	if err == nil {
		err = c.Guard.After(ctx, r.Session, encoded, response)
	}
	return reply, blocked(err)
}

// answer comes from the cache, or goes there as it arrives unless it is empty or cut off.
func (c *Client) answer(ctx context.Context, r Request, encoded string) (_ Reply, err error) {
	var kept struct {
		Reply
		Original original `json:"original"`
	}
	if c.Recall(ctx, encoded, &kept) && kept.Model != "" {
		kept.Message.original, kept.request = kept.Original, encoded
		return kept.Reply, nil
	}
	kept.Reply, err = c.complete(ctx, r)
	if kept.request, kept.Original = encoded, kept.Message.original; kept.whole() {
		c.Remember(ctx, encoded, kept)
	}
	return kept.Reply, err
}

// Forget takes a reply out of the cache. It is for one that may be the fault
// of how the model is served, which an operator can mend under the same name.
func (c *Client) Forget(ctx context.Context, r Reply) { c.Remember(ctx, r.request, struct{}{}) }

// prepare masks a request and lets the guard refuse or change it.
func (c *Client) prepare(ctx context.Context, r Request) (Request, []byte, error) {
	r.Messages = slices.Clone(r.Messages)
	for i := range r.Messages {
		r.Messages[i].Content = c.Mask(r.Messages[i].Content)
	}
	encoded, err := r.encode(c.model.name)
	if err != nil || c.Guard == nil {
		return r, encoded, err
	}
	if encoded, err = c.Guard.Before(ctx, r.Session, encoded); err != nil {
		return r, nil, blocked(err)
	}
	var changed struct{ Messages []Message }
	err = json.Unmarshal(encoded, &changed)
	for i, m := range changed.Messages {
		same := func(o Message) bool { return o.Content == m.Content && slices.Equal(o.ToolCalls, m.ToolCalls) }
		if at := slices.IndexFunc(r.Messages, same); at >= 0 {
			changed.Messages[i].original = r.Messages[at].original
		}
	}
	r.Messages = changed.Messages
	return r, encoded, blocked(err)
}

func blocked(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrBlocked, err)
}

// complete asks the model, and then the fallback if the model failed or is too dear.
func (c *Client) complete(ctx context.Context, r Request) (Reply, error) {
	reply, err := c.generateWithin(ctx, c.model, r)
	_, failed := errors.AsType[*ProviderError](err)
	if c.fallback == nil || !failed && !errors.Is(err, brakes.ErrOverBudget) {
		return reply, err
	}
	second, secondErr := c.generateWithin(ctx, c.fallback, r)
	second.Usage = second.Usage.Plus(reply.Usage)
	if secondErr != nil && failed {
		secondErr = fmt.Errorf("%w; then %w", err, secondErr)
	}
	return second, secondErr
}

// shortestReply is the least room for a reply that is worth paying for.
const shortestReply = 2048

// generateWithin lowers the limit on the reply's length when the budget cannot cover it.
func (c *Client) generateWithin(ctx context.Context, m *model, r Request) (Reply, error) {
	r.MaxTokens = cmp.Or(r.MaxTokens, c.Settings.MaxOutputTokens)
	for least := max(r.Room, shortestReply); ; {
		reply, err := c.generate(ctx, m, r)
		if !errors.Is(err, brakes.ErrOverBudget) || reply.Usage.Calls > 0 || r.MaxTokens <= least {
			return reply, err
		}
		r.MaxTokens = max(r.MaxTokens/2, least)
	}
}
