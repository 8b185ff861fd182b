package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/anthropic"
	"github.com/tmc/langchaingo/llms/openai"
)

// generate makes a call through langchaingo. That library flattens errors and
// repeats usage, so both are taken from the exchange below it.
func (c *Client) generate(ctx context.Context, m *model, r Request) (Reply, error) {
	x := &exchange{client: c, model: m, request: r}
	provider, err := m.provider(x)
	if err != nil {
		return Reply{}, err
	}
	var tools []llms.Tool
	for _, t := range r.Tools {
		tools = append(tools, llms.Tool{Type: "function", Function: &llms.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.Parameters}})
	}
	response, err := provider.GenerateContent(ctx, history(r.Messages), llms.WithTools(tools), llms.WithMaxTokens(r.MaxTokens))
	reply := Reply{Model: m.name, Message: Message{Role: Assistant}, Usage: x.usage, Truncated: truncated(x.response)}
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
	if len(reply.Message.ToolCalls) > 0 {
		reply.Message.Native = nativeBlocks(x.response)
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

// noResult stands for a tool's empty result, which some servers refuse.
const noResult = "(nothing)"

func history(messages []Message) (out []llms.MessageContent) {
	roles := map[string]llms.ChatMessageType{System: llms.ChatMessageTypeSystem, Assistant: llms.ChatMessageTypeAI, ToolResult: llms.ChatMessageTypeTool}
	for _, m := range messages {
		if parts := m.parts(); len(parts) > 0 {
			out = append(out, llms.MessageContent{Role: cmp.Or(roles[m.Role], llms.ChatMessageTypeHuman), Parts: parts})
		}
	}
	return out
}

func (m Message) parts() (parts []llms.ContentPart) {
	if m.Role == ToolResult {
		return []llms.ContentPart{llms.ToolCallResponse{ToolCallID: m.ToolCallID, Content: cmp.Or(m.Content, noResult)}}
	}
	if strings.TrimSpace(m.Content) != "" {
		parts = append(parts, llms.TextPart(m.Content))
	}
	for _, call := range m.ToolCalls {
		parts = append(parts, llms.ToolCall{ID: call.ID, Type: "function", FunctionCall: new(llms.FunctionCall(call.replayed()))})
	}
	return parts
}

// replayed is the call as a history may hold it: servers refuse arguments that are no JSON object.
func (c ToolCall) replayed() FunctionCall {
	var object map[string]any
	if json.Unmarshal([]byte(c.Function.Arguments), &object) != nil || object == nil {
		c.Function.Arguments = "{}"
	}
	return c.Function
}
