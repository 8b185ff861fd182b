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
)

// Request is a model call's request.
type Request struct {
	API      API
	Model    string
	Stream   bool
	Session  string // the ID that the body gives, if any
	Metadata gjson.Result
	// Previous is the ID of the reply that it continues, whose conversation the provider has kept.
	Previous string
	// Stored says whether the provider will keep this one's.
	Stored bool

	body         []byte
	list, system gjson.Result
	read         []Message
	origins      []int    // where each of read stands in the list, or -1
	edited       []string // the list's JSON, once an entry has changed
}

// ReadRequest refuses a body that a provider might read otherwise than the guard does.
func ReadRequest(api API, body []byte) (*Request, error) {
	if !json.Valid(body) {
		return nil, errors.New("the body is not valid JSON in UTF-8")
	}
	r := &Request{API: api, body: body}
	fields := map[string]gjson.Result{}
	if err := eachField(gjson.ParseBytes(body), func(name string, value gjson.Result) { fields[name] = value }); err != nil {
		return nil, err
	}
	list, system := api.fields()
	r.Model, r.Stream, r.Metadata, r.list, r.system = fields["model"].Str, fields["stream"].Bool(), fields["metadata"], fields[list], fields[system]
	r.Session = cmp.Or(r.Metadata.Get("session_id").String(), r.Metadata.Get("sentinel_session_id").String(),
		r.Metadata.Get("run_id").String(), fields["user"].String(), fields["thread_id"].String())
	if api == (Responses{}) {
		r.Session = cmp.Or(r.Session, fields["conversation"].Str, fields["conversation"].Get("id").Str)
		r.Previous, r.Stored = fields["previous_response_id"].Str, fields["store"].Type != gjson.False
		if fields["background"].Bool() {
			return nil, errors.New("with `background`, the answer would be fetched later and unchecked: leave that out")
		}
	} else if !r.list.IsArray() || !r.list.Get("0").Exists() {
		return nil, errors.New("the body needs `messages`, a list of at least one message")
	}
	for _, message := range r.items() {
		if err := eachField(message, func(string, gjson.Result) {}); err != nil {
			return nil, fmt.Errorf("in `%s`, %w", list, err)
		}
	}
	return r, nil
}

// items reads a lone text as a list of one message.
func (r *Request) items() []gjson.Result {
	if r.list.Type == gjson.String {
		return []gjson.Result{gjson.Parse(`{"role":"user","content":` + r.list.Raw + `}`)}
	}
	return r.list.Array()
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
		if name != key.Str && slices.Contains([]string{"model", "messages", "input", "role", "content"}, name) {
			return fmt.Errorf("the key %q must be in lower case", key.Str)
		}
		seen[name] = true
		visit(name, value)
	}
	return nil
}

// Messages are as the client sent them. They are read on the first call, which must not be concurrent.
func (r *Request) Messages() []Message {
	if r.read != nil {
		return r.read
	}
	if prompt := text(r.system); prompt != "" {
		r.read, r.origins = []Message{{Role: "system", Text: prompt}}, []int{-1}
	}
	for i, raw := range r.items() {
		m, last := r.API.item(raw), len(r.read)-1
		if r.API == (Responses{}) && last >= 0 && m.Role == "assistant" && r.read[last].Role == m.Role {
			r.read[last].add(m) // the items of one reply
		} else {
			r.read, r.origins = append(r.read, m), append(r.origins, i)
		}
	}
	return r.read
}

// Body is the request with its edits, and without any the very bytes that were read.
func (r *Request) Body() []byte {
	if r.edited == nil {
		return r.body
	}
	list, _ := r.API.fields()
	body, _ := sjson.SetRawBytes(r.body, list, []byte("["+strings.Join(r.edited, ",")+"]"))
	return body
}
