package graph

import (
	"sentinel/audit"
	"sentinel/internal/config"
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
	Pin    repo.Pin     `json:"pin,omitzero"`     // ingest
	Config *config.Repo `json:"config,omitempty"` // ingest
	Model  string       `json:"model,omitempty"`  // ingest; empty for rules alone

	Checks       []audit.Check      `json:"checks,omitempty"`
	Dependencies []audit.Dependency `json:"dependencies,omitempty"`
	Traces       []audit.Trace      `json:"traces,omitempty"`
	// Findings are an analyst's own, and for diagnose those of all three.
	Findings []audit.Finding `json:"findings,omitempty"`
	// Hidden has the IDs of findings that exist but were asked not to be reported.
	// Their PRs must not be closed as fixed.
	Hidden []string `json:"hidden,omitempty"`
	// Outcomes say, by finding ID, why there is or is no PR. A later node's outranks an earlier one's.
	Outcomes map[string]string `json:"outcomes,omitempty"`

	Room         *Room               `json:"room,omitempty"`    // diagnose; nil without GitHub
	Changes      []audit.Change      `json:"changes,omitempty"` // propose, then validate
	PullRequests []audit.PullRequest `json:"pull_requests,omitempty"`
}

// Room is how many more PRs may be opened.
type Room struct {
	PRs   int `json:"prs"`
	Bumps int `json:"bumps"`
}
