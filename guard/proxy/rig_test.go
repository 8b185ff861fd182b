package proxy

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"sentinel/guard/policy"
	"sentinel/internal/config"
)

const providerKey = "provider-key"

// script is what a request's last message asks the provider to answer: words, and then "CALL name".
func script(request []byte) (words []string, tool string) {
	text, tool, _ := strings.Cut(gjson.GetBytes(request, "messages.@reverse.0.content").Str, "CALL ")
	return slices.DeleteFunc(strings.SplitAfter(text, " "), func(word string) bool { return word == "" }), tool
}

func chunk(delta string) string {
	return `data: {"id":"1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":` + delta + "}]}\n\n"
}

func events(request []byte) []string {
	words, tool := script(request)
	all, finish := []string{chunk(`{"role":"assistant","content":""}`)}, "stop"
	for _, word := range words {
		all = append(all, chunk(fmt.Sprintf(`{"content":%q}`, word)))
	}
	if tool != "" {
		finish = "tool_calls"
		all = append(all, chunk(`{"tool_calls":[{"index":0,"id":"c","type":"function","function":{"name":"`+tool[:3]+`","arguments":""}}]}`),
			chunk(`{"tool_calls":[{"index":0,"function":{"name":"`+tool[3:]+`","arguments":"{}"}}]}`))
	}
	return append(all, chunk(`{},"finish_reason":"`+finish+`"`), ": ping\n\n", "data: [DONE]\n\n")
}

func completion(request []byte) string {
	words, tool := script(request)
	if tool != "" {
		tool = `,"tool_calls":[{"id":"c","type":"function","function":{"name":"` + tool + `","arguments":"{}"}}]`
	}
	return fmt.Sprintf(`{"id":"1", "object":"chat.completion","created":1,"model":"m","choices":[{"index":0,"finish_reason":"stop",`+
		`"message":{"role":"assistant","content":%q%s}}],"usage":{"prompt_tokens":3,"completion_tokens":4,"total_tokens":7}}`, strings.Join(words, ""), tool)
}

// provide answers as the request's script says.
func provide(w http.ResponseWriter, _ *http.Request, body []byte) {
	if !gjson.GetBytes(body, "stream").Bool() {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, completion(body))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events(body) {
		fmt.Fprint(w, event)
		w.(http.Flusher).Flush()
	}
}

type provider func(w http.ResponseWriter, r *http.Request, body []byte)

func (p provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	p(w, r, body)
}

// rig is a proxy in front of a provider.
type rig struct {
	t     *testing.T
	proxy *Proxy
	url   string
	close func()

	mu     sync.Mutex
	got    []*http.Request // by the provider
	bodies []string
}

const support = "policy: 'library:support'\n"

func newRig(t *testing.T, file string, answer provider) *rig {
	t.Helper()
	r := &rig{t: t}
	upstream := httptest.NewServer(provider(func(w http.ResponseWriter, request *http.Request, body []byte) {
		r.mu.Lock()
		r.got, r.bodies = append(r.got, request), append(r.bodies, string(body))
		r.mu.Unlock()
		answer(w, request, body)
	}))
	t.Cleanup(upstream.Close)
	c, err := policy.Parse("osentinel.yaml", []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	settings := config.Default()
	settings.OpenAIBaseURL, settings.OpenAIKey, settings.AdminToken = upstream.URL+"/v1", providerKey, "admin"
	settings.AnthropicBaseURL, settings.AnthropicKey = upstream.URL+"/anthropic", "anthropic-key"
	if r.proxy, err = New(t.Context(), c, settings, slog.New(slog.DiscardHandler)); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(r.proxy)
	r.url, r.close = server.URL, sync.OnceFunc(func() { server.Close(); r.proxy.Close() })
	t.Cleanup(r.close)
	return r
}

func (r *rig) last() (*http.Request, string, int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.got) == 0 {
		return &http.Request{}, "", 0
	}
	return r.got[len(r.got)-1], r.bodies[len(r.got)-1], len(r.got)
}

func ask(text string, stream bool) string {
	content, _ := json.Marshal(text)
	return fmt.Sprintf(`{"model": "m", "stream":%t, "extra":1.0, "messages":[{"role":"user","content":%s}]}`, stream, content)
}

// do sends a request from loopback. Headers come in pairs; "From" is the client's address.
func (r *rig) do(route, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	request := httptest.NewRequestWithContext(r.t.Context(), method, "http://localhost:4000"+path, strings.NewReader(body))
	request.RemoteAddr = "127.0.0.1:9"
	for pair := range slices.Chunk(headers, 2) {
		switch pair[0] {
		case "From":
			request.RemoteAddr = pair[1]
		case "Host":
			request.Host = pair[1]
		default:
			request.Header.Set(pair[0], pair[1])
		}
	}
	w := httptest.NewRecorder()
	r.proxy.ServeHTTP(w, request)
	return w
}

func (r *rig) chat(text string, stream bool, headers ...string) *httptest.ResponseRecorder {
	return r.do("POST /v1/chat/completions", ask(text, stream), headers...)
}
