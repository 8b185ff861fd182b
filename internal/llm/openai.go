package llm

import (
	"fmt"

	"sentinel/audit"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// forOpenAI suits a request to a server of OpenAI's protocol.
func (x *exchange) forOpenAI(body []byte, refused uint32) []byte {
	responses := x.model.usesResponses(refused)
	if x.model.route.BaseURL == openAIURL { // a project's own default may be a dearer rate
		body, _ = sjson.SetBytes(body, "service_tier", "default")
	}
	// If OpenAI takes audits for misuse, it then stops those of one repository and not the whole account.
	if _, theirs := listPrice(x.model.route.Model); (responses || theirs) && refused&noSafetyIdentifier == 0 {
		body, _ = sjson.SetBytes(body, "safety_identifier", audit.Hash([]byte("sentinel\x00"+x.client.Subject)))
	}
	if responses {
		return body
	}
	if refused&noMaxTokens == 0 {
		body, _ = sjson.DeleteBytes(body, "max_completion_tokens")
		body, _ = sjson.SetBytes(body, "max_tokens", x.request.MaxTokens)
	}
	if refused&noReasoningWithTools != 0 && len(x.request.Tools) > 0 {
		body, _ = sjson.SetBytes(body, "reasoning_effort", "none")
	}
	i := 0
	for _, m := range x.request.Messages {
		if len(m.parts()) > 0 {
			body = x.restoreThinking(body, fmt.Sprintf("messages.%d.", i), m)
			i++
		}
	}
	return body
}

// foreignSignature is what Gemini takes for a tool call that another model made.
const foreignSignature = "skip_thought_signature_validator"

// restoreThinking puts back the fields that langchaingo drops, without which
// DeepSeek, OpenRouter and Gemini refuse the result of a tool call.
func (x *exchange) restoreThinking(body []byte, at string, m Message) []byte {
	if len(m.ToolCalls) == 0 {
		return body
	}
	turn := m.original.by(x.model.name)
	if !turn.Exists() && x.model.route.Provider == gemini {
		body, _ = sjson.SetBytes(body, at+"tool_calls.0.extra_content.google.thought_signature", foreignSignature)
	}
	fields := []string{"reasoning_content", "reasoning_details"}
	for i := range m.ToolCalls {
		fields = append(fields, fmt.Sprintf("tool_calls.%d.extra_content", i))
	}
	for _, field := range fields {
		if value := turn.Get(field); value.Type != gjson.Null {
			body, _ = sjson.SetRawBytes(body, at+field, []byte(value.Raw))
		}
	}
	return body
}
