package config

import "time"

// Validation holds the settings of test runs.
type Validation struct {
	TestTimeout time.Duration `key:"test_timeout"`
	// UnsandboxedTests lets a repository's tests run where there is no sandbox.
	UnsandboxedTests bool `key:"unsandboxed_tests"`
}

func defaultValidation() Validation { return Validation{TestTimeout: 10 * time.Minute} }
