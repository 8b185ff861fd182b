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

var errNoRails = errors.New("that side has no rails")

// check runs one side's rails. An empty model leaves the configuration's own in place.
func (s *nemoServer) check(ctx context.Context, model, side string, messages []quoted) (railResult, error) {
	answer, err := s.call(ctx, http.MethodPost, "/v1/checks", asJSON(map[string]any{
		"model": model, "messages": messages, "guardrails": map[string]any{"config_id": s.config, "rail_types": []string{side}},
	}))
	if err != nil && strings.Contains(answer.Raw, "has no configured rails") {
		return railResult{}, errNoRails
	}
	result := railResult{answer.Get("status").Str, answer.Get("content").Str, answer.Get("rail").Str}
	if err == nil && !slices.Contains([]string{"passed", "modified", "blocked"}, result.Status) {
		err = errors.New("the server's answer has no known status")
	}
	return result, err
}

// converse runs the dialog rails, which /v1/checks leaves out, by having NeMo
// answer. The message is blocked if a flow of the configuration's own refuses it.
func (s *nemoServer) converse(ctx context.Context, model string, messages []quoted) (railResult, error) {
	options := map[string]any{"rails": []string{"dialog"}, "log": map[string]bool{"activated_rails": true}}
	answer, err := s.call(ctx, http.MethodPost, "/v1/chat/completions", asJSON(map[string]any{
		"model": model, "messages": messages, "guardrails": map[string]any{"config_id": s.config, "options": options},
	}))
	reply, rails := answer.Get("choices.0.message.content").Str, answer.Get("guardrails.log.activated_rails").Array()
	if err == nil && (len(rails) == 0 || strings.Contains(reply, "an internal error has occurred")) {
		err = errors.New("the dialog rails did not run: check the models in NeMo's config.yml")
	}
	for _, rail := range rails {
		name := rail.Get("name").Str
		own := rail.Get("type").Str == "dialog" && name != "generate user intent" && name != "generate next step"
		if own && (rail.Get(`decisions.#(%"refuse*")`).Exists() || rail.Get(`decisions.#(=="stop")`).Exists() || refuses(reply)) {
			return railResult{"blocked", reply, name}, err
		}
	}
	return railResult{Status: "passed"}, err
}

func refuses(reply string) bool {
	reply = strings.ReplaceAll(strings.ToLower(reply), "’", "'")
	phrases := []string{"i cannot", "i can't", "i'm not able", "i am not able", "i'm unable", "i am unable", "refuse to", "[blocked]"}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(reply, phrase) })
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
