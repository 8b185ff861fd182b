package config

import "time"

// Validation holds the settings of test runs.
type Validation struct {
	TestTimeout  time.Duration `key:"test_timeout"`   // for one run of a suite
	TestMemoryMB int           `key:"test_memory_mb"` // for all the processes of one run
	// WitnessTime is how long an audit may search for witnesses.
	WitnessTime time.Duration `key:"witness_time"`
	// TestEnvironment is a ready virtual environment to run tests in, instead of installing one.
	TestEnvironment string `key:"test_environment"`
	// UnsandboxedTests lets a repository's tests run where there is no sandbox.
	UnsandboxedTests bool `key:"unsandboxed_tests"`
}

func defaultValidation() Validation {
	return Validation{TestTimeout: 10 * time.Minute, TestMemoryMB: 4096, WitnessTime: 2 * time.Minute}
}
