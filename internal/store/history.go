package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"sentinel/audit"
	"sentinel/internal/track"
)

// past is a finding as the history has it.
type past struct {
	ID          int64
	Key         string
	State       FindingState
	DismissedBy string
	Dismissal   string
	Refused     int  // the PR that a person closed, for this finding where it is or was
	InPR        bool // its latest PR is open, or a person closed it and may reopen it
	Judged      Standing
	Awaits      int
	Finding     audit.Finding
}

// recall reads the repository's findings by key.
func recall(ctx context.Context, tx pgx.Tx, repository int64) (map[string]past, error) {
	rows, err := all[past](ctx, tx, `SELECT f.id, f.key, f.state, f.dismissed_by, f.dismissal, f.judged, f.awaits, d.finding,
		EXISTS (SELECT FROM pull_requests p WHERE p.repository_id = $1 AND p.number = f.pull_request AND p.state IN ('open', 'refused')) AS in_pr,
		(SELECT coalesce(max(number), 0) FROM pull_requests p
			WHERE p.repository_id = $1 AND p.state = 'refused' AND p.findings && (f.former_keys || f.key)) AS refused
		FROM findings f JOIN finding_details d ON d.finding_id = f.id WHERE f.repository_id = $1`, repository)
	byKey := make(map[string]past, len(rows))
	for _, p := range rows {
		byKey[p.Key] = p
	}
	return byKey, err
}

// findMoves gives, by ID, the earlier finding that each new one surely is, after a rename or a move.
func findMoves(known map[string]past, findings []audit.Finding, gone func(audit.Finding) bool) map[string]past {
	present := map[string]bool{}
	var arrived, departed []audit.Finding
	for _, f := range findings {
		present[f.ID] = true
		if _, ok := known[f.ID]; !ok {
			arrived = append(arrived, f)
		}
	}
	for _, p := range known {
		if len(arrived) > 0 && !present[p.Key] && p.State != FindingFixed && gone(p.Finding) {
			p.Finding.ID = p.Key
			departed = append(departed, p.Finding)
		}
	}
	moves := map[string]past{}
	for id, move := range track.Moves(departed, arrived) {
		if move.Sure {
			moves[id] = known[move.From.ID]
		}
	}
	return moves
}

// Decided gives, by ID, the reason for each finding that a person dismissed or
// refused, where it is now or before it was moved.
func (l *Lease) Decided(ctx context.Context, findings []audit.Finding) (reasons map[string]string, err error) {
	var known map[string]past
	err = l.write(ctx, func(tx pgx.Tx) error {
		known, err = recall(ctx, tx, l.Audit.RepositoryID)
		return err
	})
	moves := findMoves(known, findings, func(audit.Finding) bool { return true })
	reasons = map[string]string{}
	for _, f := range findings {
		p, ok := known[f.ID]
		if !ok {
			p = moves[f.ID]
		}
		if p.DismissedBy != "" {
			reasons[f.ID] = fmt.Sprintf("no PR: %s dismissed it (%s)", p.DismissedBy, p.Dismissal)
		} else if p.Refused != 0 {
			reasons[f.ID] = fmt.Sprintf("no PR: a person closed #%d, which fixed this", p.Refused)
		} else if l.rationed && p.Finding.Dispute != "" {
			reasons[f.ID] = "no PR: the model disputed it when it last weighed it"
		}
	}
	return reasons, err
}
