// Package chat reads and edits OpenAI's chat-completion JSON, leaving every
// byte that it does not mean to change. It touches nothing else.
package chat

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// Message is what a policy sees of a message.
type Message struct {
	Role  string
	Text  string
	Calls []Call
	// Aliases are other tools that a client may take a stream's fragments to call.
	Aliases []string
}

// Call is a tool call.
type Call struct{ Name, Arguments string }

// ReadMessage reads a message, or a streamed part of one.
func ReadMessage(raw gjson.Result) (m Message) {
	raw.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "role":
			m.Role = value.Str
		case "content", "refusal":
			m.Text += text(value)
		case "audio":
			m.Text += value.Get("transcript").Str
		case "function_call":
			if value.IsObject() {
				m.Calls = append(m.Calls, readCall(value))
			}
		case "tool_calls":
			for _, call := range value.Array() {
				m.Calls = append(m.Calls, readToolCall(call))
			}
		}
		return true
	})
	return m
}

func readToolCall(call gjson.Result) Call {
	if custom := call.Get("custom"); custom.IsObject() {
		return readCall(custom)
	}
	return readCall(call.Get("function"))
}

func readCall(function gjson.Result) Call {
	return Call{function.Get("name").Str, cmp.Or(function.Get("arguments").String(), function.Get("input").Str)}
}

// text reads content that is a string or a list of parts.
func text(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var parts []string
	for _, part := range content.Array() {
		if words := cmp.Or(part.Str, part.Get("text").Str, part.Get("refusal").Str); words != "" {
			parts = append(parts, words)
		}
	}
	return strings.Join(parts, "\n")
}

// CallsText writes the tool calls, one a line.
func (m Message) CallsText() string {
	lines := make([]string, len(m.Calls))
	for i, call := range m.Calls {
		lines[i] = call.Name + "(" + call.Arguments + ")"
	}
	return strings.Join(lines, "\n")
}

// String is the text with the tool calls.
func (m Message) String() string { return strings.TrimSpace(m.Text + "\n" + m.CallsText()) }
