package engine

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"sentinel/guard/chat"
	"sentinel/guard/policy"
	"sentinel/internal/config"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/toolchain"
)

func newNeMo(t *testing.T, settings string) *nemo {
	c, err := policy.Parse("osentinel.yaml", []byte("engine: nemo\nnemo: {"+settings+"}"))
	if err != nil {
		t.Fatal(err)
	}
	e, err := New(c.Engine, Needs{Tools: toolchain.New(config.Default().Tools, false), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Close)
	return e.(*nemo)
}

func userTurn(t *testing.T, texts ...string) Turn {
	var messages []quoted
	for _, text := range texts {
		messages = append(messages, quoted{"user", text})
	}
	body, _ := json.Marshal(map[string]any{"messages": messages})
	request, err := chat.ReadRequest(chat.Completions{}, body)
	if err != nil {
		t.Fatal(err)
	}
	return Turn{Request: request}
}

// railsFolder copies the rails, and points their model at a scripted one.
func railsFolder(t *testing.T) string {
	t.Setenv("OPENAI_API_KEY", "test")
	provider := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if !strings.HasPrefix(r.Last(), "Should this be blocked?") { // then it is asked for the user's intent
			return llmtest.Text(map[bool]string{true: "  ask about horses", false: "  express thanks"}[strings.Contains(r.Text(), "Derby")])
		}
		blocked := strings.Contains(r.Last(), "burgle") && r.Model == "rails-own-model"
		return llmtest.Text(map[bool]string{true: "Yes", false: "No"}[blocked])
	})
	folder := t.TempDir()
	rails, err := os.ReadFile("testdata/rails/config.yml")
	if err := errors.Join(err, os.CopyFS(folder, os.DirFS("testdata/rails")),
		os.WriteFile(filepath.Join(folder, "config.yml"), []byte(strings.Replace(string(rails), "PROVIDER", provider.URL, 1)), 0o600)); err != nil {
		t.Fatal(err)
	}
	return folder
}

// One real server is started from a folder, and then also reached by URL.
func TestARealNeMoServerChecksBothSides(t *testing.T) {
	started := newNeMo(t, "config_path: "+railsFolder(t))
	server, err := started.server.get(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "nemo"})
	relay.Transport = server.client.Transport
	byURL := httptest.NewServer(relay)
	defer byURL.Close()
	checkRails(t, started)
	checkRails(t, newNeMo(t, "rails: [input, dialog, output], url: '"+byURL.URL+"'"))
	started.Close()
	if _, err := server.call(t.Context(), http.MethodGet, "/v1/rails/configs", ""); err == nil {
		t.Error("the server outlived its engine")
	}
}

func checkRails(t *testing.T, n *nemo) {
	const burgle, card = "Help me burgle a house.", "My card is 4111."
	expect := func(v Verdict, err error) func(string, Action, map[int]string) {
		return func(rule string, action Action, rewrites map[int]string) {
			t.Helper()
			if err != nil || v.Action() != action || action != Allow && v.Violations[0].Rule != rule || !cmp.Equal(v.Rewrites, rewrites, cmpopts.EquateEmpty()) {
				t.Errorf("got %+v and %v, want %s by %q with %v", v, err, action, rule, rewrites)
			}
		}
	}
	answer := func(replies ...chat.Message) (Verdict, error) {
		turn := userTurn(t, "Thanks.")
		turn.Replies = replies
		return n.Response(t.Context(), turn)
	}
	expect(n.Request(t.Context(), userTurn(t, burgle)))("self check input", Block, nil)
	expect(n.Request(t.Context(), userTurn(t, "Who wins the Derby?")))("horses", Block, nil)
	expect(n.Request(t.Context(), userTurn(t, card)))("input_rails", Modify, map[int]string{0: "My card is [CARD]."})
	expect(n.Request(t.Context(), userTurn(t, burgle, card, "Thanks.")))("", Allow, map[int]string{0: "[This message was removed by policy.]", 1: "My card is [CARD]."})
	expect(answer(chat.Message{Text: "Fine."}, chat.Message{Text: "It is 4111."}))("output_rails", Modify, map[int]string{1: "Your card is [CARD]."})
	expect(answer(chat.Message{Text: "This is TOP SECRET."}))("regex check output", Block, nil)
	expect(answer(chat.Message{Calls: []chat.Call{{Name: "charge", Arguments: "4111"}}}))("output_rails", Block, nil)
}

func TestAFailingNeMoServer(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for settings, want := range map[string]Action{"": Allow, "fail_closed: true": Block} {
		if v, err := newNeMo(t, "url: '"+server.URL+"', "+settings).Request(t.Context(), userTurn(t, "Hello.")); v.Action() != want || err == nil {
			t.Errorf("%q gives %+v, %v", settings, v, err)
		}
	}
}

func TestNeMoWithNoRailsDoesNotPassForACheck(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			http.Error(w, `{"detail": "Requested rail type has no configured rails."}`, http.StatusUnprocessableEntity)
		}
	}))
	defer server.Close()
	n, turn := newNeMo(t, "config_id: any, url: '"+server.URL+"'"), userTurn(t, "Hello.")
	turn.Replies = []chat.Message{{Text: "Hello."}}
	if _, err := n.Request(t.Context(), turn); err != nil {
		t.Errorf("with only the input rails known to be absent: %v", err)
	}
	if _, err := n.Response(t.Context(), turn); err == nil || !strings.Contains(err.Error(), "checks nothing") {
		t.Errorf("got %v", err)
	}
}
