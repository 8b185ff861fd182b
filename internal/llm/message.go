package llm

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"sentinel/audit"
)

// The roles of messages.
const (
	System     = "system"
	User       = "user"
	Assistant  = "assistant"
	ToolResult = "tool"
)

// Message is one turn of a conversation. Its JSON is OpenAI's.
type Message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`

	original original
}

// original is a turn as its provider wrote it, with the thinking that only its own model takes back.
type original struct {
	Model string          `json:"model"`
	Turn  json.RawMessage `json:"turn,omitempty"`
}

func (o original) by(model string) gjson.Result {
	if o.Model != model {
		return gjson.Result{}
	}
	return gjson.ParseBytes(o.Turn)
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function FunctionCall `json:"function"`
}

// FunctionCall names a tool and its arguments, which should be a JSON object and need not be.
type FunctionCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Tool describes a tool to a model.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"` // a JSON schema
}

// Request is one call.
type Request struct {
	// Session names the conversation to the guard, as "<agent>/<unique>".
	Session   string
	Messages  []Message
	Tools     []Tool
	MaxTokens int // the operator's setting if zero
	// Room is the least length of a reply that is worth paying for, when the budget cannot cover MaxTokens.
	Room        int
	Temperature *float64 // the model's own if nil, or if the model refuses one
	// Continues is set when the messages are likely to be sent again, with more after them.
	Continues bool
}

// Reply is a model's answer.
type Reply struct {
	Message Message `json:"message"`
	Model   string  `json:"model"` // the one that answered
	// Truncated is set when the reply was cut off at the limit on its length.
	Truncated bool `json:"truncated,omitempty"`
	// Usage covers every attempt, and is zero for an answer from the cache.
	Usage audit.Usage `json:"-"`

	request string // what it is cached under
}

// whole reports whether a reply says something, and is not cut off.
func (r Reply) whole() bool { return !r.Truncated && len(r.Message.parts()) > 0 }

// encode writes a request as OpenAI's chat-completion JSON.
func (r Request) encode(model string) ([]byte, error) {
	type function struct {
		Type     string `json:"type"`
		Function Tool   `json:"function"`
	}
	var tools []function
	for _, tool := range r.Tools {
		tools = append(tools, function{"function", tool})
	}
	return json.Marshal(struct {
		Model       string     `json:"model"`
		Messages    []Message  `json:"messages"`
		Tools       []function `json:"tools,omitempty"`
		Temperature *float64   `json:"temperature,omitempty"`
	}{model, r.Messages, tools, r.Temperature})
}

// encode writes a reply as OpenAI's chat-completion JSON.
func (r Reply) encode() ([]byte, error) {
	finish := "stop"
	if r.Truncated {
		finish = "length"
	} else if len(r.Message.ToolCalls) > 0 {
		finish = "tool_calls"
	}
	return json.Marshal(map[string]any{
		"object": "chat.completion", "model": r.Model,
		"choices": []any{map[string]any{"index": 0, "message": r.Message, "finish_reason": finish}},
	})
}
