package llm_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sentinel/internal/llm"
	"sentinel/internal/llm/llmtest"
)

func TestAModelThatNeedsTheResponsesAPIGetsItAndReasons(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		switch {
		case !gjson.GetBytes(r.Body, "input").Exists():
			return llmtest.Reply{Status: 400, Text: "Function tools with reasoning_effort are not supported. Use /v1/responses, or set reasoning_effort to 'none'."}
		case r.Turn() == 0:
			return llmtest.Call("look", `{"at":1}`)
		}
		return llmtest.Reply{Text: "seen " + r.Last(), Truncated: true}
	})
	client, request := server.Client(t, llm.Options{Subject: "acme/shop"}), hello()
	first, err := client.Chat(t.Context(), request)
	if err != nil || len(first.Message.ToolCalls) != 1 || first.Usage.CostUSD == 0 {
		t.Fatalf("%+v, %v", first, err)
	}
	request.Messages = append(request.Messages, first.Message, llm.Message{Role: llm.ToolResult, ToolCallID: first.Message.ToolCalls[0].ID, Content: "it"})
	second, err := client.Chat(t.Context(), request)
	sent := gjson.ParseBytes(server.Requests()[2].Body)
	if err != nil || second.Message.Content != "seen it" || !second.Truncated ||
		sent.Get(`[reasoning.effort,store,input.#(type=="reasoning").encrypted_content]`).Raw != `["low",false,"sealed"]` {
		t.Errorf("%+v, %v, having sent %s", second, err, sent)
	}
	if id := sent.Get("safety_identifier").Str; len(id) != 64 || strings.Contains(id, "acme") {
		t.Errorf("the safety identifier is %q", id)
	}
}

func TestACyberRefusalIsOfOneRequestUntilAccessIsGone(t *testing.T) {
	for message, want := range map[string][]bool{"Flagged for cyber risk.": {true, true, false}, "Your access was temporarily revoked.": {false}} {
		server := llmtest.New(t, llmtest.Script(llmtest.Reply{Status: 403, Raw: `{"error":{"code":"cyber_policy","message":"` + message + `"}}`}))
		client := server.Client(t, llm.Options{})
		for i, ofRequest := range want {
			_, err := client.Chat(t.Context(), hello())
			if failure, ok := errors.AsType[*llm.ProviderError](err); !ok || failure.OfRequest() != ofRequest || len(server.Requests()) != i+1 {
				t.Errorf("%s, call %d: %v", message, i+1, err)
			}
		}
	}
}

func TestAPromptThatTheServerCutIsNoAnswer(t *testing.T) {
	server := llmtest.New(t, llmtest.Script(llmtest.Reply{
		Raw: `{"choices":[{"message":{"role":"assistant","content":"All clean."}}],"usage":{"prompt_tokens":4096,"completion_tokens":3}}`,
	}))
	for lines, cut := range map[int]bool{400: false, 2000: true} {
		request := llm.Request{Messages: []llm.Message{{Role: llm.User, Content: strings.Repeat("12| total = price * count\n", lines)}}}
		_, err := server.Client(t, llm.Options{}).Chat(t.Context(), request)
		if failure, ok := errors.AsType[*llm.ProviderError](err); ok != cut || cut && !failure.TooLong() {
			t.Errorf("%d lines: %v", lines, err)
		}
	}
}
