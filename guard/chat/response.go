package chat

import (
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// ErrUnreadable reports a provider's answer that cannot be checked.
var ErrUnreadable = errors.New("the provider's answer is not a chat completion")

// ReadResponse returns each choice's message. It is as lenient as Python's
// parser, which reads the NaN and Infinity that some servers send.
func ReadResponse(body []byte) (replies []Message, err error) {
	choices := gjson.GetBytes(body, "choices")
	if !choices.IsArray() {
		return nil, ErrUnreadable
	}
	for _, choice := range choices.Array() {
		reply := ReadMessage(choice.Get("message"))
		reply.Role = "assistant"
		replies = append(replies, reply)
	}
	return replies, nil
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
