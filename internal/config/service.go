package config

import "time"

// Service holds the settings of serve and worker.
type Service struct {
	Listen        string `key:"listen"`
	PublicURL     string `key:"public_url"`
	AdminToken    string `key:"admin_token"`
	MetricsToken  string `key:"metrics_token"`  // reads /metrics and nothing else
	EncryptionKey string `key:"encryption_key"` // seals the App's credentials
	LocalRoot     string `key:"local_root"`
	DatabaseURL   string `key:"database_url" env:"DATABASE_URL"`
	RedisURL      string `key:"redis_url" env:"REDIS_URL"`

	AllowedAccounts []string `key:"allowed_accounts"` // besides the App's owner; "*" allows all
	Admins          []string `key:"admins"`           // GitHub logins
	TrustedProxies  []string `key:"trusted_proxies"`  // networks whose X-Forwarded-For is believed
	NotifyWebhook   string   `key:"notify_webhook"`   // Slack-compatible
	EmbeddingModel  string   `key:"embedding_model"`  // a provider's model, "local" or "none"
	OTLPEndpoint    string   `key:"otlp_endpoint" env:"OTEL_EXPORTER_OTLP_ENDPOINT"`

	Checks        []string      `key:"checks"`         // those that the service runs; all if empty
	Reviews       bool          `key:"reviews"`        // of pull requests
	Concurrency   int           `key:"concurrency"`    // audits that one worker runs at once
	WorkerListen  string        `key:"worker_listen"`  // where a worker serves its health and metrics
	Lease         time.Duration `key:"lease"`          // how long a silent worker keeps an audit
	AuditInterval time.Duration `key:"audit_interval"` // of the schedule; 0 turns it off
	PollInterval  time.Duration `key:"poll_interval"`  // 0 chooses by whether webhooks can arrive
	GitHubPace    time.Duration `key:"github_pace"`    // the gap between writes
	Retention     time.Duration `key:"retention"`      // of events, traces and unused clones; 0 keeps them
}

func defaultService() Service {
	const day = 24 * time.Hour
	return Service{Listen: "127.0.0.1:8080", Reviews: true, Concurrency: 4, Lease: 15 * time.Second, AuditInterval: day, GitHubPace: time.Second, Retention: 30 * day}
}
