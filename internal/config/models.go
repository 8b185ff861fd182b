package config

// Models are the settings of model calls.
type Models struct {
	Model         string  `key:"model"`
	FallbackModel string  `key:"fallback_model"`
	OpenAIKey     string  `key:"openai_api_key" env:"OPENAI_API_KEY"`
	OpenAIBaseURL string  `key:"openai_base_url" env:"OPENAI_BASE_URL"`
	AnthropicKey  string  `key:"anthropic_api_key" env:"ANTHROPIC_API_KEY"`
	MaxCost       float64 `key:"max_cost"`       // US dollars an audit
	MaxDailyCost  float64 `key:"max_daily_cost"` // US dollars a day
	MaxSteps      int     `key:"max_steps"`      // an agent
	GuardPolicy   string  `key:"guard_policy"`   // an osentinel.yaml whose rules also bind the audit's agents
	OverseerModel string  `key:"overseer_model"` // a model that judges traces beside the rules
}

func defaultModels() Models { return Models{MaxCost: 0.50, MaxDailyCost: 5, MaxSteps: 30} }
