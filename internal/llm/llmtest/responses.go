package llmtest

import (
	"errors"

	"github.com/tidwall/gjson"

	"sentinel/internal/llm"
)

// readResponses reads a request of OpenAI's Responses API, which refuses reasoning that it neither stored nor gets back sealed.
func readResponses(body []byte) (Request, error) {
	request := gjson.ParseBytes(body)
	r := Request{Model: request.Get("model").Str, Tools: names(body, "tools.#.name")}
	for _, item := range request.Get("input").Array() {
		last := len(r.Messages) - 1
		switch item.Get("type").Str {
		case "reasoning":
			if item.Get("encrypted_content").Str == "" {
				return r, errors.New("items are not persisted when store is false")
			}
			r.Messages = append(r.Messages, llm.Message{Role: llm.Assistant})
		case "function_call":
			if last < 0 || r.Messages[last].Role != llm.Assistant {
				r.Messages, last = append(r.Messages, llm.Message{Role: llm.Assistant}), last+1
			}
			call := llm.FunctionCall{Name: item.Get("name").Str, Arguments: item.Get("arguments").Str}
			r.Messages[last].ToolCalls = append(r.Messages[last].ToolCalls, llm.ToolCall{ID: item.Get("call_id").Str, Type: "function", Function: call})
		case "function_call_output":
			r.Messages = append(r.Messages, llm.Message{Role: llm.ToolResult, ToolCallID: item.Get("call_id").Str, Content: item.Get("output").Str})
		default:
			r.Messages = append(r.Messages, llm.Message{Role: item.Get("role").Str, Content: item.Get("content").Str + item.Get("content.0.text").Str})
		}
	}
	return r, wellFormed(r.Messages)
}

func writeResponses(request Request, reply Reply) any {
	reasoning := object{"type": "reasoning", "id": "rs_1", "summary": []object{}}
	if gjson.GetBytes(request.Body, `include.#(=="reasoning.encrypted_content")`).Exists() {
		reasoning["encrypted_content"] = "sealed"
	}
	output := []object{reasoning}
	if reply.Text != "" || reply.Declined != "" {
		part := object{"type": "output_text", "text": reply.Text}
		if reply.Declined != "" {
			part = object{"type": "refusal", "refusal": reply.Declined}
		}
		output = append(output, object{"type": "message", "role": llm.Assistant, "content": []object{part}})
	}
	for i, call := range reply.Calls {
		output = append(output, object{"type": "function_call", "call_id": callID(request, i), "name": call.Name, "arguments": call.Arguments})
	}
	in, out := tokens(request, reply)
	response := object{"id": "resp_scripted", "object": "response", "status": "completed", "error": nil, "output": output,
		"usage": object{"input_tokens": in, "input_tokens_details": object{"cached_tokens": 0}, "output_tokens": out, "total_tokens": in + out}}
	if reply.Truncated {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	return response
}
