package chat

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Messages is Anthropic's Messages API. A message there is a list of blocks.
type Messages struct{}

// Path implements API.
func (Messages) Path() string                  { return "/messages" }
func (Messages) fields() (list, system string) { return "messages", "system" }
func (Messages) textPart() string              { return "text" }

func (Messages) item(raw gjson.Result) Message {
	m, content := Message{Role: raw.Get("role").Str}, raw.Get("content")
	if !content.IsArray() {
		m.Text = content.Str
		return m
	}
	for _, b := range content.Array() {
		if b.Get("type").Str == "tool_result" && m.Role == "user" || m.Role == "tool" {
			m.Role, m.Text = "tool", lines(m.Text, lines(text(b.Get("content")), b.Get("text").Str))
		} else {
			m.add(block(b))
		}
	}
	return m
}

func block(b gjson.Result) Message {
	switch kind := b.Get("type").Str; {
	case kind == "text":
		return Message{Text: b.Get("text").Str, Aside: prose(b.Get("citations"))}
	case strings.HasSuffix(kind, "tool_use"):
		return Message{Calls: []Call{readCall(b)}}
	}
	return Message{Aside: prose(b)}
}

func (Messages) replies(answer gjson.Result) ([]Message, bool) {
	reply, content := Message{Role: "assistant"}, answer.Get("content")
	for _, b := range content.Array() {
		reply.add(block(b))
	}
	return []Message{reply}, content.IsArray()
}

func (api Messages) event(s *Stream, data gjson.Result) Kind {
	switch data.Get("type").Str {
	case "message_start":
		whole, _ := api.replies(data.Get("message"))
		return s.repeat(0, whole[0])
	case "content_block_start":
		b := block(data.Get("content_block"))
		for _, call := range b.Calls {
			call.Arguments = strings.TrimPrefix(call.Arguments, "{}")
			s.choice(0).slot(data.Get("index").Int()).add("", call)
			s.size += len(data.Raw)
			return Decisive
		}
		return max(s.reason(0, b.Aside), s.say(0, b.Text))
	case "content_block_delta":
		delta := data.Get("delta")
		if json := delta.Get("partial_json"); json.Exists() {
			s.choice(0).slot(data.Get("index").Int()).add("", Call{Arguments: json.Str})
			s.size += len(data.Raw)
			return Decisive
		} else if words := delta.Get("text"); words.Exists() {
			return s.say(0, words.Str)
		} else if citation := delta.Get("citation"); citation.Exists() {
			return s.reason(0, prose(citation)+"\n")
		}
		return s.reason(0, prose(delta))
	case "content_block_stop":
		return s.endBlock(".done", Empty)
	case "message_delta":
		return Decisive
	case "message_stop":
		return Done
	}
	return Empty
}

func (Messages) rewriteAnswer(body []byte, texts map[int]string) []byte {
	return Responses{}.rewriteAnswer(body, texts)
}

func (Messages) rewriteEvent(data []byte, _, left map[int]string) []byte {
	data, delivered := retext(data, left[0])
	if delivered {
		left[0] = ""
	}
	return data
}
