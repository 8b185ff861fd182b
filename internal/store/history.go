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

// past is a finding as the history has it.
type past struct {
	ID          int64
	Key         string
	State       FindingState
	DismissedBy string
	Dismissal   string
	Refused     int // the PR that a person closed, for this finding where it is or was
	Finding     audit.Finding
}

// recall reads the repository's findings by key.
func recall(ctx context.Context, tx pgx.Tx, repository int64) (map[string]past, error) {
	rows, err := all[past](ctx, tx, `SELECT f.id, f.key, f.state, f.dismissed_by, f.dismissal, d.finding,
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

// Sighting is what an audit saw on the branch that the history follows.
type Sighting struct {
	Branch, Commit string
	Findings       []audit.Finding
	Changes        []audit.Change
	Held           []string // IDs
	// Gone says whether the absence of an earlier finding proves that it was fixed.
	Gone func(audit.Finding) bool
	// Silenced, if set, says whether one that is gone was only hidden by an ignore comment.
	Silenced func(audit.Finding) bool
	// Final is set once the findings have their fixes and outcomes.
	Final bool
}

// Record brings the history in line with what the audit saw, unless an audit of a
// later commit already has. Doing so again changes nothing.
func (l *Lease) Record(ctx context.Context, seen Sighting) error {
	repository := l.Audit.RepositoryID
	return l.write(ctx, func(tx pgx.Tx) error {
		latest, err := changed(ctx, tx, `UPDATE repositories r SET branch = $3, head = $4, history_at = coalesce(a.pinned_at, now()) FROM audits a
			WHERE r.id = $1 AND a.id = $2 AND ((r.history_at > a.pinned_at) IS NOT TRUE OR r.head = $4)`, repository, l.Audit.ID, seen.Branch, seen.Commit)
		if !latest {
			return err
		}
		known, err := recall(ctx, tx, repository)
		if err != nil {
			return err
		}
		r := recording{lease: l, seen: seen}
		r.compare(known)
		if err := tx.SendBatch(ctx, &r.batch).Close(); err != nil {
			return err
		}
		return errors.Join(linkPullRequests(ctx, tx, repository), recount(ctx, tx, repository), l.tally(ctx, tx))
	})
}

// recording gathers the statements that record one sighting.
type recording struct {
	lease *Lease
	seen  Sighting
	batch pgx.Batch
}

func (r *recording) queue(sql string, args ...any) { r.batch.Queue(sql, storable(args)...) }

func (r *recording) compare(known map[string]past) {
	moves := findMoves(known, r.seen.Findings, r.seen.Gone)
	changes := map[string]*audit.Change{}
	for _, c := range r.seen.Changes {
		c.Edits = []audit.Edit{}
		changes[c.ID] = &c
	}
	for _, f := range r.seen.Findings {
		was, ok := known[f.ID]
		kind, note := "", ""
		switch from, moved := moves[f.ID]; {
		case moved:
			was, kind, note = from, "moved", fmt.Sprintf("from %s:%d", from.Finding.File, from.Finding.Line)
			r.queue(`UPDATE findings SET key = $2, former_keys = former_keys || key WHERE id = $1`, from.ID, f.ID)
		case !ok:
			kind = "new"
		case was.State == FindingFixed:
			kind = "returned"
		}
		if delete(known, was.Key); r.lease.rationed {
			f.Dispute = was.Finding.Dispute
		}
		if kind != "" || r.seen.Final {
			r.save(f, changes)
		}
		r.happened(f.ID, kind, note)
	}
	for _, p := range known {
		if p.State != FindingFixed && r.seen.Gone(p.Finding) {
			r.close(p)
		}
	}
}

// SilencedNote is the note of a finding that counts as fixed because an ignore comment hides it.
const SilencedNote = "silenced by an ignore comment"

func (r *recording) close(p past) {
	note := ""
	if r.seen.Silenced != nil && r.seen.Silenced(p.Finding) {
		note = SilencedNote
	}
	r.queue(`UPDATE findings SET state = 'fixed', held = false, released_by = '', changed_at = now() WHERE id = $1`, p.ID)
	r.happened(p.Key, "fixed", note)
}

func (r *recording) save(f audit.Finding, changes map[string]*audit.Change) {
	var advisory string
	if f.Facts.Advisory != nil {
		advisory = f.Facts.Advisory.ID
	}
	var fix audit.Fix
	if f.Fix != nil {
		fix = *f.Fix
	}
	r.queue(`WITH saved AS (
			INSERT INTO findings AS f (repository_id, key, rank, analyst, rule, advisory, title, file, line, symbol, fix, held)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT (repository_id, key) DO UPDATE
			SET rank = $3, rule = $5, title = $7, file = $8, line = $9, symbol = $10, fix = $11,
				held = $12 AND f.released_by = '' AND f.dismissed_by = '',
				state = CASE WHEN f.dismissed_by = '' THEN 'open' ELSE 'dismissed' END,
				changed_at = CASE WHEN f.state = 'fixed' THEN now() ELSE f.changed_at END
			RETURNING id)
		INSERT INTO finding_details (finding_id, finding, change, text_hash) SELECT id, $13, $14, $15 FROM saved
		ON CONFLICT (finding_id) DO UPDATE SET finding = $13, change = $14, text_hash = $15`,
		r.lease.Audit.RepositoryID, f.ID, max(f.Severity.Rank(), 0), f.Analyst, f.Rule, advisory, f.Title, f.File, f.Line, f.Symbol,
		fix.Result, slices.Contains(r.seen.Held, f.ID), f, changes[fix.Change], findingText(f).Hash)
}

func (r *recording) happened(key, kind, note string) {
	if kind != "" {
		r.queue(`INSERT INTO finding_history (finding_id, audit_id, kind, note) SELECT id, $3, $4, $5 FROM findings
			WHERE repository_id = $1 AND key = $2`, r.lease.Audit.RepositoryID, key, r.lease.Audit.ID, kind, note)
	}
}

// tally counts what the audit changed, and has the operator told of new high findings.
func (l *Lease) tally(ctx context.Context, tx pgx.Tx) error {
	return errors.Join(
		exec(ctx, tx, `UPDATE audits SET (new, fixed, returned) = (SELECT count(*) FILTER (WHERE kind = 'new'),
			count(*) FILTER (WHERE kind = 'fixed'), count(*) FILTER (WHERE kind = 'returned')
			FROM finding_history WHERE audit_id = $1) WHERE id = $1`, l.Audit.ID),
		exec(ctx, tx, `INSERT INTO notices (key, repository_id, text)
			SELECT 'findings/' || $1, $2, format(E'New high or critical findings in %s: %s\n%s', $3::text, count(*),
				array_to_string((array_agg(format('%s (%s:%s)', f.title, f.file, f.line) ORDER BY f.rank DESC, f.id))[:5], E'\n'))
			FROM finding_history h JOIN findings f ON f.id = h.finding_id
			WHERE h.audit_id = $1 AND h.kind IN ('new', 'returned') AND f.state = 'open' AND f.rank >= $4
			HAVING count(*) > 0 ON CONFLICT DO NOTHING`, l.Audit.ID, l.Audit.RepositoryID, l.Audit.Repository, audit.High.Rank()))
}
