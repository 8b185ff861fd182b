package config

// Scanners are the settings of semgrep and pip-audit.
type Scanners struct {
	SemgrepRules []string `key:"semgrep_rules"` // files, folders or registry packs
	OSVURL       string   `key:"osv_url"`
}

func defaultScanners() Scanners { return Scanners{} }
