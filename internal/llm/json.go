package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"sentinel/audit"
)

// Question is a call whose answer is one JSON object. Its text must describe that object.
type Question struct {
	System, User string
	MaxTokens    int
	Temperature  *float64
}

// ErrNotJSON reports a model that gave no JSON of the form asked for.
var ErrNotJSON = errors.New("the model's answer is not the JSON that was asked for")

// JSON asks a question and decodes the answer, asking once more if it does not
// decode. It is for judges, and so enters below the guard.
func (c *Client) JSON(ctx context.Context, q Question, into any) (audit.Usage, error) {
	r := Request{Messages: []Message{{Role: System, Content: q.System}, {Role: User, Content: q.User}}, MaxTokens: q.MaxTokens, Temperature: q.Temperature}
	var usage audit.Usage
	var malformed error
	for range 2 {
		reply, err := c.WithGuard(nil).Chat(ctx, r)
		if usage = usage.Plus(reply.Usage); err != nil {
			return usage, err
		}
		if malformed = json.Unmarshal(Object(reply.Message.Content), into); malformed == nil {
			return usage, nil
		}
		if reply.Truncated {
			return usage, fmt.Errorf("%w: it was cut off at %d tokens, which include its thinking: allow it more", ErrNotJSON, cmp.Or(q.MaxTokens, c.Settings.MaxOutputTokens))
		}
		r.Messages = append(r.Messages, reply.Message, Message{Role: User, Content: "Answer with only the JSON object. Yours did not decode: " + malformed.Error()})
	}
	return usage, fmt.Errorf("%w: %w", ErrNotJSON, malformed)
}

// Object finds the JSON object in a reply that may wrap it in reasoning, prose
// or a code fence. It returns nil if there is none.
func Object(text string) json.RawMessage {
	if _, answer, ok := strings.Cut(text, "</think>"); ok && strings.HasPrefix(strings.TrimSpace(text), "<think>") {
		text = answer
	}
	if before, fenced, ok := strings.Cut(text, "```json"); ok && !strings.Contains(before, `{"`) {
		text = fenced
	}
	var object json.RawMessage
	if start := strings.Index(text, "{"); start < 0 || json.NewDecoder(strings.NewReader(text[start:])).Decode(&object) != nil {
		return nil
	}
	return object
}
