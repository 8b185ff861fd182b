package chat

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// ErrUnreadable reports a provider's answer that cannot be checked.
var ErrUnreadable = errors.New("the provider's answer is not a chat completion")

// ReadResponse returns each choice's message.
func ReadResponse(body []byte) (replies []Message, err error) {
	all := choices(body)
	if !all.IsArray() {
		return nil, ErrUnreadable
	}
	for _, choice := range all.Array() {
		reply := ReadMessage(choice.Get("message"))
		reply.Role = "assistant"
		replies = append(replies, reply)
	}
	return replies, nil
}

// choices reads past the bare NaN and Infinity that some servers send, as Python's parser does.
func choices(body []byte) gjson.Result {
	if bytes.Contains(body, []byte("NaN")) || bytes.Contains(body, []byte("Infinity")) {
		body = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`).ReplaceAllFunc(body, func(token []byte) []byte {
			if token[0] == '"' {
				return token
			}
			return []byte("null")
		})
	}
	return gjson.GetBytes(body, "choices")
}

// RewriteResponse replaces the text of choices, by their position.
func RewriteResponse(body []byte, texts map[int]string) []byte {
	for i, text := range texts {
		body = rewriteChoice(body, i, "message", text)
	}
	return body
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
