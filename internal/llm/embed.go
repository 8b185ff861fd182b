package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
)

// OpenAI embeds 8,192 tokens a text and 300,000 a request, and no token is shorter than a byte.
const (
	longestEmbedded = 8000
	// EmbedBatch is the most texts that one call of Embed may be given.
	EmbedBatch = 300_000 / longestEmbedded
)

// Embed returns a vector for the start of each text from the client's model, in
// one masked and metered call.
// It bypasses langchaingo, which drops the usage.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	masked := make([]string, len(texts))
	for i, text := range texts {
		text = cmp.Or(c.Mask(text), nothing)
		masked[i] = strings.ToValidUTF8(text[:min(len(text), longestEmbedded)], "")
	}
	body, err := json.Marshal(map[string]any{"model": c.model.route.Model, "input": masked, "encoding_format": "float"})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.model.route.BaseURL+"/embeddings", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if key := c.model.route.Key; key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := (&exchange{client: c, model: c.model}).send(request, func(uint32) (string, []byte) { return request.URL.String(), body })
	if err != nil {
		return nil, err
	}
	vectors, ok := decodeVectors(response, len(texts))
	if !ok {
		return nil, &ProviderError{Model: c.model.name, Message: "its reply does not hold one vector for each text"}
	}
	return vectors, nil
}

func decodeVectors(response []byte, n int) ([][]float32, bool) {
	var reply struct {
		Data []struct {
			Index     int
			Embedding []float32
		}
	}
	if json.Unmarshal(response, &reply) != nil || len(reply.Data) != n {
		return nil, false
	}
	vectors := make([][]float32, n)
	for _, item := range reply.Data {
		if item.Index < 0 || item.Index >= n || vectors[item.Index] != nil || len(item.Embedding) == 0 {
			return nil, false
		}
		vectors[item.Index] = item.Embedding
	}
	return vectors, true
}
