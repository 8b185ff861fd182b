package graph

import (
	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/internal/repo"
)

// Output is a node's part of the audit's state: a pointer to the type below that names the node.
type Output interface {
	notes() *Notes
	clone() Output // shallow
}

// Notes are what any node may have to say.
type Notes struct {
	Checks []audit.Check `json:"checks,omitempty"`
	Traces []audit.Trace `json:"traces,omitempty"`
	// Outcomes say, by finding ID, why there is or is no PR. A later node's outranks an earlier one's.
	Outcomes map[string]string `json:"outcomes,omitempty"`
}

// Ingested is the output of ingest.
type Ingested struct {
	Notes
	Pin   repo.Pin `json:"pin,omitzero"`
	Model string   `json:"model,omitempty"` // empty for rules alone
	// ConfigAt is the commit whose settings sent ingest to another branch.
	// The settings are never stored, since a test command may hold a secret.
	ConfigAt repo.Pin `json:"config_at,omitzero"`
}

// Scoped is the output of scope.
type Scoped struct {
	Notes
	// MinConfidence is settled from the job and the repository's settings.
	MinConfidence audit.Confidence  `json:"min_confidence,omitempty"`
	LeftOut       []audit.LeftOut   `json:"left_out,omitempty"`
	Since         *audit.Comparison `json:"since,omitempty"`
}

// Analysed is the output of an analyst.
type Analysed struct {
	Notes
	Dependencies []audit.Dependency `json:"dependencies,omitempty"`
	Findings     []audit.Finding    `json:"findings,omitempty"`
	// Unreported identifies the findings that exist but are not to be reported. They are not fixed.
	Unreported []audit.Finding `json:"unreported,omitempty"`
	Mended     []audit.Finding `json:"mended,omitempty"` // by the change, with Job.Since
}

// Diagnosed is the output of diagnose.
type Diagnosed struct {
	Notes
	Findings []audit.Finding `json:"findings,omitempty"` // of all three analysts
	Room     *Room           `json:"room,omitempty"`     // nil without GitHub
}

// Fixed is the output of propose, and then of validate.
type Fixed struct {
	Notes
	Changes []audit.Change `json:"changes,omitempty"`
	// Suggestions are diffs of files that get no patch, by finding ID.
	Suggestions map[string]audit.Fix `json:"suggestions,omitempty"`
	Deferred    []string             `json:"deferred,omitempty"` // the IDs of findings that propose did not try, for want of room
	// Witnessed has the findings for which a witness was sought, as it left them.
	Witnessed []audit.Finding `json:"witnessed,omitempty"`
}

// Published is the output of pr.
type Published struct {
	Notes
	PullRequests []audit.PullRequest  `json:"pull_requests,omitempty"`
	Kinds        map[string]ghpr.Kind `json:"kinds,omitempty"` // each outcome's kind, by finding ID
	About        map[string]int       `json:"about,omitempty"` // the PR that an outcome speaks of, by finding ID
}

func (n *Notes) notes() *Notes { return n }

func (o *Scoped) clone() Output    { return new(*o) }
func (o *Ingested) clone() Output  { return new(*o) }
func (o *Analysed) clone() Output  { return new(*o) }
func (o *Diagnosed) clone() Output { return new(*o) }
func (o *Fixed) clone() Output     { return new(*o) }
func (o *Published) clone() Output { return new(*o) }

func blankOutput(name audit.Node) Output {
	for _, stage := range stages() {
		for _, n := range stage {
			if n.name == name {
				return n.blank()
			}
		}
	}
	return &Scoped{}
}

// outputOf is the zero value for a node that has not run.
func outputOf[T any](s State, name audit.Node) (output T) {
	if stored, ok := any(s[name].Output).(*T); ok {
		output = *stored
	}
	return output
}

// Room is how many more PRs may be opened.
type Room struct {
	PRs   int `json:"prs"`
	Bumps int `json:"bumps"`
	// Waiting has the IDs of findings whose fixes cannot be opened yet, and so take no room.
	Waiting map[string]bool `json:"waiting,omitempty"`
}
