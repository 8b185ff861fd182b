package embed

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sentinel/internal/config"
	"sentinel/internal/llm"
	"sentinel/internal/toolchain"
)

// The reference holds what the tokenizers library and ONNX Runtime give for the same model.
func TestLocalMatchesTheReference(t *testing.T) {
	var cases []struct {
		Text   string
		Tokens []int
		Vector []float32
	}
	content, err := os.ReadFile("testdata/reference.json")
	if err := errors.Join(err, json.Unmarshal(content, &cases)); err != nil || len(cases) == 0 {
		t.Fatal(err)
	}
	embedder := Local(config.Default().Tools, false)
	for _, c := range cases {
		vectors, err := embedder.Embed(t.Context(), []string{c.Text})
		if err != nil {
			t.Fatal(err)
		}
		if got := embedder.(*local).words.tokens(c.Text); !slices.Equal(got, c.Tokens) {
			t.Errorf("the tokens of %.40q are %v, want %v", c.Text, got, c.Tokens)
		}
		if cosine := Cosine(vectors[0], Mean(c.Vector)); cosine < 0.9999 || cosine > 1.0001 {
			t.Errorf("the cosine of %.40q to its reference is %f", c.Text, cosine)
		}
	}
}

func TestLocalFetchesOnlyThePinnedModelAndNeverOffline(t *testing.T) {
	requests := make(chan string, 8)
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r.URL.Path
		fmt.Fprint(w, "another model")
	}))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	dir := t.TempDir()
	if _, err := Local(dir, true).Embed(t.Context(), []string{"a"}); !errors.Is(err, toolchain.ErrNotInstalled) || len(requests) > 0 {
		t.Errorf("offline gives %v after %d requests", err, len(requests))
	}
	if _, err := Local(dir, false).Embed(t.Context(), []string{"a"}); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("another file gives %v", err)
	}
	if toolchain.Built(filepath.Join(dir, LocalName)) {
		t.Error("the wrong file was kept")
	}
}

func TestRemoteBatchesAndNormalises(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || len(request.Input) > llm.EmbedBatch {
			t.Errorf("a request of %d texts: %v", len(request.Input), err)
		}
		var data []any
		for i := range request.Input {
			data = append(data, map[string]any{"index": i, "embedding": []int{0, 4}})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	defer server.Close()
	client, err := llm.New(llm.Options{Settings: config.Models{Model: "vectors", OpenAIBaseURL: server.URL}, Uncapped: true})
	if err != nil {
		t.Fatal(err)
	}
	vectors, err := Remote(client).Embed(t.Context(), slices.Repeat([]string{"a"}, 100))
	if err != nil || len(vectors) != 100 || !slices.Equal(vectors[99], []float32{0, 1}) {
		t.Errorf("got %v, %v", vectors, err)
	}
}

func TestDenseLayersAgreeOnEveryProcessor(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	wholes := func(n int) (values []float32) {
		for range n {
			values = append(values, float32(random.IntN(19)-9))
		}
		return values
	}
	const in, out = 1536, 40
	for _, rows := range []int{1, 2, 3, 4, 25, 53} {
		x, layer := wholes(rows*in), affine{wholes(in * out), wholes(out)}
		want := slices.Repeat(layer.bias, rows)
		if addProduct(want, x, layer.weight, in, out); !slices.Equal(layer.dense(x), want) {
			t.Errorf("%d rows give %v, want %v", rows, layer.dense(x), want)
		}
	}
}

func FuzzTokens(f *testing.F) {
	words := newVocabulary("[UNK]\n[CLS]\n[SEP]\na\n##b\n.")
	f.Add("ab. Áb \xff 中")
	f.Fuzz(func(t *testing.T, text string) {
		if ids := words.tokens(text); len(ids) > maxTokens || ids[0] != 1 || ids[len(ids)-1] != 2 {
			t.Fatalf("%q gives %v", text, ids)
		}
	})
}

func BenchmarkLocal(b *testing.B) {
	embedder := Local(config.Default().Tools, false)
	for _, tokens := range []int{16, 128} {
		b.Run(fmt.Sprint(tokens, "-tokens"), func(b *testing.B) {
			for b.Loop() {
				if _, err := embedder.Embed(b.Context(), []string{strings.Repeat("word ", tokens-2)}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
