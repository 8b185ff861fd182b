package llm

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"sentinel/internal/config"
)

// The providers that get more than OpenAI's protocol at another address.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
	gemini    = "gemini"
)

const openAIURL = "https://api.openai.com/v1"

// Route says where a model is served.
type Route struct {
	Provider string // the model's prefix
	Model    string // the name that the provider knows
	// BaseURL has no trailing slash. Every provider, Anthropic too, answers
	// OpenAI's protocol at BaseURL + "/chat/completions" with Key as a bearer token.
	BaseURL string
	Key     string // empty when none is set
	// KeyVariable names the variable that holds the key. It is empty for a
	// server of the operator's, which may need none.
	KeyVariable string
}

func providers(s config.Models) map[string]Route {
	return map[string]Route{
		OpenAI:        {BaseURL: openAIURL, Key: s.OpenAIKey, KeyVariable: "OPENAI_API_KEY"},
		Anthropic:     {BaseURL: "https://api.anthropic.com/v1", Key: s.AnthropicKey, KeyVariable: "ANTHROPIC_API_KEY"},
		gemini:        {BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", Key: s.GeminiKey, KeyVariable: "GEMINI_API_KEY"},
		"groq":        {BaseURL: "https://api.groq.com/openai/v1", Key: s.GroqKey, KeyVariable: "GROQ_API_KEY"},
		"together_ai": {BaseURL: "https://api.together.xyz/v1", Key: s.TogetherKey, KeyVariable: "TOGETHERAI_API_KEY"},
		"openrouter":  {BaseURL: "https://openrouter.ai/api/v1", Key: s.OpenRouterKey, KeyVariable: "OPENROUTER_API_KEY"},
		"ollama":      {BaseURL: "http://127.0.0.1:11434/v1"},
	}
}

// Resolve finds a model's route by its prefix. A name without one is
// Anthropic's if it starts with "claude-", and otherwise OpenAI's. When
// OPENAI_BASE_URL is set, it also gets the models of providers that have no key.
func Resolve(s config.Models, model string) (Route, error) {
	all := providers(s)
	provider, name, prefixed := strings.Cut(model, "/")
	provider = strings.ToLower(provider)
	if _, known := all[provider]; !known || !prefixed {
		provider, name = OpenAI, model
		if strings.HasPrefix(model, "claude-") {
			provider = Anthropic
		}
	}
	r := all[provider]
	r.Provider, r.Model = provider, name
	switch {
	case name == "":
		return r, fmt.Errorf("%q names no model: write it as in openai/gpt-5.4-mini", model)
	case provider == Anthropic && s.AnthropicBaseURL != "":
		return r.at("ANTHROPIC_BASE_URL", strings.TrimSuffix(strings.TrimRight(s.AnthropicBaseURL, "/"), "/v1")+"/v1")
	case s.OpenAIBaseURL == "":
		return r, nil
	case provider == OpenAI || provider == "ollama":
		return Route{Provider: OpenAI, Model: name, Key: s.OpenAIKey}.at("OPENAI_BASE_URL", s.OpenAIBaseURL)
	case r.Key == "":
		return Route{Provider: OpenAI, Model: model, Key: s.OpenAIKey}.at("OPENAI_BASE_URL", s.OpenAIBaseURL)
	}
	return r, nil
}

// at moves the route to a server of the operator's.
func (r Route) at(variable, address string) (Route, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return r, fmt.Errorf("%s is not an http or https URL: write it as in http://127.0.0.1:8000/v1", variable)
	}
	r.BaseURL, r.KeyVariable = strings.TrimSuffix(strings.TrimRight(address, "/"), "/chat/completions"), ""
	return r, nil
}

// DefaultModel is the configured model, or else a cheap one of a provider whose
// key is set, or else empty. An audit never uses it: a key that happens to be in
// the environment is no consent to send a repository's code anywhere.
func DefaultModel(s config.Models) string {
	withKey := func(key, model string) string {
		if key == "" {
			return ""
		}
		return model
	}
	return cmp.Or(s.Model, withKey(s.OpenAIKey, "gpt-5.4-mini"), withKey(s.AnthropicKey, "claude-haiku-4-5"),
		withKey(s.GeminiKey, "gemini/gemini-flash-latest"))
}

// Transport returns a pool of connections to providers. It does not retry, and
// used directly it follows no redirect, which would carry a key to another host.
func Transport() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 1024, 1024
	return t
}
