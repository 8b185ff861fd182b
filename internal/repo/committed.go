package repo

import (
	"context"
	"fmt"
	"time"
)

// Committed gives the date of the snapshot's commit, or of the one that a folder has checked out. It is zero if git knows none.
func (s *Snapshot) Committed(ctx context.Context) time.Time {
	if s.revision == "" {
		return time.Time{}
	}
	var seconds int64
	line, _ := s.history.run(ctx, "rev-list", "--timestamp", "--max-count=1", s.revision, "--")
	if _, err := fmt.Sscan(line, &seconds); err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}
