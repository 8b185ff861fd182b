package chat

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// Responses is OpenAI's Responses API. A reply there is a run of items: reasoning, messages and calls.
type Responses struct{}

// Path implements API.
func (Responses) Path() string                  { return "/responses" }
func (Responses) fields() (list, system string) { return "input", "instructions" }
func (Responses) textPart() string              { return "input_text" }

func (Responses) item(raw gjson.Result) Message {
	kind := raw.Get("type").Str
	tool, isCall := strings.CutSuffix(kind, "_call")
	switch {
	case kind == "" || kind == "message":
		return Message{Role: raw.Get("role").Str, Text: text(raw.Get("content"))}
	case isCall || kind == "mcp_approval_request": // a built-in tool goes by its type, such as web_search or shell
		call := readCall(raw)
		call.Name = cmp.Or(call.Name, tool)
		for _, field := range []string{"action", "actions", "operation", "code", "queries", "revised_prompt"} {
			call.Arguments = lines(call.Arguments, raw.Get(field).String())
		}
		return Message{Role: "assistant", Calls: []Call{call}, Aside: prose(raw.Get("[output,outputs,results]"))}
	case strings.HasSuffix(kind, "_output") || kind == "mcp_approval_response":
		return Message{Role: "tool", Text: text(raw.Get("output"))}
	case kind == "item_reference":
		return Message{Role: "tool"}
	}
	return Message{Role: "assistant", Aside: prose(raw)}
}

func (api Responses) replies(answer gjson.Result) ([]Message, bool) {
	reply, output := Message{Role: "assistant", ID: answer.Get("id").Str}, answer.Get("output")
	for _, raw := range output.Array() {
		reply.add(api.output(raw))
	}
	return []Message{reply}, output.IsArray()
}

// output reads an item of an answer, where a built-in tool's result is no part of the text.
func (api Responses) output(raw gjson.Result) Message {
	m := api.item(raw)
	if m.Role == "tool" {
		return Message{Aside: prose(raw)}
	}
	return m
}

func (api Responses) event(s *Stream, data gjson.Result) Kind {
	name := strings.TrimPrefix(data.Get("type").Str, "response.")
	switch name {
	case "output_text.delta", "refusal.delta", "audio.transcript.delta":
		return s.say(0, data.Get("delta").Str)
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		return s.reason(0, data.Get("delta").Str)
	case "output_text.done", "refusal.done", "content_part.added", "content_part.done":
		if data.Get("part.type").Str != "reasoning_text" {
			return s.endBlock(name, s.repeat(0, Message{Text: text(data.Get("[text,refusal,part]"))}))
		}
		fallthrough
	case "reasoning_summary_text.done", "reasoning_text.done", "reasoning_summary_part.added", "reasoning_summary_part.done":
		return s.endBlock(name, s.repeat(0, Message{Aside: text(data.Get("[text,part]"))}))
	case "output_item.added", "output_item.done":
		item := api.output(data.Get("item"))
		for _, call := range item.Calls {
			s.choice(0).slot(data.Get("output_index").Int()).set(call)
		}
		return s.endBlock(name, s.repeat(0, item))
	case "function_call_arguments.delta", "custom_tool_call_input.delta", "mcp_call_arguments.delta", "code_interpreter_call_code.delta":
		s.choice(0).slot(data.Get("output_index").Int()).add("", Call{Arguments: data.Get("delta").Str})
		s.size += len(data.Raw)
		return Decisive
	case "created", "queued", "in_progress", "completed", "incomplete", "failed":
		whole, _ := api.replies(data.Get("response"))
		s.choice(0).id = cmp.Or(whole[0].ID, s.choice(0).id)
		if kind := s.repeat(0, whole[0]); name == "created" || name == "queued" || name == "in_progress" {
			return kind
		}
		return Done
	case "audio.delta", "keepalive", "error":
		return Aside
	}
	if strings.Contains(name, "_call") {
		s.repeat(0, Message{Aside: stringsIn(data.Get("[name,arguments,input,code,delta]").Raw)})
		return Decisive
	}
	return max(Aside, s.repeat(0, Message{Aside: prose(data.Get("[delta,text,annotation]"))}))
}

func (Responses) rewriteAnswer(body []byte, texts map[int]string) []byte {
	body, _ = retext(body, texts[0])
	return body
}

func (Responses) rewriteEvent(data []byte, whole, left map[int]string) []byte {
	if !strings.HasSuffix(gjson.GetBytes(data, "type").Str, ".delta") {
		data, _ = retext(data, whole[0])
		return data
	}
	return Messages{}.rewriteEvent(data, whole, left)
}
