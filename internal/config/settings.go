package config

// Settings are the operator's. Each field's key names it in the settings file,
// and in upper case after SENTINEL_ in the environment; an env tag names one
// more variable that other programs share.
type Settings struct {
	Home  string `key:"home"`  // data
	Cache string `key:"cache"` // analysis caches, which may be deleted at any time
	Tools string `key:"tools"` // installed programs

	Offline     bool   `key:"offline"`
	GitHubURL   string `key:"github_url"`
	GitHubToken string `key:"github_token" env:"GITHUB_TOKEN"`

	MaxOpenPRs   int `key:"max_open_prs"`   // a repository
	MaxOpenBumps int `key:"max_open_bumps"` // among those
	MaxDailyPRs  int `key:"max_daily_prs"`  // new ones, an installation

	Models     `key:",squash"`
	Scanners   `key:",squash"`
	Validation `key:",squash"`
	Service    `key:",squash"`

	// Defaults is what a repository's .sentinel.yml is laid over.
	Defaults Repo `key:"-"`
}
