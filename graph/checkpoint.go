package graph

import (
	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/internal/repo"
)

// Checkpoint is what one node produced. It is plain, masked data that resumes on any machine.
type Checkpoint struct {
	Node  audit.Node `json:"node"`
	Stamp Stamp      `json:"stamp"`
	// Done is false for a node that was stopped. Its output is then reported,
	// and the node runs again on a resume.
	Done   bool        `json:"done"`
	Usage  audit.Usage `json:"usage,omitzero"` // over all of the node's runs
	Output Output      `json:"output"`
}

// Stamp says what a checkpoint was made from. One with another stamp is not resumed.
type Stamp struct {
	Commit   string `json:"commit"`
	Build    string `json:"build"`
	Settings string `json:"settings"` // a hash of the settings that shape the result
}

// Output is a node's part of the audit's state.
type Output struct {
	Pin   repo.Pin `json:"pin,omitzero"`    // ingest
	Model string   `json:"model,omitempty"` // ingest; empty for rules alone
	// ConfigAt is the commit whose settings sent ingest to another branch.
	// The settings are never stored, since a test command may hold a secret.
	ConfigAt repo.Pin `json:"config_at,omitzero"`
	// MinConfidence is what scope settled, from the job and the repository's settings.
	MinConfidence audit.Confidence `json:"min_confidence,omitempty"`

	Checks       []audit.Check      `json:"checks,omitempty"`
	Dependencies []audit.Dependency `json:"dependencies,omitempty"`
	Traces       []audit.Trace      `json:"traces,omitempty"`
	// Findings are an analyst's own, and for diagnose those of all three.
	Findings []audit.Finding `json:"findings,omitempty"`
	// Unreported identifies the findings that exist but are not to be reported. They are not fixed.
	Unreported []audit.Finding `json:"unreported,omitempty"`
	// Withheld gives, by finding ID, a person's earlier decision against a PR.
	Withheld map[string]string `json:"withheld,omitempty"`
	// Outcomes say, by finding ID, why there is or is no PR. A later node's outranks an earlier one's.
	Outcomes map[string]string `json:"outcomes,omitempty"`

	Room         *Room                `json:"room,omitempty"`    // diagnose; nil without GitHub
	Changes      []audit.Change       `json:"changes,omitempty"` // propose, then validate
	PullRequests []audit.PullRequest  `json:"pull_requests,omitempty"`
	Kinds        map[string]ghpr.Kind `json:"kinds,omitempty"` // pr: each outcome's kind, by finding ID
}

// Room is how many more PRs may be opened.
type Room struct {
	PRs   int `json:"prs"`
	Bumps int `json:"bumps"`
	// Waiting has the IDs of findings whose fixes cannot be opened yet, and so take no room.
	Waiting map[string]bool `json:"waiting,omitempty"`
}
