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
	noThinkingBlocks // they are signed for one model and one history, which a fallback or the guard may change
)

// learn notes what a refusal teaches, and returns every quirk known now.
func (m *model) learn(e *ProviderError) uint32 {
	if e.Status == http.StatusBadRequest {
		for word, quirk := range map[string]uint32{
			"temperature": noTemperature, "max_completion_tokens": noMaxTokens, "reasoning_effort": noReasoningWithTools,
			"thinking": noThinkingBlocks,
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
func (x *exchange) adapt(body []byte) []byte {
	refused, route := x.model.refused.Load(), x.model.route
	body, _ = sjson.DeleteBytes(body, "temperature")
	if x.request.Temperature != nil && refused&noTemperature == 0 {
		body, _ = sjson.SetBytes(body, "temperature", *x.request.Temperature)
	}
	if route.Provider == Anthropic {
		body, _ = sjson.SetBytes(body, "messages", anthropicTurns(x.request.Messages, refused&noThinkingBlocks == 0))
		return body
	}
	if route.BaseURL != openAIURL && refused&noMaxTokens == 0 {
		body, _ = sjson.DeleteBytes(body, "max_completion_tokens")
		body, _ = sjson.SetBytes(body, "max_tokens", x.request.MaxTokens)
	}
	if refused&noReasoningWithTools != 0 && gjson.GetBytes(body, "tools").Exists() {
		body, _ = sjson.SetBytes(body, "reasoning_effort", "none")
	}
	return body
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

func truncated(body []byte) bool {
	stop := gjson.GetBytes(body, "stop_reason").Str
	return stop == "max_tokens" || stop == "model_context_window_exceeded" || gjson.GetBytes(body, "choices.0.finish_reason").Str == "length"
}
