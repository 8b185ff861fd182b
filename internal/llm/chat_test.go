package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"sentinel/audit"
	"sentinel/internal/brakes"
	"sentinel/internal/llm"
	"sentinel/internal/llm/llmtest"
)

func hello() llm.Request {
	return llm.Request{
		Session:  "security/1",
		Messages: []llm.Message{{Role: llm.System, Content: "Be brief."}, {Role: llm.User, Content: "hello"}},
		Tools:    []llm.Tool{{Name: "look", Description: "Looks.", Parameters: json.RawMessage(`{"type":"object"}`)}},
	}
}

// inBothProtocols runs a test against OpenAI's protocol and Anthropic's.
func inBothProtocols(t *testing.T, script func() func(llmtest.Request) llmtest.Reply, test func(*testing.T, *llmtest.Server, llm.Options)) {
	for _, model := range []string{llmtest.Model, llmtest.AnthropicModel} {
		t.Run(model, func(t *testing.T) {
			server := llmtest.New(t, script())
			o := llm.Options{Settings: server.Settings()}
			o.Settings.Model = model
			test(t, server, o)
		})
	}
}

func script(replies ...llmtest.Reply) func() func(llmtest.Request) llmtest.Reply {
	return func() func(llmtest.Request) llmtest.Reply { return llmtest.Script(replies...) }
}

func TestParallelToolCallsAreReplayedAndBilledOnce(t *testing.T) {
	calls := []llm.FunctionCall{{Name: "look", Arguments: `{"at":1}`}, {Name: "look", Arguments: `{"at":2}`}}
	inBothProtocols(t, script(llmtest.Reply{Text: "Looking.", Calls: calls}, llmtest.Text("done")), func(t *testing.T, server *llmtest.Server, o llm.Options) {
		client, request := server.Client(t, o), hello()
		reply, err := client.Chat(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		input := len(server.Requests()[0].Body) / 4
		if u := reply.Usage; u.Calls != 1 || u.InputTokens != input || math.Abs(u.CostUSD*1e6-float64(input+5*u.OutputTokens)) > 1e-6 {
			t.Errorf("usage = %+v, for %d input tokens", u, input)
		}
		request.Messages = append(request.Messages, reply.Message)
		for _, call := range reply.Message.ToolCalls {
			request.Messages = append(request.Messages, llm.Message{Role: llm.ToolResult, ToolCallID: call.ID})
		}
		if _, err := client.Chat(t.Context(), request); err != nil {
			t.Fatal(err)
		}
		var replayed []llm.FunctionCall
		second := server.Requests()[1]
		for _, m := range second.Messages {
			for _, call := range m.ToolCalls {
				replayed = append(replayed, call.Function)
			}
		}
		if diff := cmp.Diff(calls, replayed); diff != "" {
			t.Error(diff)
		}
		if gjson.GetBytes(second.Body, "temperature").Exists() {
			t.Error("a temperature was sent, which reasoning models refuse")
		}
	})
}

func TestEmptyAndTruncatedRepliesAreNotCached(t *testing.T) {
	inBothProtocols(t, script(llmtest.Text(""), llmtest.Reply{Text: "ha", Truncated: true}, llmtest.Text("hi")), func(t *testing.T, server *llmtest.Server, o llm.Options) {
		o.Cache = llm.DiskCache(t.TempDir())
		for _, want := range []struct {
			text  string
			calls int
		}{{"", 1}, {"ha", 1}, {"hi", 1}, {"hi", 0}} {
			reply, err := server.Client(t, o).Chat(t.Context(), hello())
			if err != nil || reply.Message.Content != want.text || reply.Usage.Calls != want.calls || reply.Truncated != (want.text == "ha") {
				t.Errorf("got %+v, %v; want %+v", reply, err, want)
			}
		}
	})
}

func TestThinkingBlocksAndCachedInput(t *testing.T) {
	server := llmtest.New(t, llmtest.Script(llmtest.Reply{Raw: `{"stop_reason":"end_turn",
		"content":[{"type":"redacted_thinking","data":"x"},{"type":"thinking","thinking":"hm","signature":"s"},{"type":"text","text":"hi"}],
		"usage":{"input_tokens":1000,"cache_read_input_tokens":10000,"cache_creation_input_tokens":4000,"output_tokens":200}}`}))
	settings := server.Settings()
	settings.Model = "claude-haiku-4-5"
	reply, err := server.Client(t, llm.Options{Settings: settings}).Chat(t.Context(), hello())
	if err != nil || reply.Message.Content != "hi" || reply.Usage.InputTokens != 15000 || math.Abs(reply.Usage.CostUSD-0.008) > 1e-12 {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestThinkingGoesBackWholeUntilItIsRefused(t *testing.T) {
	const content = `[{"type":"thinking","thinking":"","signature":"s"},{"type":"tool_use","id":"t","name":"look","input":{}}]`
	server := llmtest.New(t, llmtest.Script(llmtest.Reply{Raw: `{"content":[{"type":"text","text":"\n"},` + content[1:] + `}`},
		llmtest.Reply{Status: 400, Text: "Invalid signature in thinking block"}, llmtest.Text("done")))
	o := llm.Options{Settings: server.Settings(), Cache: llm.DiskCache(t.TempDir())}
	o.Settings.Model = llmtest.AnthropicModel
	o.Guard = guard{func(request []byte) ([]byte, error) { return request, nil }, func([]byte) error { return nil }}
	client, request := server.Client(t, o), hello()
	_, first := client.Chat(t.Context(), request)
	cached, second := client.Chat(t.Context(), request)
	request.Messages = append(request.Messages, cached.Message, llm.Message{Role: llm.ToolResult, ToolCallID: "t", Content: "seen"})
	_, third := client.Chat(t.Context(), request)
	if err := errors.Join(first, second, third); err != nil {
		t.Fatal(err)
	}
	sent := server.Requests()
	if got := gjson.GetBytes(sent[1].Body, "messages.1.content").Raw; got != content || strings.Contains(string(sent[2].Body), "signature") {
		t.Errorf("sent %s, then %s", got, sent[2].Body)
	}
}

type guard struct {
	before func(request []byte) ([]byte, error)
	after  func(response []byte) error
}

func (g guard) Before(_ context.Context, _ string, request []byte) ([]byte, error) {
	return g.before(request)
}
func (g guard) After(_ context.Context, _ string, _, response []byte) error { return g.after(response) }

func TestGuardSeesMaskedCallsAndCachedAnswers(t *testing.T) {
	server := llmtest.New(t, llmtest.Script(llmtest.Call("look", "{}")))
	client := server.Client(t, llm.Options{
		Cache: llm.DiskCache(t.TempDir()),
		Mask:  strings.NewReplacer("hello", "[masked]").Replace,
		Guard: guard{
			before: func(request []byte) ([]byte, error) {
				if strings.Contains(string(request), "hello") {
					t.Error("the guard saw the secret")
				}
				return sjson.SetBytes(request, "messages.0.content", "Be kind.")
			},
			after: func(response []byte) error {
				return errors.New("no " + gjson.GetBytes(response, "choices.0.message.tool_calls.0.function.name").Str)
			},
		},
	})
	for range 2 {
		if _, err := client.Chat(t.Context(), hello()); !errors.Is(err, llm.ErrBlocked) || !strings.Contains(err.Error(), "no look") {
			t.Errorf("got %v", err)
		}
	}
	if got := server.Requests(); len(got) != 1 || got[0].Text() != "Be kind.\n[masked]\n" {
		t.Errorf("the provider got %+v", got)
	}
}

func TestSwitchIsCheckedBeforeEachAttempt(t *testing.T) {
	kill := brakes.FileSwitch(t.TempDir())
	server := llmtest.New(t, func(llmtest.Request) llmtest.Reply {
		if err := kill.Set(t.Context(), true); err != nil {
			t.Error(err)
		}
		return llmtest.Reply{Status: 500}
	})
	settings := server.Settings()
	settings.FallbackModel = llmtest.AnthropicModel
	_, err := server.Client(t, llm.Options{Settings: settings, Switch: kill}).Chat(t.Context(), hello())
	if !errors.Is(err, brakes.ErrHalted) || len(server.Requests()) != 1 {
		t.Errorf("got %v after %d requests", err, len(server.Requests()))
	}
}

func TestCapIsNeverCrossed(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		return llmtest.Text(strings.Repeat("word", int(gjson.GetBytes(r.Body, "max_tokens").Int())-1))
	})
	settings := server.Settings()
	settings.MaxCost = 0.12
	client := server.Client(t, llm.Options{Settings: settings})
	var spent audit.Usage
	ctx := audit.WithEvents(t.Context(), func(e audit.Event) { spent = spent.Plus(e.Usage) })
	var err error
	for err == nil {
		_, err = client.Chat(ctx, hello())
	}
	if !errors.Is(err, brakes.ErrOverBudget) || spent.CostUSD > 0.12 || spent.CostUSD < 0.10 || spent.Calls != len(server.Requests()) {
		t.Errorf("got %v after %+v", err, spent)
	}
}

func TestJSONAsksAgainBelowTheGuard(t *testing.T) {
	server := llmtest.New(t, llmtest.Script(llmtest.Text("Sure!"), llmtest.Text("Here {it} is:\n```json\n{\"score\": 3}\n```"), llmtest.Text("no")))
	client := server.Client(t, llm.Options{Guard: guard{}})
	var answer struct{ Score int }
	if usage, err := client.JSON(t.Context(), llm.Question{User: "Score it."}, &answer); err != nil || answer.Score != 3 || usage.Calls != 2 {
		t.Errorf("got %+v, %+v, %v", answer, usage, err)
	}
	if _, err := client.JSON(t.Context(), llm.Question{User: "Again."}, &answer); !errors.Is(err, llm.ErrNotJSON) {
		t.Errorf("got %v", err)
	}
}

func FuzzObject(f *testing.F) {
	for _, seed := range []string{`{"a":1}`, "<think>{</think>{}", "```json\n{", `{"a":"` + "```json" + `"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if object := llm.Object(text); object != nil && (!json.Valid(object) || !strings.Contains(text, string(object))) {
			t.Errorf("Object(%q) = %q", text, object)
		}
	})
}
