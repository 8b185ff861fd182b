package manifest

import (
	"testing"
	"time"
)

func TestCooldowns(t *testing.T) {
	lock, err := Parse("uv.lock", UVLock, []byte(`version = 1
[options]
exclude-newer = "0001-01-01T00:00:00Z"
exclude-newer-span = "P1W"
[options.exclude-newer-package]
fresh = { timestamp = "0001-01-01T00:00:00Z", span = "PT1H30M" }
Fixed_Date = "2025-03-31T00:00:00Z"
free = false
`))
	now := time.Date(2026, 6, 10, 12, 0, 0, 0, time.UTC)
	for name, want := range map[string]string{"other": "2026-06-03 12:00:00", "fresh": "2026-06-10 10:30:00", "fixed-date": "2025-03-31 00:00:00", "free": ""} {
		if at, ok := lock.Cutoff(name, now); err != nil || ok != (want != "") || ok && at.Format(time.DateTime) != want {
			t.Errorf("%s: %v, %t, %v", name, at, ok, err)
		}
	}
}

func TestPDMsCutoffs(t *testing.T) {
	now := time.Date(2026, 6, 10, 12, 0, 0, 0, time.UTC)
	for setting, want := range map[string]string{
		"7d": "2026-06-03 12:00:00", "36h": "2026-06-09 00:00:00", "1w": "2026-06-03 12:00:00",
		"2025-03-31": "2025-03-31 00:00:00", "2025-03-31T06:00:00Z": "2025-03-31 06:00:00", "": "",
	} {
		project, err := Parse("pyproject.toml", Pyproject, []byte("[tool.pdm.resolution]\nexclude-newer = '"+setting+"'\n"))
		if at, ok := project.Cutoff("six", now); err != nil || ok != (want != "") || ok && at.Format(time.DateTime) != want {
			t.Errorf("%s: %v, %t, %v", setting, at, ok, err)
		}
	}
}

func TestCeiling(t *testing.T) {
	for specifier, want := range map[string]string{
		">=1": "", "<3": "2.9999", "<2.1.0": "2.0.9999", "~=1.4.2": "1.4.9999", "==1.*": "1.9999", "<=2.5,<9": "2.5", "<0": "", "!=2": "",
	} {
		if got := Ceiling(specifier); got != want {
			t.Errorf("%s ends at %q", specifier, got)
		}
	}
}
