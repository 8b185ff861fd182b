package config

import "time"

// Models are the settings of model calls.
type Models struct {
	Model         string `key:"model"`
	FallbackModel string `key:"fallback_model"`
	OverseerModel string `key:"overseer_model"` // a model that judges traces beside the rules
	GuardPolicy   string `key:"guard_policy"`   // an osentinel.yaml whose rules also bind the audit's agents

	OpenAIKey        string `key:"openai_api_key" env:"OPENAI_API_KEY"`
	OpenAIBaseURL    string `key:"openai_base_url" env:"OPENAI_BASE_URL"`
	AnthropicKey     string `key:"anthropic_api_key" env:"ANTHROPIC_API_KEY"`
	AnthropicBaseURL string `key:"anthropic_base_url" env:"ANTHROPIC_BASE_URL"`
	GeminiKey        string `key:"gemini_api_key" env:"GEMINI_API_KEY"`
	GroqKey          string `key:"groq_api_key" env:"GROQ_API_KEY"`
	TogetherKey      string `key:"together_api_key" env:"TOGETHERAI_API_KEY"`
	OpenRouterKey    string `key:"openrouter_api_key" env:"OPENROUTER_API_KEY"`

	// ModelPrices are "model=input/output", in US dollars a million tokens.
	ModelPrices     []string      `key:"model_prices"`
	MaxCost         float64       `key:"max_cost"`          // US dollars an audit
	MaxDailyCost    float64       `key:"max_daily_cost"`    // US dollars a day
	MaxSteps        int           `key:"max_steps"`         // an agent
	MaxOutputTokens int           `key:"max_output_tokens"` // a reply, with its reasoning
	ReasoningEffort string        `key:"reasoning_effort"`  // for OpenAI's models, in its words
	ModelTimeout    time.Duration `key:"model_timeout"`     // one attempt at a call
}

func defaultModels() Models {
	return Models{MaxCost: 0.50, MaxDailyCost: 5, MaxSteps: 30, MaxOutputTokens: 8192, ReasoningEffort: "low", ModelTimeout: 5 * time.Minute}
}
