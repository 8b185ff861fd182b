package llm

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// usesResponses reports whether a call goes to OpenAI's Responses API, where alone its current models
// reason between tool calls. Another server gets it once it has refused a chat completion for that reason.
func (m *model) usesResponses(refused uint32) bool {
	return m.route.Provider != Anthropic && (m.route.BaseURL == openAIURL || refused&needsResponses != 0) && refused&noResponses == 0
}

// forResponses writes the request anew, since langchaingo does not know this API.
func (x *exchange) forResponses(refused uint32) []byte {
	var tools, input []any
	for _, t := range x.request.Tools {
		tools = append(tools, block{"type": "function", "name": t.Name, "description": t.Description, "parameters": t.Parameters, "strict": false})
	}
	for _, m := range x.request.Messages {
		input = append(input, m.items(x.model.name)...)
	}
	request := block{"model": x.model.route.Model, "input": input, "max_output_tokens": x.request.MaxTokens, "store": false}
	if tools != nil {
		request["tools"] = tools
	}
	if refused&noReasoning == 0 { // nothing is stored, so reasoning comes back sealed, to be sent again
		request["reasoning"], request["include"] = block{"effort": x.client.Settings.ReasoningEffort}, []string{"reasoning.encrypted_content"}
	}
	body, _ := json.Marshal(request) // plain data always encodes
	return body
}

// items gives a message as input. The signer's own turns go back with their reasoning.
func (m Message) items(signer string) (items []any) {
	if m.Role == ToolResult {
		return []any{block{"type": "function_call_output", "call_id": m.ToolCallID, "output": cmp.Or(m.Content, nothing)}}
	}
	for _, item := range m.original.by(signer).Get("output").Array() {
		items = append(items, json.RawMessage(item.Raw))
	}
	if items != nil {
		return items
	}
	if strings.TrimSpace(m.Content) != "" {
		items = append(items, block{"role": m.Role, "content": m.Content})
	}
	for _, call := range m.ToolCalls {
		items = append(items, block{"type": "function_call", "call_id": call.ID, "name": call.Function.Name, "arguments": call.replayed().Arguments})
	}
	return items
}

// asCompletion turns an answer of the Responses API into a chat completion, whose message also keeps the items.
func asCompletion(response []byte) []byte {
	output := gjson.GetBytes(response, "output")
	if !output.IsArray() {
		return response
	}
	var m Message
	refusal := ""
	for _, item := range output.Array() {
		switch item.Get("type").Str {
		case "function_call":
			m.ToolCalls = append(m.ToolCalls, ToolCall{item.Get("call_id").Str, "function", FunctionCall{item.Get("name").Str, item.Get("arguments").Str}})
		case "message":
			for _, part := range item.Get("content").Array() {
				m.Content, refusal = m.Content+part.Get("text").Str, refusal+part.Get("refusal").Str
			}
		}
	}
	finish := map[string]string{"max_output_tokens": "length", "content_filter": "content_filter"}[gjson.GetBytes(response, "incomplete_details.reason").Str]
	body, _ := json.Marshal(block{"choices": []block{{
		"finish_reason": cmp.Or(finish, "stop"),
		"message":       block{"role": Assistant, "content": m.Content, "tool_calls": m.ToolCalls, "refusal": refusal},
	}}})
	body, _ = sjson.SetRawBytes(body, "choices.0.message.output", []byte(output.Raw))
	return body
}
