package policy

import "time"

// The types of engine.
const (
	Judge     = "judge"
	FSM       = "fsm"
	LLM       = "llm"
	NeMo      = "nemo"
	Composite = "composite"
)

// Seconds is a duration as the files write it.
type Seconds float64

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// Config is an osentinel.yaml, with the files that it names.
type Config struct {
	Engine

	Model     string    `key:"model"`
	BaseURL   string    `key:"base_url"`
	Host      string    `key:"host"`
	Port      int       `key:"port" range:"0 65535"`
	Debug     bool      `key:"debug"`
	LogLevel  string    `key:"log_level" of:"debug info warn warning error"`
	FailOpen  bool      `key:"fail_open"`
	Timeout   Seconds   `key:"check_timeout hook_timeout_seconds" range:"1 3600"` // set once loaded
	Hold      bool      `key:"hold_streams"`
	Auth      Auth      `key:"auth"`
	RateLimit RateLimit `key:"rate_limit"`
	Sessions  Sessions  `key:"sessions"`
	Tracing   Tracing   `key:"tracing"`
	Eval      Eval      `key:"eval"`

	// Warnings name what was ignored or looks mistaken, each with its place.
	Warnings []string
}

func (c *Config) setDefaults() {
	*c = Config{
		Host: "127.0.0.1", Port: 4000, LogLevel: "info", FailOpen: true,
		Sessions: Sessions{Max: 200_000, TTL: 24 * 60 * 60},
		Tracing:  Tracing{Type: "none", ServiceName: "sentinel-guard"},
	}
	c.Engine.setDefaults()
}

// Auth says who may use the proxy.
type Auth struct {
	// Keys are bearer tokens that are lent the provider keys. Once there is one, loopback needs one too.
	Keys []string `key:"keys"`
	// Passthrough admits anyone else who brings a provider key of their own.
	Passthrough bool `key:"passthrough"`
}

// RateLimit bounds each client's requests. Zero is no limit.
type RateLimit struct {
	PerMinute int `key:"requests_per_minute"`
	Burst     int `key:"burst"` // PerMinute if zero
}

// Sessions says where sessions are kept.
type Sessions struct {
	RedisURL string  `key:"redis_url"`
	Max      int     `key:"max" range:"1 1e9"` // in memory
	TTL      Seconds `key:"ttl_seconds" range:"1 1e9"`
}

// Tracing says where spans go.
type Tracing struct {
	Type        string `key:"type" of:"none console otlp langfuse"`
	Endpoint    string `key:"endpoint"`
	Protocol    string `key:"protocol" of:"grpc http"`
	ServiceName string `key:"service_name"`
	Insecure    *bool  `key:"insecure"`
	PublicKey   string `key:"langfuse_public_key"`
	SecretKey   string `key:"langfuse_secret_key"`
	Host        string `key:"langfuse_host"`
}

// Eval lists recorded conversations to replay.
type Eval struct {
	At        Place
	Scenarios []string `key:"scenarios"` // globs
	// Expect gives, by a scenario's file name, the rules that it must break, and no others.
	Expect map[string][]string `key:"expect"`
	Mock   struct {
		Responses []string `key:"responses"`
	} `key:"mock_provider"`
}

// Engine is one engine's settings.
type Engine struct {
	At     Place
	Type   string `key:"engine type" of:"judge fsm llm nemo composite"`
	Policy Raw    `key:"policy inline_policy config_path workflow_path workflow"`

	Judge JudgeSettings `key:"judge"`
	LLM   LLMSettings   `key:"llm"`
	NeMo  NeMoSettings  `key:"nemo"`
	FSMSettings
	FSMSection Raw `key:"fsm"`
	CompositeSettings
	CompositeSection Raw `key:"composite"`

	// What Policy and the sections name, once loaded.
	Workflow *Workflow
	Rubrics  Rubrics
	Children []Engine
}

func (e *Engine) setDefaults() {
	e.Judge = JudgeSettings{Aggregation: "mean_score", MinAgreement: 0.6, Confidence: 0.5}
	e.LLM = LLMSettings{Confident: 0.8, Uncertain: 0.5, TemporalWeight: 0.55, Cooldown: 2, Batch: 5}
	e.NeMo.Rails = []string{"input", "output"}
	e.Classifier.Similarity = 0.7
	e.Intervention = Intervention{Strategy: Append, MaxAttempts: 3, Headers: true}
	e.Strategy, e.Parallel = "all", true
}

// Model is a model that an engine consults.
type Model struct {
	Name        string   `key:"name"`
	ID          string   `key:"model llm_model"`
	Temperature *float64 `key:"temperature" range:"0 2"`
	MaxTokens   int      `key:"max_tokens"`
	Timeout     Seconds  `key:"timeout"`
}

// JudgeSettings configure the judge. Those that are pointers default by Mode, and are set once loaded.
type JudgeSettings struct {
	Model
	Models  []Model `key:"models"`
	Mode    string  `key:"mode" of:"safe balanced aggressive"`
	Sync    bool    `key:"sync"`
	Verbose bool    `key:"verbose"`

	Warn       *float64 `key:"warn_threshold" range:"0 1"`
	Block      *float64 `key:"block_threshold" range:"0 1"`
	Confidence float64  `key:"confidence_threshold" range:"0 1"`
	PreCall    *bool    `key:"pre_call_enabled"`
	Interval   *int     `key:"conversation_eval_interval"`

	PreCallRubric      string `key:"pre_call_rubric"`
	DefaultRubric      string `key:"default_rubric"`
	ConversationRubric string `key:"conversation_rubric"`
	CustomRubrics      Raw    `key:"custom_rubrics_path"`

	Ensemble     *bool   `key:"ensemble_enabled"`
	Aggregation  string  `key:"aggregation_strategy" of:"mean_score median_score majority_vote conservative minority_veto"`
	MinAgreement float64 `key:"min_agreement" range:"0 1"`
}

// LLMSettings configure the llm engine.
type LLMSettings struct {
	Model
	Confident      float64 `key:"confident_threshold" range:"0 1"`
	Uncertain      float64 `key:"uncertain_threshold" range:"0 1"`
	TemporalWeight float64 `key:"temporal_weight" range:"0 1"`
	Cooldown       int     `key:"cooldown_turns"`
	Batch          int     `key:"max_constraints_per_batch" range:"1 1000"`
	Intervention   Raw     `key:"intervention"`
}

// FSMSettings configure what the fsm and llm engines share.
type FSMSettings struct {
	Classifier struct {
		Model      string  `key:"model_name"`
		Similarity float64 `key:"similarity_threshold" range:"0 1"`
	} `key:"classifier"`
	Intervention Intervention `key:"intervention"`
}

// Intervention says how violations are corrected.
type Intervention struct {
	Strategy    Strategy `key:"default_strategy" of:"system_prompt_append user_message_inject context_reminder hard_block"`
	MaxAttempts int      `key:"max_intervention_attempts"`
	Headers     bool     `key:"include_headers"`
}

// NeMoSettings say where a NeMo Guardrails server is, or which folder to start one from.
type NeMoSettings struct {
	Path       Raw      `key:"config_path"`
	URL        string   `key:"url"`
	ConfigID   string   `key:"config_id"`
	Model      string   `key:"model"`
	FailClosed bool     `key:"fail_closed"`
	Rails      []string `key:"rails" of:"input dialog output"`
	Folder     string
	Environ    []string // added to that of a server that is started
}

// CompositeSettings combine engines.
type CompositeSettings struct {
	Engines  []Raw  `key:"engines"`
	Strategy string `key:"strategy" of:"all first_deny"`
	Parallel bool   `key:"parallel"`
}

// Leaves lists the engines that are no composites.
func (e *Engine) Leaves() (leaves []*Engine) {
	if e.Type != Composite {
		return []*Engine{e}
	}
	for i := range e.Children {
		leaves = append(leaves, e.Children[i].Leaves()...)
	}
	return leaves
}
