package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"sentinel/guard/policy"
)

// Request is a chat completion's request.
type Request struct {
	Model    string
	Stream   bool
	Session  string // the ID that the body gives, if any
	Metadata gjson.Result

	body     []byte
	messages gjson.Result
	read     []Message
	edited   []string // the messages' JSON, once one has changed
}

// ReadRequest refuses a body that a provider might read otherwise than the guard does.
func ReadRequest(body []byte) (*Request, error) {
	if !json.Valid(body) {
		return nil, errors.New("the body is not valid JSON in UTF-8")
	}
	r := &Request{body: body}
	var user, thread gjson.Result
	err := eachField(gjson.ParseBytes(body), func(name string, value gjson.Result) {
		switch name {
		case "model":
			r.Model = value.Str
		case "stream":
			r.Stream = value.Bool()
		case "metadata":
			r.Metadata = value
		case "messages":
			r.messages = value
		case "user":
			user = value
		case "thread_id":
			thread = value
		}
	})
	if err != nil {
		return nil, err
	}
	r.Session = cmp.Or(r.Metadata.Get("session_id").String(), r.Metadata.Get("sentinel_session_id").String(),
		r.Metadata.Get("run_id").String(), user.String(), thread.String())
	if !r.messages.IsArray() || !r.messages.Get("0").Exists() {
		return nil, errors.New("the body needs `messages`, a list of at least one message")
	}
	for _, message := range r.messages.ForEach {
		if err := eachField(message, func(string, gjson.Result) {}); err != nil {
			return nil, fmt.Errorf("in `messages`, %w", err)
		}
	}
	return r, nil
}

// eachField refuses a key that comes twice or in capitals that a server might fold, since parsers differ on those.
func eachField(object gjson.Result, visit func(name string, value gjson.Result)) error {
	if !object.IsObject() {
		return errors.New("a JSON object is expected")
	}
	seen := map[string]bool{}
	for key, value := range object.ForEach {
		name := strings.ToLower(key.Str)
		if seen[name] {
			return fmt.Errorf("the key %.60q comes twice", name)
		}
		if name != key.Str && slices.Contains([]string{"model", "messages", "role", "content"}, name) {
			return fmt.Errorf("the key %q must be in lower case", key.Str)
		}
		seen[name] = true
		visit(name, value)
	}
	return nil
}

// Messages are as the client sent them. They are read on the first call, which must not be concurrent.
func (r *Request) Messages() []Message {
	if r.read == nil {
		for _, raw := range r.messages.Array() {
			r.read = append(r.read, ReadMessage(raw))
		}
	}
	return r.read
}

// Body is the request with its edits, and without any the very bytes that were read.
func (r *Request) Body() []byte {
	if r.edited == nil {
		return r.body
	}
	body, _ := sjson.SetRawBytes(r.body, "messages", []byte("["+strings.Join(r.edited, ",")+"]"))
	return body
}

func (r *Request) edit() []string {
	if r.edited == nil {
		for _, raw := range r.messages.Array() {
			r.edited = append(r.edited, raw.Raw)
		}
	}
	return r.edited
}

// Rewrite replaces the text of one of Messages, and keeps its images and other parts. It must precede Guide.
func (r *Request) Rewrite(i int, text string) {
	message := r.edit()[i]
	content := gjson.Get(message, "content")
	if !content.IsArray() {
		r.edited[i], _ = sjson.Set(message, "content", text)
		return
	}
	parts := []any{map[string]string{"type": "text", "text": text}}
	for _, part := range content.Array() {
		if part.IsObject() && !part.Get("text").Exists() {
			parts = append(parts, json.RawMessage(part.Raw))
		}
	}
	r.edited[i], _ = sjson.Set(message, "content", parts)
}

// Guide adds guidance to the messages.
func (r *Request) Guide(strategy policy.Strategy, text string) {
	messages := r.edit()
	last := func(fits func(role string) bool) int {
		for i, message := range slices.Backward(messages) {
			if fits(role(message)) {
				return i
			}
		}
		return len(messages)
	}
	switch strategy {
	case policy.Inject:
		r.insert(last(func(role string) bool { return role == "user" }), "user", "[System Note]: "+text)
	case policy.Remind: // providers refuse a message between a tool call and its result
		r.insert(last(func(role string) bool { return role != "tool" && role != "function" }), "assistant", "[Context reminder: "+text+"]")
	default:
		r.instruct("[WORKFLOW GUIDANCE]: " + text)
	}
}

func role(message string) string { return gjson.Get(message, "role").Str }

func (r *Request) insert(at int, role, text string) {
	message, _ := sjson.Set(`{"role":"`+role+`"}`, "content", text)
	r.edited = slices.Insert(r.edited, at, message)
}

func (r *Request) instruct(text string) {
	i := slices.IndexFunc(r.edited, func(m string) bool { return role(m) == "system" || role(m) == "developer" })
	if i < 0 {
		r.insert(0, "system", text)
	} else if content := gjson.Get(r.edited[i], "content"); content.IsArray() {
		r.edited[i], _ = sjson.Set(r.edited[i], "content.-1", map[string]string{"type": "text", "text": text})
	} else {
		r.edited[i], _ = sjson.Set(r.edited[i], "content", content.Str+"\n\n"+text)
	}
}
