// Package config reads the operator's settings and a repository's
// .sentinel.yml. It touches only the environment and the files it is given.
package config

import "sentinel/audit"

// RepoFile is the name of a repository's own settings.
const RepoFile = ".sentinel.yml"

// Repo is what a repository may set, over the operator's defaults. Nothing in
// it can raise a cap, lower a tier or loosen the sandbox.
type Repo struct {
	Ignore      []string        `yaml:"ignore" json:"ignore,omitempty"` // patterns as in .gitignore
	Rules       map[string]bool `yaml:"rules" json:"rules,omitempty"`   // false turns a rule off
	MinSeverity audit.Severity  `yaml:"min_severity" json:"min_severity,omitempty"`
	// MinConfidence is the least confidence at which a finding is shown, fixed and counted: high if empty.
	MinConfidence audit.Confidence `yaml:"min_confidence" json:"min_confidence,omitempty"`
	Libraries     Libraries        `yaml:"libraries" json:"libraries,omitzero"`
	Test          string           `yaml:"test" json:"test,omitempty"` // a command, run in the sandbox
	// Python, Setup, Services and Env override what is learnt from the repository's CI. An empty list means none.
	Python      string    `yaml:"python" json:"python,omitempty"`
	Setup       []string  `yaml:"setup" json:"setup,omitzero"`       // commands, run in the sandbox before the tests
	Services    []string  `yaml:"services" json:"services,omitzero"` // as ParseTestService reads them
	Env         Variables `yaml:"env" json:"env,omitempty"`
	BaseBranch  string    `yaml:"base_branch" json:"base_branch,omitempty"`
	Reviewers   []string  `yaml:"reviewers" json:"reviewers,omitempty"`
	Labels      []string  `yaml:"labels" json:"labels,omitempty"`
	TitlePrefix string    `yaml:"title_prefix" json:"title_prefix,omitempty"`
	Draft       string    `yaml:"draft" json:"draft,omitempty"` // "always", or "auto"
	// RegressionTests, if false, keeps a witness's test out of the patch and the PR.
	RegressionTests *bool `yaml:"regression_tests" json:"regression_tests,omitempty"`
	// Review is the least severity that fails a pull request, medium if empty, or ReviewOff.
	Review string `yaml:"review" json:"review,omitempty"`
}

// KeepsTests reports whether a security fix adds its regression test.
func (r Repo) KeepsTests() bool { return r.RegressionTests == nil || *r.RegressionTests }
