package llm

import (
	"testing"

	"github.com/tidwall/gjson"

	"sentinel/internal/config"
)

// These providers are known by their addresses, so the requests are only built.
func TestHostedProvidersGetTheirOwnFields(t *testing.T) {
	request := Request{MaxTokens: 9, Messages: []Message{{Role: Assistant, ToolCalls: []ToolCall{{ID: "t"}}}}}
	const fields = "[store,service_tier,max_tokens,messages.0.tool_calls.0.extra_content.google.thought_signature]"
	for name, want := range map[string]string{"gpt-5.4": `[false,"default"]`, "gemini/any": `[9,"` + foreignSignature + `"]`, "groq/any": `[9]`} {
		route, err := Resolve(config.Models{}, name)
		x := exchange{client: &Client{}, model: &model{name: name, route: route}, request: request}
		if got := gjson.GetBytes(x.adapt([]byte(`{"messages":[{"tool_calls":[{}]}]}`), 0), fields).Raw; got != want || err != nil {
			t.Errorf("%s gets %s, %v; want %s", name, got, err, want)
		}
	}
}
