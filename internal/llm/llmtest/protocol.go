package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"sentinel/internal/llm"
)

type object = map[string]any

func readOpenAI(body []byte) (Request, error) {
	var r struct {
		Model    string
		Messages []llm.Message
	}
	if err := json.Unmarshal(body, &r); err != nil {
		return Request{}, err
	}
	return Request{Model: r.Model, Messages: r.Messages, Tools: names(body, "tools.#.function.name")}, wellFormed(r.Messages)
}

func readAnthropic(body []byte) (Request, error) {
	request := gjson.ParseBytes(body)
	r := Request{Model: request.Get("model").Str, Tools: names(body, "tools.#.name")}
	if request.Get("max_tokens").Int() < 1 {
		return r, errors.New("max_tokens is required")
	}
	if system := cmp.Or(request.Get("system").Str, request.Get("system.0.text").Str); system != "" {
		r.Messages = append(r.Messages, llm.Message{Role: llm.System, Content: system})
	}
	for _, turn := range request.Get("messages").Array() {
		m := llm.Message{Role: turn.Get("role").Str}
		for _, block := range turn.Get("content").Array() {
			switch block.Get("type").Str {
			case "tool_use":
				call := llm.FunctionCall{Name: block.Get("name").Str, Arguments: block.Get("input").Raw}
				m.ToolCalls = append(m.ToolCalls, llm.ToolCall{ID: block.Get("id").Str, Type: "function", Function: call})
			case "tool_result":
				r.Messages = append(r.Messages, llm.Message{Role: llm.ToolResult, ToolCallID: block.Get("tool_use_id").Str, Content: block.Get("content").Str})
			case "text":
				if m.Content += block.Get("text").Str; strings.TrimSpace(block.Get("text").Str) == "" {
					return r, errors.New("text content blocks must contain non-whitespace text")
				}
			}
		}
		if m.Content != "" || len(m.ToolCalls) > 0 {
			r.Messages = append(r.Messages, m)
		}
	}
	return r, wellFormed(r.Messages)
}

func names(body []byte, path string) (names []string) {
	for _, name := range gjson.GetBytes(body, path).Array() {
		names = append(names, name.Str)
	}
	return names
}

// wellFormed demands that each tool call has its result next, and that it is the model's turn.
func wellFormed(messages []llm.Message) error {
	open := map[string]bool{}
	for _, m := range messages {
		switch {
		case m.Role == llm.ToolResult && !open[m.ToolCallID]:
			return fmt.Errorf("the result %q answers no tool call", m.ToolCallID)
		case m.Role != llm.ToolResult && len(open) > 0:
			return errors.New("a tool call has no result")
		}
		delete(open, m.ToolCallID)
		for _, call := range m.ToolCalls {
			if open[call.ID] = true; !json.Valid([]byte(call.Function.Arguments)) {
				return errors.New("a tool call's arguments are not JSON")
			}
		}
	}
	if len(messages) == 0 || len(open) > 0 || messages[len(messages)-1].Role == llm.Assistant {
		return errors.New("the conversation must end with a user message or every tool's result")
	}
	return nil
}

func tokens(request Request, reply Reply) (input, output int) {
	output = len(reply.Text)
	for _, call := range reply.Calls {
		output += len(call.Name) + len(call.Arguments)
	}
	return len(request.Body) / 4, output/4 + 1
}

func (r Reply) stop(plain, calls, truncated string) string {
	switch {
	case r.Truncated:
		return truncated
	case len(r.Calls) > 0:
		return calls
	}
	return plain
}

func callID(request Request, i int) string { return fmt.Sprintf("id_%d_%d", len(request.Messages), i) }

func writeOpenAI(request Request, reply Reply) any {
	message := llm.Message{Role: llm.Assistant, Content: reply.Text}
	for i, call := range reply.Calls {
		message.ToolCalls = append(message.ToolCalls, llm.ToolCall{ID: callID(request, i), Type: "function", Function: call})
	}
	input, output := tokens(request, reply)
	encoded, _ := json.Marshal(message)
	if reply.Declined != "" {
		encoded, _ = sjson.SetBytes(encoded, "refusal", reply.Declined)
	}
	return object{
		"id": "chatcmpl-scripted", "object": "chat.completion", "created": 1, "model": request.Model,
		"choices": []object{{"index": 0, "message": json.RawMessage(encoded), "finish_reason": reply.stop("stop", "tool_calls", "length")}},
		"usage":   object{"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output},
	}
}

func writeAnthropic(request Request, reply Reply) any {
	content := []object{}
	if reply.Text != "" {
		content = append(content, object{"type": "text", "text": reply.Text})
	}
	for i, call := range reply.Calls {
		content = append(content, object{"type": "tool_use", "id": callID(request, i), "name": call.Name, "input": json.RawMessage(call.Arguments)})
	}
	input, output := tokens(request, reply)
	response := object{
		"id": "msg_scripted", "type": "message", "role": llm.Assistant, "model": request.Model, "content": content,
		"stop_reason": reply.stop("end_turn", "tool_use", "max_tokens"),
		"usage": object{
			"input_tokens": input - request.cached.read - request.cached.written, "output_tokens": output,
			"cache_read_input_tokens": request.cached.read, "cache_creation_input_tokens": request.cached.written,
		},
	}
	if reply.Declined != "" {
		response["stop_reason"], response["stop_details"] = "refusal", object{"type": "refusal", "explanation": reply.Declined}
	}
	return response
}
