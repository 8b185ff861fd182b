package config

import (
	"os"
	"path/filepath"
)

// Default returns the settings that hold when the operator gives none.
func Default() Settings {
	home, _ := os.UserHomeDir()
	cache, _ := os.UserCacheDir()
	data := os.Getenv("XDG_DATA_HOME")
	if data == "" && home != "" {
		data = filepath.Join(home, ".local", "share")
	}
	return Settings{
		Home:      under(data, "sentinel"),
		Cache:     under(cache, "sentinel"),
		Tools:     under(data, "sentinel-tools"),
		GitHubURL: "https://github.com",

		MaxOpenPRs: 5, MaxOpenBumps: 2, MaxDailyPRs: 10,

		Models:     defaultModels(),
		Scanners:   defaultScanners(),
		Validation: defaultValidation(),
		Service:    defaultService(),
	}
}

// under leaves a folder unset when the user has no home, for Load to report.
func under(parent, name string) string {
	if parent == "" {
		return ""
	}
	return filepath.Join(parent, name)
}
