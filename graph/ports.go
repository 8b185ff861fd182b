package graph

import (
	"context"

	"sentinel/audit"
	"sentinel/internal/repo"
	"sentinel/internal/track"
)

// Source gives snapshots of one repository. repo.Folder and repo.Remote are sources.
type Source interface {
	// Open takes a snapshot of want's commit or, if it has none, of the head of want's branch.
	Open(ctx context.Context, want repo.Pin) (*repo.Snapshot, repo.Pin, error)
	// At takes a snapshot of an earlier revision.
	At(ctx context.Context, revision string) (*repo.Snapshot, error)
	// MergeBase names the last commit that a revision and the pinned head share. It gives the revision back if that is the one.
	MergeBase(ctx context.Context, revision string, head repo.Pin) (string, error)
}

// Checkpoints keeps the checkpoints of one audit, the latest for each node.
type Checkpoints interface {
	Load(ctx context.Context) ([]Checkpoint, error)
	Save(ctx context.Context, c Checkpoint) error
}

// History is the memory of one repository's findings.
type History interface {
	// Decided gives, by finding ID, the reason for each finding that a person
	// has dismissed or refused before, so that no model is paid for it.
	// It is asked with one analyst's findings, and later with them all.
	Decided(ctx context.Context, pin repo.Pin, findings []audit.Finding) (map[string]string, error)
	// Record notes what an audit found, and may be called again after a resume. Of
	// an earlier finding, standing says what this audit can tell.
	Record(ctx context.Context, pin repo.Pin, findings []audit.Finding, standing func(audit.Finding) track.Standing) error
}
