package llm_test

import (
	"math"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sentinel/internal/llm"
	"sentinel/internal/llm/llmtest"
)

// loop holds a conversation in which every call of a tool is answered, and returns what it cost.
func loop(t *testing.T, client *llm.Client, request llm.Request, turns int) (usd float64) {
	t.Helper()
	for range turns {
		reply, err := client.Chat(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		usd += reply.Usage.CostUSD
		request.Messages = append(request.Messages, reply.Message)
		for _, call := range reply.Message.ToolCalls {
			request.Messages = append(request.Messages, llm.Message{Role: llm.ToolResult, ToolCallID: call.ID, Content: "seen"})
		}
	}
	return usd
}

func TestLoopPaysAnthropicForItsHistoryOnce(t *testing.T) {
	const brief = 10_000 * 2 / 1e6 // dollars, as plain input
	for continues, want := range map[bool]float64{false: 4, true: 1.25 + 3*0.1} {
		server := llmtest.New(t, llmtest.Script(llmtest.Call("look", "{}")))
		settings, request := server.Settings(), hello()
		settings.Model = "claude-sonnet-5"
		request.Messages[1].Content, request.Continues = strings.Repeat("word", 10_000), continues
		if got := loop(t, server.Client(t, llm.Options{Settings: settings}), request, 4) / brief; math.Abs(got-want) > 0.1 {
			t.Errorf("four turns cost %.2f briefs, want %.2f", got, want)
		}
	}
}

func TestDearerRatesAreCounted(t *testing.T) {
	for usage, want := range map[string]float64{
		`"input_tokens":100000`:                              0.01,
		`"input_tokens":100000,"inference_geo":"us"`:         0.011,
		`"input_tokens":100000,"cache_read_input_tokens":20`: 0.050001,
	} {
		server := llmtest.New(t, llmtest.Script(llmtest.Reply{Raw: `{"content":[{"type":"text","text":"hi"}],"usage":{` + usage + `}}`}))
		settings := server.Settings()
		settings.Model = "claude-haiku-5-5"
		if got := loop(t, server.Client(t, llm.Options{Settings: settings}), hello(), 1); math.Abs(got-want) > 1e-12 {
			t.Errorf("%s costs %v, want %v", usage, got, want)
		}
	}
}

func TestThinkingGoesBackToItsOwnModelAlone(t *testing.T) {
	const turn = `{"role":"assistant","reasoning_content":"hm","reasoning_details":[{"data":"d"}],"refusal":null,
		"tool_calls":[{"id":"t","type":"function","function":{"name":"look","arguments":"{}"},"extra_content":{"google":{"thought_signature":"s"}}}]}`
	server := llmtest.New(t, llmtest.Script(llmtest.Reply{Raw: `{"choices":[{"message":` + turn + `}]}`}, llmtest.Reply{Status: 403}, llmtest.Text("done")))
	settings := server.Settings()
	settings.FallbackModel = "gpt-5.4-mini"
	loop(t, server.Client(t, llm.Options{Settings: settings}), hello(), 2)
	for i, want := range map[int]string{1: `["hm","d","s"]`, 2: `[]`} {
		const thinking = "messages.2.[reasoning_content,reasoning_details.0.data,tool_calls.0.extra_content.google.thought_signature]"
		if got := gjson.GetBytes(server.Requests()[i].Body, thinking).Raw; got != want {
			t.Errorf("request %d has %s, want %s", i, got, want)
		}
	}
}
