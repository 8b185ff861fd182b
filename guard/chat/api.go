package chat

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
)

// API is one of the protocols that carry a conversation.
type API interface {
	// Path is the route below /v1.
	Path() string
	// fields names the request's list of messages, and its system prompt if that stands apart.
	fields() (list, system string)
	// item reads one entry of that list.
	item(raw gjson.Result) Message
	// textPart names the type of a part that holds a user's text.
	textPart() string
	// replies reads a whole answer, and reports whether it is one.
	replies(answer gjson.Result) ([]Message, bool)
	// event adds a stream's event to s.
	event(s *Stream, data gjson.Result) Kind
	rewriteAnswer(body []byte, texts map[int]string) []byte
	// rewriteEvent gets the new text of each choice, and empties it once an event has delivered it.
	rewriteEvent(data []byte, whole, left map[int]string) []byte
}

// ErrUnreadable reports a provider's answer that cannot be checked.
var ErrUnreadable = errors.New("the provider's answer is not one that the guard can read")

// ByteOrderMark may open an answer. Clients pass over it.
const ByteOrderMark = "\ufeff"

// ReadResponse returns each choice's message.
func ReadResponse(api API, body []byte) ([]Message, error) {
	if answer, ok := parse(body); ok {
		if replies, ok := api.replies(answer); ok {
			return replies, nil
		}
	}
	return nil, ErrUnreadable
}

// RewriteResponse replaces the text of choices, by their position.
func RewriteResponse(api API, body []byte, texts map[int]string) []byte {
	if len(texts) == 0 {
		return body
	}
	return api.rewriteAnswer(plainJSON(body), texts)
}

// parse reads an object that every client would read alike.
func parse(body []byte) (gjson.Result, bool) {
	if body = plainJSON(body); !json.Valid(body) {
		return gjson.Result{}, false
	}
	value := gjson.ParseBytes(body)
	return value, value.IsObject() && !repeatsKey(value, 0)
}

var stringOrNonNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// plainJSON drops a byte-order mark, and the bare NaN and Infinity that some servers send and Python reads.
func plainJSON(body []byte) []byte {
	body = bytes.TrimPrefix(body, []byte(ByteOrderMark))
	if !bytes.Contains(body, []byte("NaN")) && !bytes.Contains(body, []byte("Infinity")) {
		return body
	}
	return stringOrNonNumber.ReplaceAllFunc(body, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return []byte("null")
	})
}

// envelopeDepth is as deep as the protocols' own keys lie. What is deeper is a tool's data.
const envelopeDepth = 7

// repeatsKey finds a key that comes twice, of which parsers keep different values.
func repeatsKey(value gjson.Result, depth int) (repeats bool) {
	const most = 64 // no object of a protocol has more, and a longer list would be slow to search
	keys := make([]string, 0, 16)
	value.ForEach(func(key, inner gjson.Result) bool {
		if key.Type == gjson.String {
			repeats = slices.Contains(keys, key.Str) || depth == 0 && len(keys) == most
			keys = append(keys[:min(len(keys), most)], key.Str)
		}
		repeats = repeats || inner.Type == gjson.JSON && depth < envelopeDepth && repeatsKey(inner, depth+1)
		return !repeats
	})
	return repeats
}
