package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sentinel/guard/chat"
	"sentinel/internal/inert"
)

// nemoServer is a NeMo Guardrails server that answers.
type nemoServer struct {
	client      *http.Client
	url, config string
}

// chooseConfig takes the server's only configuration when none was named.
func (s *nemoServer) chooseConfig(ctx context.Context) error {
	answer, err := s.call(ctx, http.MethodGet, "/v1/rails/configs", "")
	switch ids := answer.Get("#.id").Array(); {
	case err != nil || s.config != "":
		return err
	case len(ids) != 1:
		return fmt.Errorf("the server has %d configurations: name one with nemo.config_id", len(ids))
	default:
		s.config = ids[0].Str
		return nil
	}
}

// check runs one side's rails. An empty model leaves the configuration's own in place.
func (s *nemoServer) check(ctx context.Context, model, side string, messages []quoted) (railResult, error) {
	answer, err := s.call(ctx, http.MethodPost, "/v1/checks", asJSON(map[string]any{
		"model": model, "messages": messages, "guardrails": map[string]any{"config_id": s.config, "rail_types": []string{side}},
	}))
	if err != nil && strings.Contains(answer.Raw, "has no configured rails") {
		return railResult{Status: "passed"}, nil
	}
	result := railResult{answer.Get("status").Str, answer.Get("content").Str, answer.Get("rail").Str}
	if err == nil && !slices.Contains([]string{"passed", "modified", "blocked"}, result.Status) {
		err = errors.New("the server's answer has no known status")
	}
	return result, err
}

func (s *nemoServer) call(ctx context.Context, method, path, body string) (gjson.Result, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, chat.MaxBody))
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s: %s", path, response.Status, inert.Clip(inert.Line(string(content)), 300))
	}
	return gjson.ParseBytes(content), err
}
