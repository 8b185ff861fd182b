package config

import "time"

// Scanners are the settings of semgrep and pip-audit.
type Scanners struct {
	SemgrepRules []string `key:"semgrep_rules"` // files, folders or registry packs
	OSVURL       string   `key:"osv_url"`       // an OSV server, or its query endpoint
	// AdvisoryMaxAge is how long an answer about a pin is reused. Zero asks every time.
	AdvisoryMaxAge time.Duration `key:"advisory_max_age"`
}

func defaultScanners() Scanners {
	return Scanners{OSVURL: "https://api.osv.dev/v1/query", AdvisoryMaxAge: 15 * time.Minute}
}
