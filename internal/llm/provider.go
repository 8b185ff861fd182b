package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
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
	case declined(x.response) != "":
		return reply, &ProviderError{Model: m.name, Code: codeDeclined, Message: "the model declined to answer: " + x.clean(declined(x.response))}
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
	if reply.whole() {
		turn := cmp.Or(gjson.GetBytes(x.response, "choices.0.message").Raw, gjson.GetBytes(x.response, "content").Raw)
		reply.Message.original = original{m.name, json.RawMessage(turn)}
	}
	return reply, nil
}

func truncated(response []byte) bool {
	stop := gjson.GetBytes(response, "stop_reason").Str
	return stop == "max_tokens" || stop == "model_context_window_exceeded" || gjson.GetBytes(response, "choices.0.finish_reason").Str == "length"
}

// declined says why a provider withheld or broke off its answer, which it does with status 200.
func declined(response []byte) string {
	field := func(path string) string { return gjson.GetBytes(response, path).Str }
	switch {
	case field("stop_reason") == "refusal":
		return cmp.Or(field("stop_details.explanation"), field("stop_details.category"), "it gave no reason")
	case field("choices.0.finish_reason") == "content_filter":
		return "the provider's content filter stopped it"
	}
	return field("choices.0.message.refusal")
}

func (m *model) provider(x *exchange) (llms.Model, error) {
	key := cmp.Or(m.route.Key, "none") // langchaingo insists on one, and would otherwise take it from the environment
	if m.route.Provider == Anthropic {
		return anthropic.New(anthropic.WithToken(key), anthropic.WithModel(m.route.Model), anthropic.WithBaseURL(m.route.BaseURL), anthropic.WithHTTPClient(x))
	}
	return openai.New(openai.WithToken(key), openai.WithModel(m.route.Model), openai.WithBaseURL(m.route.BaseURL), openai.WithHTTPClient(x))
}

// nothing stands for an empty text, which servers refuse.
const nothing = "(nothing)"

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
		return []llms.ContentPart{llms.ToolCallResponse{ToolCallID: m.ToolCallID, Content: cmp.Or(m.Content, nothing)}}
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
