package proxy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

var paths = []string{"/v1/chat/completions", "/v1/responses", "/v1/messages"}

// reply is what a stand-in provider answers, in pieces, on any of the APIs.
type reply struct {
	thoughts, words []string
	tool, arguments string
}

type fields = map[string]any

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func named(event string, data fields) string {
	data["type"] = event
	return "event: " + event + "\ndata: " + encode(data) + "\n\n"
}

// serve answers as the API of the request's path does.
func (r reply) serve(w http.ResponseWriter, request *http.Request, body []byte) {
	render := r.asCompletion
	if strings.HasSuffix(request.URL.Path, "/responses") {
		render = r.asResponse
	} else if strings.HasSuffix(request.URL.Path, "/messages") {
		render = r.asMessage
	}
	whole, stream := render()
	if !gjson.GetBytes(body, "stream").Bool() {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, encode(whole))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range stream {
		fmt.Fprint(w, event)
		w.(http.Flusher).Flush()
	}
}

func (r reply) asCompletion() (fields, []string) {
	message := fields{"role": "assistant", "content": strings.Join(r.words, ""), "reasoning_content": strings.Join(r.thoughts, "")}
	var stream []string
	for _, thought := range r.thoughts {
		stream = append(stream, chunk(encode(fields{"reasoning_content": thought})))
	}
	for _, word := range r.words {
		stream = append(stream, chunk(encode(fields{"content": word})))
	}
	if r.tool != "" {
		message["tool_calls"] = []fields{{"index": 0, "id": "c", "type": "function", "function": fields{"name": r.tool, "arguments": r.arguments}}}
		stream = append(stream, chunk(encode(fields{"tool_calls": message["tool_calls"]})))
	}
	return fields{"choices": []fields{{"index": 0, "message": message}}}, append(stream, chunk(`{},"finish_reason":"stop"`), "data: [DONE]\n\n")
}

var responses atomic.Int64

func (r reply) asResponse() (fields, []string) {
	whole := fields{"id": fmt.Sprint("resp_", responses.Add(1)), "object": "response", "created_at": 1, "model": "m", "status": "in_progress",
		"output": []fields{}, "tools": []fields{}, "tool_choice": "auto", "parallel_tool_calls": true}
	stream, output := []string{named("response.created", fields{"response": whole})}, []fields{}
	add := func(event string, data fields) {
		data["output_index"], data["item_id"], data["content_index"], data["summary_index"], data["sequence_number"] = len(output), "i", 0, 0, len(stream)
		stream = append(stream, named("response."+event, data))
	}
	item := func(item fields, filled string, empty, full any, deltas string, pieces []string, done fields) {
		item["id"], item["status"], item[filled] = fmt.Sprint("i", len(output)), "completed", empty
		if add("output_item.added", fields{"item": item}); filled == "content" {
			add("content_part.added", fields{"part": fields{"type": "output_text", "text": "", "annotations": []fields{}}})
		}
		for _, piece := range pieces {
			add(deltas+".delta", fields{"delta": piece, "logprobs": []fields{}})
		}
		item[filled] = full
		add(deltas+".done", done)
		add("output_item.done", fields{"item": item})
		output = append(output, item)
	}
	if text := strings.Join(r.thoughts, ""); text != "" {
		item(fields{"type": "reasoning"}, "summary", []fields{}, []fields{{"type": "summary_text", "text": text}}, "reasoning_summary_text", r.thoughts, fields{"text": text})
	}
	if text := strings.Join(r.words, ""); text != "" {
		item(fields{"type": "message", "role": "assistant"}, "content", []fields{}, []fields{{"type": "output_text", "text": text, "annotations": []fields{}}},
			"output_text", r.words, fields{"text": text, "logprobs": []fields{}})
	}
	if r.tool != "" {
		item(fields{"type": "function_call", "call_id": whole["id"], "name": r.tool}, "arguments", "", r.arguments,
			"function_call_arguments", strings.Split(r.arguments, ""), fields{"arguments": r.arguments})
	}
	whole["status"], whole["output"] = "completed", output
	return whole, append(stream, named("response.completed", fields{"response": whole, "sequence_number": len(stream)}))
}

func (r reply) asMessage() (fields, []string) {
	whole := fields{"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": []fields{}, "usage": fields{"input_tokens": 3, "output_tokens": 4}}
	stream, content := []string{named("message_start", fields{"message": whole}), named("ping", fields{})}, []fields{}
	block := func(block fields, filled string, empty, full any, delta, field string, pieces []string) {
		block[filled] = empty
		stream = append(stream, named("content_block_start", fields{"index": len(content), "content_block": block}))
		for _, piece := range pieces {
			stream = append(stream, named("content_block_delta", fields{"index": len(content), "delta": fields{"type": delta, field: piece}}))
		}
		block[filled] = full
		stream, content = append(stream, named("content_block_stop", fields{"index": len(content)})), append(content, block)
	}
	if text := strings.Join(r.thoughts, ""); text != "" {
		block(fields{"type": "thinking", "signature": "s"}, "thinking", "", text, "thinking_delta", "thinking", r.thoughts)
	}
	if text := strings.Join(r.words, ""); text != "" {
		block(fields{"type": "text"}, "text", "", text, "text_delta", "text", r.words)
	}
	if r.tool != "" {
		block(fields{"type": "tool_use", "id": "t", "name": r.tool}, "input", fields{}, json.RawMessage(r.arguments), "input_json_delta", "partial_json", strings.Split(r.arguments, ""))
	}
	whole["content"], whole["stop_reason"] = content, "end_turn"
	return whole, append(stream, named("message_delta", fields{"delta": fields{"stop_reason": "end_turn"}, "usage": fields{"output_tokens": 4}}), named("message_stop", fields{}))
}

// provideAny answers on every API as the request's script says. A tool's result is answered with "Done".
func provideAny(w http.ResponseWriter, r *http.Request, body []byte) {
	last := gjson.Get(gjson.GetBytes(body, "[input,messages]").Get("0").Raw, "@reverse.0")
	text := gjson.GetBytes(body, "input").Str + last.Get("content").Str
	if text == "" {
		text = "Done"
	}
	words, tool := script([]byte(ask(text, false)))
	reply{words: words, tool: tool, arguments: "{}"}.serve(w, r, body)
}

// askAt is ask for the API at a path.
func askAt(path, text string, stream bool) string {
	body := ask(text, stream)
	if strings.HasSuffix(path, "/responses") {
		body, _ = sjson.Set(body, "input", text)
		body, _ = sjson.Delete(body, "messages")
	}
	return body
}
