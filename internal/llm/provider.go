package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/anthropic"
	"github.com/tmc/langchaingo/llms/openai"
)

// generate makes a call through langchaingo. That library flattens errors and
// repeats usage, so both are taken from the exchange below it.
func (c *Client) generate(ctx context.Context, m *model, r Request) (Reply, error) {
	x := &exchange{client: c, model: m, maxTokens: r.MaxTokens, temperature: r.Temperature}
	provider, err := m.provider(x)
	if err != nil {
		return Reply{}, err
	}
	var tools []llms.Tool
	for _, t := range r.Tools {
		tools = append(tools, llms.Tool{Type: "function", Function: &llms.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.Parameters}})
	}
	response, err := provider.GenerateContent(ctx, history(r.Messages, m.route.Provider == Anthropic), llms.WithTools(tools), llms.WithMaxTokens(r.MaxTokens))
	reply := Reply{Model: m.name, Message: Message{Role: Assistant}, Usage: x.usage, Truncated: x.truncated}
	switch {
	case x.err != nil:
		return reply, x.err
	case errors.Is(err, anthropic.ErrEmptyResponse):
		return reply, nil
	case err != nil:
		return reply, &ProviderError{Model: m.name, Message: "its reply could not be read: " + x.clean(err.Error())}
	}
	for _, choice := range response.Choices { // Anthropic's blocks come as one choice each
		reply.Message.Content += choice.Content
		for _, call := range choice.ToolCalls {
			id := cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", len(r.Messages), len(reply.Message.ToolCalls)))
			reply.Message.ToolCalls = append(reply.Message.ToolCalls, ToolCall{id, "function", FunctionCall(*call.FunctionCall)})
		}
	}
	return reply, nil
}

func (m *model) provider(x *exchange) (llms.Model, error) {
	key := cmp.Or(m.route.Key, "none") // langchaingo insists on one, and would otherwise take it from the environment
	if m.route.Provider == Anthropic {
		return anthropic.New(anthropic.WithToken(key), anthropic.WithModel(m.route.Model), anthropic.WithBaseURL(m.route.BaseURL), anthropic.WithHTTPClient(x))
	}
	return openai.New(openai.WithToken(key), openai.WithModel(m.route.Model), openai.WithBaseURL(m.route.BaseURL), openai.WithHTTPClient(x))
}

// history converts a conversation. For Anthropic langchaingo keeps only the
// first part of a message, so there each tool call becomes a turn of its own,
// followed by its result.
func history(messages []Message, onePart bool) []llms.MessageContent {
	var out []llms.MessageContent
	var calls []ToolCall
	add := func(role llms.ChatMessageType, parts ...llms.ContentPart) {
		out = append(out, llms.MessageContent{Role: role, Parts: parts})
	}
	for _, m := range messages {
		switch {
		case m.Role == ToolResult:
			if i := slices.IndexFunc(calls, func(c ToolCall) bool { return c.ID == m.ToolCallID }); onePart && i >= 0 {
				add(llms.ChatMessageTypeAI, calls[i].part())
			}
			add(llms.ChatMessageTypeTool, llms.ToolCallResponse{ToolCallID: m.ToolCallID, Content: cmp.Or(m.Content, "(nothing)")})
		case len(m.ToolCalls) > 0:
			if calls = m.ToolCalls; !onePart {
				add(llms.ChatMessageTypeAI, m.parts()...)
			}
		case strings.TrimSpace(m.Content) == "": // Anthropic refuses an empty turn
		case m.Role == System:
			add(llms.ChatMessageTypeSystem, m.parts()...)
		case m.Role == Assistant:
			add(llms.ChatMessageTypeAI, m.parts()...)
		default:
			add(llms.ChatMessageTypeHuman, m.parts()...)
		}
	}
	return out
}

func (m Message) parts() (parts []llms.ContentPart) {
	if m.Content != "" {
		parts = append(parts, llms.TextPart(m.Content))
	}
	for _, call := range m.ToolCalls {
		parts = append(parts, call.part())
	}
	return parts
}

// part replays a call. Servers refuse a history whose arguments are no JSON object.
func (c ToolCall) part() llms.ContentPart {
	var object map[string]any
	if json.Unmarshal([]byte(c.Function.Arguments), &object) != nil || object == nil {
		c.Function.Arguments = "{}"
	}
	return llms.ToolCall{ID: c.ID, Type: "function", FunctionCall: (*llms.FunctionCall)(&c.Function)}
}
