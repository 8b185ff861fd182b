package llm_test

import (
	"strings"
	"testing"

	"sentinel/internal/config"
	"sentinel/internal/llm"
)

func TestKeysGoOnlyToTheirOwnProvider(t *testing.T) {
	hosted := config.Models{OpenAIKey: "o", AnthropicKey: "a", GroqKey: "g"}
	gateway := config.Models{OpenAIKey: "o", GroqKey: "g", OpenAIBaseURL: "http://gateway.test/v1/"}
	for _, c := range []struct {
		settings    config.Models
		model, want string
	}{
		{hosted, "gpt-5.4", "https://api.openai.com/v1 gpt-5.4 o"},
		{hosted, "claude-sonnet-5", "https://api.anthropic.com/v1 claude-sonnet-5 a"},
		{hosted, "Groq/openai/gpt-oss-20b", "https://api.groq.com/openai/v1 openai/gpt-oss-20b g"},
		{hosted, "ollama/qwen3:8b", "http://127.0.0.1:11434/v1 qwen3:8b "},
		{hosted, "openrouter/a/b", "https://openrouter.ai/api/v1 a/b "},
		{gateway, "Qwen/Qwen3-8B", "http://gateway.test/v1 Qwen/Qwen3-8B o"},
		{gateway, "anthropic/claude-sonnet-5", "http://gateway.test/v1 anthropic/claude-sonnet-5 o"},
		{gateway, "groq/x", "https://api.groq.com/openai/v1 x g"},
		{config.Models{AnthropicBaseURL: "http://a.test/"}, "claude-x", "http://a.test/v1 claude-x "},
	} {
		r, err := llm.Resolve(c.settings, c.model)
		if got := r.BaseURL + " " + r.Model + " " + r.Key; got != c.want || err != nil {
			t.Errorf("%s goes to %q, %v; want %q", c.model, got, err, c.want)
		}
	}
}

func TestBadSettingsNameTheirCure(t *testing.T) {
	for cure, s := range map[string]config.Models{
		"SENTINEL_MODEL_PRICES=mine=INPUT/OUTPUT": {Model: "mine", OpenAIKey: "k"},
		"SENTINEL_MODEL_PRICES=gpt-5-pro=":        {Model: "gpt-5.5", FallbackModel: "gpt-5-pro", OpenAIKey: "k"},
		`has "mine=1"`:                            {Model: "mine", OpenAIKey: "k", ModelPrices: []string{"mine=1"}},
		`has "mine=-1/NaN"`:                       {Model: "mine", OpenAIKey: "k", ModelPrices: []string{"mine=-1/NaN"}},
		"set ANTHROPIC_API_KEY":                   {Model: "claude-sonnet-5", OpenAIKey: "k"},
		"OPENAI_BASE_URL is not":                  {Model: "gpt-5.5", OpenAIBaseURL: "localhost:8000"},
		"names no model":                          {Model: "openai/"},
	} {
		if _, err := llm.New(llm.Options{Settings: s}); err == nil || !strings.Contains(err.Error(), cure) {
			t.Errorf("got %v, want %q", err, cure)
		}
	}
}

func TestKeyAloneConfiguresNoModel(t *testing.T) {
	if client, err := llm.New(llm.Options{Settings: config.Models{OpenAIKey: "k"}}); client != nil || err != nil {
		t.Errorf("got %v, %v", client, err)
	}
}
