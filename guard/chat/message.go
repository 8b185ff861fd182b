// Package chat reads and edits the JSON of model calls, in OpenAI's Chat Completions and
// Responses APIs and in Anthropic's Messages API. It leaves every byte that it does not mean
// to change, and touches nothing else.
package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Message is what a policy sees of a message.
type Message struct {
	Role  string
	Text  string
	Calls []Call
	// Aside is what else the model wrote, such as its reasoning.
	Aside string
	// Aliases are other tools that a client may take a stream's fragments to call.
	Aliases []string
	// ID is set for a reply that a later request may name as the one that it continues.
	ID string
}

// Call is a tool call.
type Call struct{ Name, Arguments string }

// add joins a further block or item to the message.
func (m *Message) add(more Message) {
	m.Text, m.Aside, m.Calls = lines(m.Text, more.Text), lines(m.Aside, more.Aside), append(m.Calls, more.Calls...)
}

func lines(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n" + b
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

// prose gathers the strings of a value of any shape, but for the names and opaque data among them.
func prose(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return value.Str
	}
	return stringsIn(value.Raw, "type", "id", "status", "format", "signature", "data", "encrypted_content", "encrypted_index")
}

// stringsIn decodes the strings in JSON, a line each, without those under the keys to skip. With none to skip, keys count too.
func stringsIn(raw string, skip ...string) string {
	var all []string
	for rest, skipping := raw, false; ; {
		start := strings.IndexByte(rest, '"')
		if start < 0 {
			return strings.Join(all, "\n")
		}
		skipping = skipping && strings.TrimSpace(rest[:start]) == ":"
		value := gjson.Parse(rest[start:])
		rest = rest[start+max(len(value.Raw), 1):]
		isKey := skip != nil && strings.HasPrefix(strings.TrimLeft(rest, " \t\r\n"), ":")
		if !isKey && !skipping && value.Str != "" {
			all = append(all, value.Str)
		}
		skipping = isKey && slices.Contains(skip, value.Str)
	}
}

// Unspoken is all that the message holds besides its text: its reasoning, and its calls' arguments as written and as a tool reads them.
func (m Message) Unspoken() string {
	parts := []string{m.Aside}
	for _, call := range m.Calls {
		if parts = append(parts, call.Arguments); strings.Contains(call.Arguments, `\`) {
			parts = append(parts, stringsIn(call.Arguments))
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

// retext gives the first text part within a JSON value the new text, and empties the others. It reports whether there was one.
func retext(data []byte, text string) (_ []byte, found bool) {
	var root any
	if json.Unmarshal(data, &root) != nil {
		return data, false
	}
	fields := map[string]string{
		"text": "text", "text_delta": "text", "output_text": "text", "refusal": "refusal", "response.output_text.delta": "delta",
		"response.output_text.done": "text", "response.refusal.delta": "delta", "response.refusal.done": "refusal",
	}
	var walk func(value any)
	walk = func(value any) {
		switch v := value.(type) {
		case []any:
			for _, inner := range v {
				walk(inner)
			}
		case map[string]any:
			kind, _ := v["type"].(string)
			if old, _ := v[fields[kind]].(string); old != "" {
				v[fields[kind]], text, found = text, "", true
				delete(v, "logprobs")
			}
			delete(v, "output_text")
			for _, key := range []string{"response", "message", "output", "item", "content", "content_block", "part", "delta"} {
				walk(v[key])
			}
		}
	}
	if walk(root); found {
		data, _ = json.Marshal(root) // it was just decoded
	}
	return data, found
}
