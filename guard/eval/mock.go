package eval

import (
	"encoding/json"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"sentinel/guard/policy"
	"sentinel/internal/config"
)

// mock points every model at a server on loopback that gives the responses in order.
func mock(c *policy.Config, settings *config.Settings, responses []string) (stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	var used atomic.Int64
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		n := int(used.Add(1))
		if n > len(responses) {
			http.Error(w, `{"error": {"message": "eval.mock_provider.responses has run out: add more"}}`, http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"object": "chat.completion", "model": "mock", "choices": []any{
			map[string]any{"index": 0, "finish_reason": "stop", "message": map[string]string{"role": "assistant", "content": responses[n-1]}},
		}})
	})}
	go func() { _ = server.Serve(listener) }()
	// With no keys, Resolve sends every provider's models to the base URL.
	settings.Models = config.Default().Models
	settings.Model, settings.OpenAIKey, c.BaseURL = "mock", "mock", "http://"+listener.Addr().String()+"/v1"
	for _, e := range c.Leaves() {
		e.NeMo.Environ = []string{"MAIN_MODEL_ENGINE=openai", "MAIN_MODEL_BASE_URL=" + c.BaseURL, "OPENAI_API_KEY=mock"}
		if e.NeMo.URL == "" {
			e.NeMo.Model = "mock"
		}
	}
	return func() { _ = server.Close() }, nil
}
