package llm

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// Servers and models differ in the parameters that they take, and change faster
// than a list of names could. Each quirk is learnt from the refusal that names it.
const (
	noTemperature uint32 = 1 << iota
	noMaxTokens          // it wants max_completion_tokens, which some other servers ignore
	noReasoningWithTools
	noThinkingBlocks // they are signed for one history, which the guard may change
	noPromptCache
	needsResponses // it takes tools with reasoning only in the Responses API
	noResponses
	noReasoning
	noSafetyIdentifier
)

// learn notes what the refusal of a request made under some quirks teaches, and returns every quirk known now.
func (m *model) learn(e *ProviderError, refused uint32) uint32 {
	responses := m.usesResponses(refused)
	if responses && m.route.BaseURL != openAIURL && (e.Status == http.StatusNotFound || e.Status == http.StatusMethodNotAllowed) {
		m.refused.Or(noResponses) // a gateway that passed the advice on, and has no such route
	}
	if responses && e.Status == http.StatusBadRequest && holdsAny(strings.ToLower(e.Message), "reasoning.effort", "encrypted content") {
		m.refused.Or(noReasoning)
	}
	if e.Status == http.StatusBadRequest {
		for word, quirk := range map[string]uint32{
			"temperature": noTemperature, "max_completion_tokens": noMaxTokens, "reasoning_effort": noReasoningWithTools,
			"thinking": noThinkingBlocks, "cache_control": noPromptCache, "/responses": needsResponses, "tools with reasoning_effort": needsResponses,
			"safety_identifier": noSafetyIdentifier,
		} {
			if strings.Contains(e.Message, word) {
				m.refused.Or(quirk)
			}
		}
	}
	return m.refused.Load()
}

// adapt mends langchaingo's request, which always has a temperature. sjson
// fails only on a malformed path.
func (x *exchange) adapt(body []byte, refused uint32) []byte {
	if x.model.usesResponses(refused) {
		body = x.forResponses(refused)
	}
	body, _ = sjson.DeleteBytes(body, "temperature")
	if x.request.Temperature != nil && refused&noTemperature == 0 {
		body, _ = sjson.SetBytes(body, "temperature", *x.request.Temperature)
	}
	if x.model.route.Provider == Anthropic {
		return x.forAnthropic(body, refused)
	}
	return x.forOpenAI(body, refused)
}

// readable removes from a response what langchaingo would fail or panic on:
// Anthropic's blocks other than text and tool calls, and null choices.
func readable(body []byte) []byte {
	for list, keep := range map[string]func(gjson.Result) bool{
		"content": func(block gjson.Result) bool {
			return block.Get("type").Str == "text" || block.Get("type").Str == "tool_use"
		},
		"choices": gjson.Result.IsObject,
	} {
		if items := gjson.GetBytes(body, list); items.IsArray() {
			var kept []string
			for _, item := range items.Array() {
				if keep(item) {
					kept = append(kept, item.Raw)
				}
			}
			body, _ = sjson.SetRawBytes(body, list, []byte("["+strings.Join(kept, ",")+"]"))
		}
	}
	return body
}
