package chat

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// Completions is OpenAI's Chat Completions API.
type Completions struct{}

// Path implements API.
func (Completions) Path() string                  { return "/chat/completions" }
func (Completions) fields() (list, system string) { return "messages", "" }
func (Completions) textPart() string              { return "text" }
func (Completions) item(raw gjson.Result) Message { return ReadMessage(raw) }

// ReadMessage reads a chat completion's message, or a streamed part of one.
func ReadMessage(raw gjson.Result) (m Message) {
	var reasoning, details string
	raw.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "role":
			m.Role = value.Str
		case "content", "refusal":
			m.Text += text(value)
			if value.IsArray() {
				details += prose(value.Get("#.thinking"))
			}
		case "audio":
			m.Text += value.Get("transcript").Str
		case "reasoning_content", "reasoning", "thinking":
			if words := prose(value); words != reasoning { // some servers send it under two names
				reasoning += words
			}
		case "reasoning_details", "thinking_blocks":
			details += prose(value)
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
	if m.Aside = reasoning; details != reasoning {
		m.Aside += details
	}
	return m
}

func readToolCall(call gjson.Result) Call {
	if custom := call.Get("custom"); custom.IsObject() {
		return readCall(custom)
	}
	return readCall(call.Get("function"))
}

func readCall(function gjson.Result) Call {
	return Call{function.Get("name").Str, cmp.Or(function.Get("arguments").String(), function.Get("input").String())}
}

func (Completions) replies(answer gjson.Result) (replies []Message, _ bool) {
	choices := answer.Get("choices")
	for _, choice := range choices.Array() {
		reply := ReadMessage(choice.Get("message"))
		reply.Role = "assistant"
		replies = append(replies, reply)
	}
	return replies, choices.IsArray()
}

func (Completions) event(s *Stream, data gjson.Result) (kind Kind) {
	for _, choice := range data.Get("choices").Array() {
		i := int(choice.Get("index").Int())
		for _, field := range []string{"delta", "message"} { // some servers repeat the whole message at the end
			delta := choice.Get(field)
			part := ReadMessage(delta)
			if field == "message" {
				kind = max(kind, s.repeat(i, part))
				continue
			}
			kind = max(kind, s.reason(i, part.Aside), s.say(i, part.Text))
			if len(part.Calls) > 0 {
				s.choice(i).addCalls(delta)
				kind, s.size = Decisive, s.size+len(delta.Raw)
			}
		}
		if choice.Get("finish_reason").Str != "" {
			kind = Decisive
		}
	}
	return kind
}

func (Completions) rewriteAnswer(body []byte, texts map[int]string) []byte {
	for i, text := range texts {
		body = rewriteChoice(body, i, "message", text)
	}
	return body
}

func (Completions) rewriteEvent(data []byte, _, left map[int]string) []byte {
	for position, choice := range gjson.GetBytes(data, "choices").Array() {
		i := int(choice.Get("index").Int())
		if text, ok := left[i]; ok {
			data, left[i] = rewriteChoice(data, position, "delta", text), ""
			data, _ = sjson.DeleteBytes(data, fmt.Sprintf("choices.%d.message", position))
		}
	}
	return data
}

// rewriteChoice also drops the fields that would repeat the old text.
func rewriteChoice(body []byte, i int, field, text string) []byte {
	choice := fmt.Sprintf("choices.%d.", i)
	for _, path := range []string{"logprobs", field + ".audio", field + ".refusal"} {
		body, _ = sjson.DeleteBytes(body, choice+path)
	}
	body, _ = sjson.SetBytes(body, choice+field+".content", text)
	return body
}
