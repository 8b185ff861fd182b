package llm_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"sentinel/audit"
	"sentinel/internal/llm"
	"sentinel/internal/llm/llmtest"
)

func TestOnlyTemporaryFailuresAreRetried(t *testing.T) {
	for name, c := range map[string]struct {
		reply    llmtest.Reply
		attempts int
		says     string
	}{
		"overloaded":    {llmtest.Reply{Status: 529, Text: "Overloaded"}, 4, "529: Overloaded"},
		"rate limit":    {llmtest.Reply{Status: 429, Header: http.Header{"Retry-After-Ms": {"2"}}}, 4, "429"},
		"long wait":     {llmtest.Reply{Status: 429, Header: http.Header{"Retry-After": {"3600"}}}, 1, "429"},
		"empty account": {llmtest.Reply{Status: 429, Raw: `{"error":{"code":"insufficient_quota","message":"No credit"}}`}, 1, "No credit"},
		"no credit":     {llmtest.Reply{Status: 429, Raw: `{"error":{"type":"insufficient_quota","code":"credit_balance_exhausted"}}`}, 1, "spending limits"},
		"spend limit":   {llmtest.Reply{Status: 429, Raw: `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`}, 1, "spending limits"},
		"told not to":   {llmtest.Reply{Status: 503, Header: http.Header{"X-Should-Retry": {"false"}}}, 1, "503"},
		"never fits":    {llmtest.Reply{Status: 429, Text: "Request too large for this model on tokens per min"}, 1, "too large"},
		"wrong key":     {llmtest.Reply{Status: 401, Text: "Bad key sk-ours\x1b[2J"}, 1, "check the API key"},
		"redirect":      {llmtest.Reply{Status: 307, Header: http.Header{"Location": {"/v1/messages"}}}, 1, "base URL"},
		"error as 200":  {llmtest.Reply{Raw: `{"error":{"message":"upstream died"}}`}, 4, "upstream died"},
		"proxy's page":  {llmtest.Reply{Status: 502, Raw: "<html>"}, 4, "Bad Gateway"},
	} {
		t.Run(name, func(t *testing.T) {
			inBothProtocols(t, script(c.reply), func(t *testing.T, server *llmtest.Server, o llm.Options) {
				o.Settings.OpenAIKey, o.Settings.AnthropicKey = "sk-ours", "sk-ours"
				reply, err := server.Client(t, o).Chat(t.Context(), hello())
				if _, ok := errors.AsType[*llm.ProviderError](err); !ok || !strings.Contains(err.Error(), c.says) ||
					strings.Contains(err.Error(), "sk-ours") || strings.Contains(err.Error(), "\x1b") {
					t.Errorf("got %q", err)
				}
				if n := len(server.Requests()); n != c.attempts || reply.Usage.CostUSD != 0 {
					t.Errorf("%d attempts cost %v", n, reply.Usage.CostUSD)
				}
			})
		})
	}
}

func TestMalformedRepliesAreErrorsAndCountAsPaid(t *testing.T) {
	for _, body := range []string{"<html>", `{"choices":[]}`, `{"choices":[null]}`, `{"choices":[{"message":`} {
		server := llmtest.New(t, llmtest.Script(llmtest.Reply{Raw: body}))
		reply, err := server.Client(t, llm.Options{}).Chat(t.Context(), hello())
		if err == nil || reply.Usage.CostUSD == 0 {
			t.Errorf("%s gave %+v, %v", body, reply, err)
		}
	}
}

func TestFallbackAnswersAndIsCached(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if r.Model == llmtest.Model {
			return llmtest.Reply{Status: 503}
		}
		return llmtest.Text("hi")
	})
	settings := server.Settings()
	settings.FallbackModel = "gpt-4o-mini"
	client := server.Client(t, llm.Options{Settings: settings, Cache: llm.DiskCache(t.TempDir())})
	for range 2 {
		if reply, err := client.Chat(t.Context(), hello()); err != nil || reply.Model != "gpt-4o-mini" || len(server.Requests()) != 5 {
			t.Errorf("got %+v, %v after %d requests", reply, err, len(server.Requests()))
		}
	}
}

func TestRefusedParametersAreLearnt(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		switch body := gjson.ParseBytes(r.Body); {
		case body.Get("temperature").Exists():
			return llmtest.Reply{Status: 400, Text: "'temperature' does not support 0 with this model"}
		case !body.Get("max_completion_tokens").Exists():
			return llmtest.Reply{Status: 400, Text: "'max_tokens' is not supported. Use 'max_completion_tokens' instead."}
		case body.Get("reasoning_effort").Str != "none":
			return llmtest.Reply{Status: 400, Text: "To use function tools, set reasoning_effort to 'none'."}
		}
		return llmtest.Text("hi")
	})
	client, request := server.Client(t, llm.Options{}), hello()
	request.Temperature = new(0.0)
	for _, want := range []int{4, 5} {
		if _, err := client.Chat(t.Context(), request); err != nil || len(server.Requests()) != want {
			t.Errorf("got %v after %d requests", err, len(server.Requests()))
		}
	}
}

func TestAbandonedCallCountsAsSpent(t *testing.T) {
	stopped := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	server := llmtest.New(t, func(llmtest.Request) llmtest.Reply {
		cancel(stopped)
		return llmtest.Reply{Hang: true}
	})
	if reply, err := server.Client(t, llm.Options{}).Chat(ctx, hello()); !errors.Is(err, stopped) || reply.Usage.CostUSD == 0 {
		t.Errorf("got %+v, %v", reply, err)
	}
	settings := server.Settings()
	settings.ModelTimeout = 20 * time.Millisecond
	if _, err := server.Client(t, llm.Options{Settings: settings}).Chat(t.Context(), hello()); err == nil || !strings.Contains(err.Error(), "SENTINEL_MODEL_TIMEOUT") {
		t.Errorf("got %v", err)
	}
}

func TestEmbeddingsAreMaskedOrderedAndMetered(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); gjson.GetBytes(body, "input").Raw != `["(nothing)","*`+strings.Repeat("é", 3999)+`"]` {
			t.Errorf("sent %.200s", body)
		}
		_, _ = io.WriteString(w, `{"data":[{"index":1,"embedding":[2]},{"index":0,"embedding":[1]}],"usage":{"prompt_tokens":50,"total_tokens":50}}`)
	}))
	defer server.Close()
	o := llm.Options{Mask: strings.NewReplacer("secret", "*").Replace}
	o.Settings.Model, o.Settings.OpenAIBaseURL, o.Settings.MaxCost = "text-embedding-3-small", server.URL, 1
	client, err := llm.New(o)
	if err != nil {
		t.Fatal(err)
	}
	var spent audit.Usage
	ctx := audit.WithEvents(t.Context(), func(e audit.Event) { spent = e.Usage })
	vectors, err := client.Embed(ctx, []string{"", "secret" + strings.Repeat("é", 9000)})
	if diff := cmp.Diff([][]float32{{1}, {2}}, vectors); diff != "" || err != nil || spent.InputTokens != 50 {
		t.Error(diff, err, spent)
	}
}

func TestDeclinedAnswerIsAnErrorOfThatRequestAndNotCached(t *testing.T) {
	declined := llmtest.Call("look", "{}")
	declined.Declined = "It looks like an exploit."
	inBothProtocols(t, script(declined), func(t *testing.T, server *llmtest.Server, o llm.Options) {
		o.Cache = llm.DiskCache(t.TempDir())
		for range 2 {
			reply, err := server.Client(t, o).Chat(t.Context(), hello())
			failure, ok := errors.AsType[*llm.ProviderError](err)
			if !ok || !failure.OfRequest() || !strings.Contains(err.Error(), declined.Declined) || reply.Usage.Calls != 1 || reply.Message.ToolCalls != nil {
				t.Errorf("got %+v, %v", reply, err)
			}
		}
	})
}

func TestAnthropicsBlockedOutputIsAnErrorOfThatRequest(t *testing.T) {
	server := llmtest.New(t, llmtest.Script(llmtest.Reply{Status: 400, Text: "Output blocked by content filtering policy"}))
	_, err := server.Client(t, llm.Options{}).Chat(t.Context(), hello())
	if failure, ok := errors.AsType[*llm.ProviderError](err); !ok || !failure.OfRequest() || failure.TooLong() {
		t.Errorf("got %v", err)
	}
}

func TestJSONThatIsCutOffSaysSoAtOnce(t *testing.T) {
	server := llmtest.New(t, llmtest.Script(llmtest.Reply{Truncated: true}))
	usage, err := server.Client(t, llm.Options{}).JSON(t.Context(), llm.Question{User: "Score it.", MaxTokens: 100}, new(any))
	if !errors.Is(err, llm.ErrNotJSON) || !strings.Contains(err.Error(), "cut off at 100 tokens") || usage.Calls != 1 {
		t.Errorf("got %v after %+v", err, usage)
	}
}
