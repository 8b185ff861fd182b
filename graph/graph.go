package graph

import (
	"context"
	"encoding/json"
	"slices"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/internal/agent"
	"sentinel/internal/brakes"
	"sentinel/internal/config"
	"sentinel/internal/llm"
	"sentinel/internal/mask"
	"sentinel/internal/project"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
	"sentinel/internal/track"
)

// Job is what is asked of one audit.
type Job struct {
	Only     []audit.CheckName // every check if empty
	NoModel  string            // if set, why the audit runs on rules alone
	NoFix    bool
	AllFixes bool   // do not stop when there is enough to fill the PR cap
	Since    string // report only what was added since this revision, under its settings and scope
	Gate     bool   // a build passes or fails by the findings
	// MinConfidence, if set, takes the place of the repository's own.
	MinConfidence audit.Confidence
}

func (j Job) wants(check audit.CheckName) bool {
	return len(j.Only) == 0 || slices.Contains(j.Only, check)
}

// Graph is one audit and all that it may touch.
type Graph struct {
	Job
	Settings config.Settings
	Build    string // identifies the program, for checkpoints
	Source   Source
	Tools    *toolchain.Tools
	Switch   brakes.Switch

	// The rest may be left out.
	Budget       brakes.Budget // if nil, the caps of Settings, with the day's kept in its Home
	Answers      llm.Cache
	CacheDir     string // this repository's own
	BaseCacheDir string // of an audit of Job.Since, if that is not CacheDir; only read
	Checkpoints  Checkpoints
	History      History
	GitHub       *GitHub
	// Reviewer, if set, takes the place of GitHub in the pr node. It needs Job.Since.
	Reviewer func(context.Context, Review) error
	Secrets  []string // to mask, besides those in Settings
	// Emit gets each event, one at a time.
	Emit func(audit.Event)
	// Scoped is called once the project is indexed and its secrets are known. It
	// must not wait for anything slow. It may return a search by meaning for the agents.
	Scoped func(context.Context, *project.Project, *mask.Masker) agent.Finder
	// Finished is called with the report of a run that opened a snapshot, also
	// one that was stopped, while that snapshot can still be read.
	Finished func(context.Context, *repo.Snapshot, audit.Report) error
}

// Review is what an audit of a change has to tell its pull request.
type Review struct {
	Report  audit.Report
	Project *project.Project
	Look    track.Look // in which a finding that the change no longer adds is gone
}

// GitHub is where an audit's changes become PRs.
type GitHub struct {
	Repo   *ghpr.Repo
	Limits ghpr.Limits
	Folder bool // the source is a local folder, and not a commit on GitHub
	// Base is the branch that PRs go to. If empty it is the audited branch or,
	// for a folder, the repository's base_branch or default branch.
	Base string
	// Disclose lets security fixes be opened on a public repository; Released does so by finding ID.
	Disclose bool
	Released map[string]bool
	Hooks    ghpr.Hooks // whose Gate is asked after the kill switch
	// Lock, if set, is held while PRs are read, planned and written.
	Lock func(context.Context) (unlock func(), err error)
	// Observe, if set, sees and may amend each reading of GitHub's state.
	Observe func(context.Context, *ghpr.State) error
}

// stamp hashes the settings that shape the result. Caps and credentials do not.
func (g *Graph) stamp(commit string) Stamp {
	job, s := g.Job, g.Settings
	job.NoModel = "" // the day's budget may run out between two runs
	shaping, _ := json.Marshal([]any{job, s.Defaults, s.Offline, s.Model, s.Scanners, g.GitHub != nil})
	return Stamp{Commit: commit, Build: g.Build, Settings: audit.Hash(shaping)}
}
