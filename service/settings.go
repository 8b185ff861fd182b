package service

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"sentinel/audit"
	"sentinel/internal/llm"
)

// CheckSettings reports a setting that every audit would fail on, such as a model without a key or a price.
func (s *Service) CheckSettings() error {
	if s.Settings.Concurrency < 1 || s.Settings.Lease < time.Second {
		return errors.New("SENTINEL_CONCURRENCY must be at least 1, and SENTINEL_LEASE at least 1s")
	}
	if s.Settings.LocalRoot != "" {
		if _, err := s.localRoot(); err != nil {
			return err
		}
	}
	if _, err := s.checks(); err != nil || s.Settings.Offline {
		return err
	}
	if _, err := llm.New(llm.Options{Settings: s.Settings.Models}); err != nil {
		return err
	}
	_, err := s.embedding(nil)
	return err
}

func (s *Service) checks() (checks []audit.CheckName, err error) {
	for _, name := range s.Settings.Checks {
		check := audit.CheckName(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(audit.CheckNames(), check) {
			return nil, fmt.Errorf("%q in SENTINEL_CHECKS is not a check: use some of %v", name, audit.CheckNames())
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// NameSettings rewrites advice that was worded for the command line, whose flags the service does not have.
func NameSettings(text string) string { return flagsAsSettings().Replace(text) }

var flagsAsSettings = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("; --patches asks for all", "", "raise --max-cost", "raise SENTINEL_MAX_COST", "pass --offline", "set SENTINEL_OFFLINE",
		"with --unsandboxed-tests", "with SENTINEL_UNSANDBOXED_TESTS", "--min-confidence low", "min_confidence: low in .sentinel.yml")
})
