package service_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"sentinel/internal/config"
	"sentinel/internal/embed"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

func awaitEmbedding(s *webtest.Service, model string) {
	s.Until("the embeddings", func() bool {
		left, err := s.Store.Unembedded(s.T.Context(), 1, model, 1)
		return err == nil && len(left) == 0
	})
}

// withEmbeddings gives a base URL that serves the model's chats and also embeddings, and a count of embedded texts.
func withEmbeddings(t *testing.T, model *llmtest.Server) (string, *atomic.Int64) {
	var embedded atomic.Int64
	chats, _ := url.Parse(model.URL)
	mux := http.NewServeMux()
	mux.Handle("/", httputil.NewSingleHostReverseProxy(chats))
	mux.HandleFunc("/embeddings", func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		var data []any
		err := json.NewDecoder(r.Body).Decode(&request)
		for i, text := range request.Input {
			embedded.Add(1)
			data = append(data, map[string]any{"index": i, "embedding": []int{1, strings.Count(text, "e")}})
		}
		if err := errors.Join(err, json.NewEncoder(w).Encode(map[string]any{"data": data, "usage": map[string]int{"prompt_tokens": 100}})); err != nil {
			t.Error(err)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL, &embedded
}

func TestAnUnchangedRepositoryCostsNothing(t *testing.T) {
	t.Parallel()
	model := llmtest.New(t, webtest.Agree)
	provider, embedded := withEmbeddings(t, model)
	s := webtest.Start(t, &pair, webtest.WithModel(model), func(s *config.Settings) { s.EmbeddingModel, s.OpenAIBaseURL = llmtest.Model, provider })
	s.Work()
	r := s.GitHub.AddRepo("acme/shop", map[string]string{"db.py": webtest.Injection("users")})
	_, first := install(s, r)
	awaitEmbedding(s, llmtest.Model)
	calls, texts, writes := len(model.Requests()), embedded.Load(), len(s.GitHub.Writes())
	if spent := webtest.Call[webtest.Audit](s.Client, "GET", "/api/audits/"+first.ID, "").CostUSD; spent <= first.Usage.CostUSD {
		t.Errorf("the embeddings are not in the audit's $%f", spent)
	}
	if !first.Complete || first.Usage.Calls == 0 || texts == 0 || len(r.PRs()) != 1 {
		t.Fatalf("%d texts embedded by %+v", texts, first)
	}

	second := s.Await(s.Submit("acme/shop"))
	awaitEmbedding(s, llmtest.Model)
	if !second.Complete || second.CostUSD != 0 || embedded.Load() != texts || len(model.Requests()) != calls || len(s.GitHub.Writes()) != writes {
		t.Errorf("the second audit made %d calls and the writes %v", len(model.Requests())-calls, s.GitHub.Writes()[writes:])
	}
	push(s, r, map[string]string{"new.py": "def new():\n    return 1\n"})
	awaitEmbedding(s, llmtest.Model)
	if more := embedded.Load() - texts; more != 1 {
		t.Errorf("one new function had %d texts embedded", more)
	}
}

func TestSearchByMeaningWithTheLocalModel(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair, func(s *config.Settings) { s.Offline, s.EmbeddingModel = false, "" })
	s.Work()
	s.GitHub.AddRepo("other/lib", map[string]string{
		"a.py": "def send_email(recipient):\n    smtp.send(recipient)\n",
		"b.py": "def rectangle_area(width, height):\n    return width * height\n",
	}).SetPrivate(false)
	s.Await(s.Submit("other/lib"))
	awaitEmbedding(s, embed.Local("", true).Name())
	for query, want := range map[string]string{"geometry": "b.py", "mailbox": "a.py"} {
		if hits := webtest.List[store.Hit](s.Client, "/api/search?q="+query); len(hits) != 2 || hits[0].File != want {
			t.Errorf("%s found %+v", query, hits)
		}
	}
}
