package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"sentinel/audit"
	"sentinel/internal/track"
)

// Order is what a command in a pull request comes to. The zero order turns it down.
type Order struct {
	By, Reason string
	Vouch      bool            // for the head
	Dismiss    []audit.Finding // of the review
	// DismissMerged has the IDs of findings to dismiss on the default branch, if they are open there.
	DismissMerged []string
}

// Obeyed lists the comments whose commands have been acted on, or turned down.
func (s *Store) Obeyed(ctx context.Context, review int64) ([]string, error) {
	return column[string](ctx, s.pool, `SELECT comment FROM review_commands WHERE review_id = $1`, review)
}

// Obey carries out a comment's order, once. One that bears on the verdict has the review run again; it gives the runs that this cancels.
func (s *Store) Obey(ctx context.Context, review Review, comment string, o Order) (cancelled []string, err error) {
	err = s.tx(ctx, func(tx pgx.Tx) error {
		fresh, err := changed(ctx, tx, `INSERT INTO review_commands VALUES ($1, $2) ON CONFLICT DO NOTHING`, review.ID, comment)
		if !fresh || o.By == "" {
			return err
		}
		if o.Vouch {
			err = exec(ctx, tx, `UPDATE reviews SET vouched_by = $3 WHERE id = $1 AND head = $2`, review.ID, review.Head, o.By)
		}
		for _, f := range o.Dismiss {
			err = errors.Join(err, exec(ctx, tx, `INSERT INTO review_dismissals (review_id, finding, actor, reason) VALUES ($1, $2, $3, $4)`, review.ID, f, o.By, o.Reason))
		}
		if err == nil && (o.Vouch || len(o.Dismiss) > 0) {
			cancelled, err = queueReview(ctx, tx, review.ID, o.By)
		}
		if err != nil {
			return err
		}
		err = errors.Join(lockRepository(ctx, tx, review.RepositoryID), dismissKeys(ctx, tx, review.RepositoryID, o.DismissMerged, o.By, o.Reason), renew(ctx, tx, review.RepositoryID))
		if words := o.words(review); err == nil && words != "" {
			err = note(ctx, tx, review.RepositoryID, o.By, words)
		}
		return err
	})
	return cancelled, err
}

// words are the order's line in the list of actions, or empty if it decides nothing.
func (o Order) words(review Review) string {
	var names []string
	for _, f := range o.Dismiss {
		names = append(names, findingName(f.Title, f.File, f.Line))
	}
	switch {
	case len(names) > 0:
		return fmt.Sprintf("%s %s in #%d: %s", WasDismissed, someOf(names), review.Number, o.Reason)
	case len(o.DismissMerged) > 0:
		return fmt.Sprintf("%s what #%d fixes (%s): %s", WasDismissed, review.Number, review.Title, o.Reason)
	case o.Vouch && review.Stranger:
		return fmt.Sprintf("trusted commit %.7s of #%d, by %s", review.Head, review.Number, review.Author)
	}
	return ""
}

func dismissKeys(ctx context.Context, tx pgx.Tx, repository int64, keys []string, by, reason string) error {
	return exec(ctx, tx, `WITH decided AS (UPDATE findings SET `+dismiss+` WHERE repository_id = $1 AND (former_keys || key) && $4 AND state = 'open' RETURNING id)
		INSERT INTO finding_history (finding_id, kind, actor, note) SELECT id, $5, $2, $3 FROM decided`, repository, by, reason, keys, WasDismissed)
}

type dismissal struct {
	ID int64
	audit.Dismissal
}

const dismissalRows = `SELECT d.id, d.finding, d.actor AS by, d.reason FROM review_dismissals d JOIN reviews v ON v.id = d.review_id `

// dismissalsOf gives, by ID, the dismissal that covers each finding: the latest of that very finding, with nothing added since.
func dismissalsOf(latestFirst []dismissal, findings []audit.Finding) map[string]dismissal {
	byID := map[string]dismissal{}
	var decided []audit.Finding
	for _, d := range latestFirst {
		if _, later := byID[d.Finding.ID]; !later {
			byID[d.Finding.ID], decided = d, append(decided, d.Finding)
		}
	}
	covering := map[string]dismissal{}
	for id, was := range track.Decided(decided, findings) {
		covering[id] = byID[was.ID]
	}
	return covering
}

// Dismissals gives, by ID, the decision on each of a review's findings that was dismissed in its pull request.
func (s *Store) Dismissals(ctx context.Context, review int64, findings []audit.Finding) (map[string]audit.Dismissal, error) {
	made, err := all[dismissal](ctx, s.pool, dismissalRows+`WHERE v.id = $1 ORDER BY d.id DESC`, review)
	byID := map[string]audit.Dismissal{}
	for id, d := range dismissalsOf(made, findings) {
		byID[id] = d.Dismissal
	}
	return byID, err
}

// followDismissals dismisses the findings that have just reached the history, and were dismissed in a pull request.
func followDismissals(ctx context.Context, tx pgx.Tx, repository int64, arrived []audit.Finding) error {
	if len(arrived) == 0 {
		return nil
	}
	made, err := all[dismissal](ctx, tx, dismissalRows+`WHERE v.repository_id = $1 AND v.state <> 'closed' AND NOT d.followed ORDER BY d.id DESC`, repository)
	for id, d := range dismissalsOf(made, arrived) {
		err = errors.Join(err, dismissKeys(ctx, tx, repository, []string{id}, d.By, d.Reason),
			exec(ctx, tx, `UPDATE review_dismissals SET followed = true WHERE id = $1`, d.ID))
	}
	return err
}

// OnDefault gives the IDs of the findings that the history has too, unfixed, there or in a copy.
func (s *Store) OnDefault(ctx context.Context, repository int64, findings []audit.Finding) (map[string]bool, error) {
	var rules []string
	for _, f := range findings {
		rules = append(rules, f.Rule)
	}
	known, err := column[audit.Finding](ctx, s.pool, `SELECT d.finding FROM findings f JOIN finding_details d ON d.finding_id = f.id
		WHERE f.repository_id = $1 AND f.state <> 'fixed' AND f.rule = ANY($2)`, repository, slices.Compact(rules))
	return track.Copies(known, findings), err
}
