// Package llmtest is a scripted model provider on loopback. It speaks OpenAI's
// and Anthropic's protocols, and refuses the malformed conversations that they refuse.
package llmtest

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sentinel/internal/config"
	"sentinel/internal/llm"
)

// The names of the scripted model in each protocol. Both cost $1 a million
// tokens in and $5 out, and a token is four bytes.
const (
	Model          = "scripted"
	AnthropicModel = "anthropic/scripted"
)

// Request is a call as the server got it, in any protocol.
type Request struct {
	Model    string
	Messages []llm.Message
	Tools    []string // the names of those offered
	Header   http.Header
	Body     []byte

	cached cacheUse
}

// Text joins the content of every message.
func (r Request) Text() string {
	var text strings.Builder
	for _, m := range r.Messages {
		text.WriteString(m.Content + "\n")
	}
	return text.String()
}

// Last is the content of the last message.
func (r Request) Last() string { return r.Messages[len(r.Messages)-1].Content }

// Turn counts the model's earlier turns in the conversation.
func (r Request) Turn() (n int) {
	for _, m := range r.Messages {
		if m.Role == llm.Assistant {
			n++
		}
	}
	return n
}

// Reply is what the server answers.
type Reply struct {
	Text      string
	Calls     []llm.FunctionCall
	Truncated bool
	Declined  string      // why the model would not go on
	Status    int         // an error's status, with Text as its message
	Header    http.Header // added to the response
	Raw       string      // the whole body, in place of the above
	Hang      bool        // never answer
}

// Text is a reply in words.
func Text(text string) Reply { return Reply{Text: text} }

// Call is a reply that calls a tool. Arguments are sent as JSON, or as they are if a string.
func Call(tool string, arguments any) Reply {
	text, ok := arguments.(string)
	if !ok {
		encoded, _ := json.Marshal(arguments)
		text = string(encoded)
	}
	return Reply{Calls: []llm.FunctionCall{{Name: tool, Arguments: text}}}
}

// Script gives the replies in order, and then the last one for ever.
func Script(replies ...Reply) func(Request) Reply {
	var mu sync.Mutex
	next := 0
	return func(Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		next++
		return replies[min(next, len(replies))-1]
	}
}

// Server is a running provider.
type Server struct {
	URL      string // ends in /v1
	answer   func(Request) Reply
	mu       sync.Mutex
	requests []Request
	cache    promptCache
}

// New starts a server that lasts until the test ends. It calls answer concurrently.
func New(t testing.TB, answer func(Request) Reply) *Server {
	s := &Server{answer: answer, cache: promptCache{}}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", s.handler(t, readOpenAI, writeOpenAI))
	mux.Handle("POST /v1/responses", s.handler(t, readResponses, writeResponses))
	mux.Handle("POST /v1/messages", s.handler(t, readAnthropic, writeAnthropic))
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// Settings are the defaults, with the scripted model on this server.
func (s *Server) Settings() config.Models {
	m := config.Default().Models
	m.Model, m.ModelPrices = Model, []string{Model + "=1/5"}
	m.OpenAIBaseURL, m.AnthropicBaseURL = s.URL, s.URL
	return m
}

// Env is Settings as environment variables.
func (s *Server) Env() []string {
	return []string{"SENTINEL_MODEL=" + Model, "SENTINEL_MODEL_PRICES=" + Model + "=1/5", "OPENAI_BASE_URL=" + s.URL, "ANTHROPIC_BASE_URL=" + s.URL}
}

// Client returns a client that retries without delay. Options with no model get Settings.
func (s *Server) Client(t testing.TB, o llm.Options) *llm.Client {
	t.Helper()
	if o.Settings.Model == "" {
		o.Settings = s.Settings()
	}
	o.Backoff = cmp.Or(o.Backoff, time.Millisecond)
	client, err := llm.New(o)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// Requests lists the calls so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) handler(t testing.TB, read func([]byte) (Request, error), write func(Request, Reply) any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		request, err := read(body)
		if err != nil {
			t.Errorf("a provider would refuse this request: %v\n%s", err, body)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		request.Header, request.Body = r.Header, body
		s.mu.Lock()
		request.cached = s.cache.use(body)
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		reply := s.answer(request)
		if reply.Hang {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Content-Type", "application/json")
		maps.Copy(w.Header(), reply.Header)
		w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
		switch {
		case reply.Raw != "":
			_, _ = io.WriteString(w, reply.Raw)
		case reply.Status != 0:
			_ = json.NewEncoder(w).Encode(object{"type": "error", "error": object{"type": "api_error", "message": reply.Text}})
		default:
			_ = json.NewEncoder(w).Encode(write(request, reply))
		}
	}
}
