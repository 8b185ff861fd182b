package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// decision is something that a person does to findings.
type decision struct {
	kind   Occurrence
	reason string
	set    string             // the update, in which $2 is the person and $3 the reason
	suits  func(Finding) bool // whether a finding is in a state for it
}

const dismiss = `state = 'dismissed', dismissed_by = $2, dismissal = $3, changed_at = now()`

// Dismiss sets open findings aside, so that later audits neither pay for them nor fix them.
func (s *Store) Dismiss(ctx context.Context, by Viewer, ids []int64, reason string) error {
	_, err := s.decide(ctx, by, ids, decision{WasDismissed, reason, dismiss,
		func(f Finding) bool { return f.State == FindingOpen }})
	return err
}

// Reopen takes dismissals back.
func (s *Store) Reopen(ctx context.Context, by Viewer, ids []int64) error {
	_, err := s.decide(ctx, by, ids, decision{WasReopened, "", `state = 'open', dismissed_by = '', dismissal = '', changed_at = now()`,
		func(f Finding) bool { return f.State == FindingDismissed }})
	return err
}

// Release lets the next audit open PRs for held fixes. It gives their repositories.
func (s *Store) Release(ctx context.Context, by Viewer, ids []int64) ([]int64, error) {
	return s.decide(ctx, by, ids, decision{WasReleased, "", `released_by = $2`, func(f Finding) bool { return f.Held }})
}

// decide changes all the findings or none: the error is ErrNotFound if one lies
// outside the viewer's scope, and ErrConflict if the decision does not suit one.
func (s *Store) decide(ctx context.Context, by Viewer, ids []int64, d decision) (repositories []int64, err error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	err = s.tx(ctx, func(tx pgx.Tx) error {
		repositories, err = column[int64](ctx, tx, `SELECT id FROM repositories WHERE`+visible("id")+
			`AND id IN (SELECT repository_id FROM findings WHERE id = ANY($2)) ORDER BY id FOR NO KEY UPDATE`, by.ids(), ids)
		if err != nil {
			return err
		}
		findings, err := numbered(ctx, tx, by.Scope, ids)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(findings, func(f Finding) bool { return !d.suits(f) }); i >= 0 {
			return fmt.Errorf("%w: %s %s, so nothing was %s", ErrConflict, findings[i].name(), findings[i].instead(d.kind), d.kind)
		}
		err = exec(ctx, tx, `WITH decided AS (UPDATE findings SET `+d.set+` WHERE id = ANY($1) RETURNING id)
			INSERT INTO finding_history (finding_id, kind, actor, note) SELECT id, $4, $2, $3 FROM decided`, ids, by.Login, d.reason, d.kind)
		for _, repository := range repositories {
			own := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.RepositoryID != repository })
			err = errors.Join(err, renew(ctx, tx, repository), note(ctx, tx, repository, by.Login, d.words(own)))
		}
		return err
	})
	return repositories, err
}

func (f Finding) name() string { return findingName(f.Title, f.File, f.Line) }

func findingName(title, file string, line int) string {
	return fmt.Sprintf("%s (%s:%d)", title, file, line)
}

// instead says what is the case with a finding that a decision does not suit.
func (f Finding) instead(kind Occurrence) string {
	switch {
	case f.State == FindingFixed:
		return "is gone from the code"
	case f.State == FindingDismissed:
		return fmt.Sprintf("was dismissed by %s (%s)", f.DismissedBy, f.Dismissal)
	case kind == WasReopened:
		return "is open already"
	case f.ReleasedBy != "":
		return "was already released by " + f.ReleasedBy
	}
	return "has no fix that is held"
}

// words are the decision's line in the list of actions.
func (d decision) words(findings []Finding) string {
	var names []string
	for _, f := range findings {
		names = append(names, f.name())
	}
	text := string(d.kind) + " " + someOf(names)
	if d.reason != "" {
		text += ": " + d.reason
	}
	return text
}

// someOf lists the first few names, and counts the rest.
func someOf(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Released gives the IDs of the findings whose fixes a maintainer has released.
func (l *Lease) Released(ctx context.Context) (map[string]bool, error) {
	released := map[string]bool{}
	return released, l.write(ctx, func(tx pgx.Tx) error {
		keys, err := column[string](ctx, tx, `SELECT key FROM findings WHERE repository_id = $1 AND released_by <> ''`, l.Audit.RepositoryID)
		for _, key := range keys {
			released[key] = true
		}
		return err
	})
}
