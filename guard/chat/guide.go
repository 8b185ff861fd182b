package chat

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"sentinel/guard/policy"
)

func (r *Request) edit() []string {
	if r.edited == nil {
		r.edited = []string{}
		for _, raw := range r.items() {
			r.edited = append(r.edited, raw.Raw)
		}
	}
	return r.edited
}

// Rewrite replaces the text of one of Messages, and keeps its images and other parts. It must precede Guide.
func (r *Request) Rewrite(i int, text string) {
	if r.Messages(); r.origins[i] < 0 {
		return
	}
	i = r.origins[i]
	message := r.edit()[i]
	content := gjson.Get(message, "content")
	if !content.IsArray() {
		r.edited[i], _ = sjson.Set(message, "content", text)
		return
	}
	parts := []any{r.part(text)}
	for _, part := range content.Array() {
		if part.IsObject() && !part.Get("text").Exists() {
			parts = append(parts, json.RawMessage(part.Raw))
		}
	}
	r.edited[i], _ = sjson.Set(message, "content", parts)
}

func (r *Request) part(text string) any {
	return map[string]string{"type": r.API.textPart(), "text": text}
}

// Guide adds guidance to the messages.
func (r *Request) Guide(strategy policy.Strategy, text string) {
	switch strategy {
	case policy.Inject:
		r.insert(r.last("user"), "user", "[System Note]: "+text)
	case policy.Remind:
		// Providers refuse a message between a tool call and its result, or between reasoning and what follows from it.
		at := r.last("user")
		if r.API == (Completions{}) {
			at = r.last("user", "assistant", "system", "developer")
		}
		r.insert(at, "assistant", "[Context reminder: "+text+"]")
	default:
		r.instruct("[WORKFLOW GUIDANCE]: " + text)
	}
}

// last finds the last message of one of the roles, or else the end.
func (r *Request) last(roles ...string) int {
	for i, message := range slices.Backward(r.edit()) {
		if slices.Contains(roles, r.role(message)) {
			return i
		}
	}
	return len(r.edited)
}

func (r *Request) role(message string) string { return r.API.item(gjson.Parse(message)).Role }

func (r *Request) insert(at int, role, text string) {
	message, _ := sjson.Set(`{"role":"`+role+`"}`, "content", text)
	r.edited = slices.Insert(r.edited, at, message)
}

func (r *Request) instruct(text string) {
	if _, system := r.API.fields(); system != "" {
		r.body = []byte(r.extend(string(r.body), system, text))
	} else if i := slices.IndexFunc(r.edit(), func(m string) bool { return r.role(m) == "system" || r.role(m) == "developer" }); i >= 0 {
		r.edited[i] = r.extend(r.edited[i], "content", text)
	} else {
		r.insert(0, "system", text)
	}
}

// extend adds text to a field that holds a string, a list of parts or nothing.
func (r *Request) extend(object, field, text string) string {
	switch old := gjson.Get(object, field); {
	case old.IsArray():
		object, _ = sjson.Set(object, field+".-1", r.part(text))
	case old.Str == "":
		object, _ = sjson.Set(object, field, text)
	default:
		object, _ = sjson.Set(object, field, old.Str+"\n\n"+text)
	}
	return object
}
