package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"sentinel/audit"
)

// Sighting is what an audit saw on the branch that the history follows.
type Sighting struct {
	Branch, Commit string
	Findings       []audit.Finding
	MinConfidence  audit.Confidence
	// Gone says whether the absence of an earlier finding proves that it was fixed.
	Gone func(audit.Finding) bool
	// Silenced, if set, says whether one that is gone was only hidden by an ignore comment.
	Silenced func(audit.Finding) bool

	// Final is set once the findings have their fixes and outcomes, and with it the rest.
	Final      bool
	Changes    []audit.Change
	Judgements map[string]Judgement // by ID
	Merged     []int                // PRs that the commit is known to contain
}

// Judgement is the part of a finding's standing that only an audit can know.
type Judgement struct {
	// Standing is Dismissed if any decision kept the audit from trying a fix. Then the earlier judgement stands.
	Standing Standing
	PR       int  // for Overlaps and OtherPR
	Written  bool // the audit put its own fix into a PR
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
		r := recording{lease: l, seen: seen, changes: map[string]*audit.Change{}}
		for _, c := range seen.Changes {
			c.Edits = []audit.Edit{}
			r.changes[c.ID] = &c
		}
		r.compare(known)
		if err := tx.SendBatch(ctx, &r.batch).Close(); err != nil {
			return err
		}
		return errors.Join(followDismissals(ctx, tx, repository, r.arrived), linkPullRequests(ctx, tx, repository), r.outlive(ctx, tx), renew(ctx, tx, repository), l.tally(ctx, tx))
	})
}

// recording gathers the statements that record one sighting.
type recording struct {
	lease   *Lease
	seen    Sighting
	changes map[string]*audit.Change // by ID, without their edits
	arrived []audit.Finding          // new, or returned
	batch   pgx.Batch
}

func (r *recording) queue(sql string, args ...any) { r.batch.Queue(sql, storable(args)...) }

func (r *recording) compare(known map[string]past) {
	moves := findMoves(known, r.seen.Findings, r.seen.Gone)
	for _, f := range r.seen.Findings {
		was, ok := known[f.ID]
		kind, note := Occurrence(""), ""
		switch from, moved := moves[f.ID]; {
		case moved:
			was, kind, note = from, WasMoved, fmt.Sprintf("from %s:%d", from.Finding.File, from.Finding.Line)
			r.queue(`UPDATE findings SET key = $2, former_keys = former_keys || key WHERE id = $1`, from.ID, f.ID)
		case !ok:
			kind = WasNew
		case was.State == FindingFixed:
			kind = WasReturned
		}
		if delete(known, was.Key); r.lease.rationed {
			f.Dispute = was.Finding.Dispute
		}
		if kind != "" || r.seen.Final {
			r.save(f, was)
		}
		if r.happened(f.ID, kind, note); kind == WasNew || kind == WasReturned {
			r.arrived = append(r.arrived, f)
		}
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
	judged, note := Pending, ""
	if r.seen.Silenced != nil && r.seen.Silenced(p.Finding) {
		judged, note = Silenced, SilencedNote
	}
	r.queue(`UPDATE findings SET state = 'fixed', judged = $2, released_by = '', changed_at = now() WHERE id = $1`, p.ID, judged)
	r.happened(p.Key, WasFixed, note)
}

// inherit leaves a finding what earlier audits learned and this one did not look into: the fix that
// is in its PR or was not tried again, with its witness, and the judgement from before a decision.
func (r *recording) inherit(f *audit.Finding, was past) (j Judgement, keepsFix bool) {
	j = r.seen.Judgements[f.ID]
	j.Standing = cmp.Or(j.Standing, Pending)
	passedOver := j.Standing == Dismissed || !r.seen.Final
	untried := passedOver || f.Fix == nil && slices.Contains([]Standing{Overlaps, OtherPR, Capped}, j.Standing)
	lasting := was.ID != 0 && was.State != FindingFixed
	if keepsFix = !j.Written && (was.InPR || lasting && untried); keepsFix {
		f.Fix, f.Witness = was.Finding.Fix, cmp.Or(f.Witness, was.Finding.Witness)
		if f.Witness == was.Finding.Witness && f.Witness != nil && f.Confidence.Rank() == audit.HighConfidence.Rank() {
			f.Confidence, f.Doubt = was.Finding.Confidence, was.Finding.Doubt
		}
	}
	switch {
	case passedOver && lasting:
		j, f.Outcome, f.Dispute = Judgement{Standing: was.Judged, PR: was.Awaits}, was.Finding.Outcome, cmp.Or(f.Dispute, was.Finding.Dispute)
	case passedOver:
		j.Standing = Pending
	}
	if f.Dispute != "" {
		j.Standing = Disputed
	}
	return j, keepsFix
}

func (r *recording) save(f audit.Finding, was past) {
	judged, keepsFix := r.inherit(&f, was)
	advisory, fix := cmp.Or(f.Facts.Advisory, &audit.Advisory{}), cmp.Or(f.Fix, &audit.Fix{})
	aliases := strings.TrimSpace(strings.Join(slices.Concat(advisory.Aliases, []string{advisory.Package, advisory.Version}), " "))
	r.queue(`WITH saved AS (
			INSERT INTO findings AS f (repository_id, key, rank, analyst, rule, advisory, title, file, line, symbol, fix,
				aliases, confidence, counted, doubt, judged, awaits)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17) ON CONFLICT (repository_id, key) DO UPDATE
			SET rank = $3, rule = $5, title = $7, file = $8, line = $9, symbol = $10, fix = $11,
				aliases = $12, confidence = $13, counted = $14, doubt = $15, judged = $16, awaits = $17,
				state = CASE WHEN f.dismissed_by = '' THEN 'open' ELSE 'dismissed' END, returned = f.returned OR f.state = 'fixed',
				changed_at = CASE WHEN f.state = 'fixed' THEN now() ELSE f.changed_at END
			RETURNING id)
		INSERT INTO finding_details AS d (finding_id, finding, text_hash, change, audit_id) SELECT id, $18, $19, $20, $21 FROM saved
		ON CONFLICT (finding_id) DO UPDATE SET finding = $18, text_hash = $19,
			change = CASE WHEN $22 THEN d.change ELSE $20 END, audit_id = CASE WHEN $22 THEN d.audit_id ELSE $21 END`,
		r.lease.Audit.RepositoryID, f.ID, max(f.Severity.Rank(), 0), f.Analyst, f.Rule, advisory.ID, f.Title, f.File, f.Line, f.Symbol, fix.Result,
		aliases, max(f.Confidence.Rank(), 0), f.Confidence.AtLeast(r.seen.MinConfidence), f.Doubt, judged.Standing, judged.PR,
		f, findingText(f).Hash, r.changes[fix.Change], r.lease.Audit.ID, keepsFix)
}

func (r *recording) happened(key string, kind Occurrence, note string) {
	if kind != "" {
		r.queue(`INSERT INTO finding_history (finding_id, audit_id, kind, note) SELECT id, $3, $4, $5 FROM findings
			WHERE repository_id = $1 AND key = $2`, r.lease.Audit.RepositoryID, key, r.lease.Audit.ID, kind, note)
	}
}

// outlive marks as returned each finding that the audit saw although its PR had been
// merged: the fix may have been reverted before any audit saw the finding gone.
func (r *recording) outlive(ctx context.Context, tx pgx.Tx) error {
	keys := make([]string, len(r.seen.Findings))
	for i, f := range r.seen.Findings {
		keys[i] = f.ID
	}
	return exec(ctx, tx, `WITH merged AS (
			SELECT f.id, max(p.number) AS number, max(p.opened_at) AS opened_at
			FROM findings f JOIN pull_requests p ON p.repository_id = $1 AND p.findings && (f.former_keys || f.key)
			WHERE f.repository_id = $1 AND f.pull_request > f.outlived AND f.key = ANY($3) AND p.state = 'merged' AND p.number > f.outlived
				AND (p.number = ANY($4::int[]) OR p.closed_at < (SELECT history_at FROM repositories WHERE id = $1)) GROUP BY f.id),
		marked AS (UPDATE findings f SET outlived = merged.number, returned = true FROM merged WHERE f.id = merged.id)
		INSERT INTO finding_history (finding_id, audit_id, kind, note) SELECT id, $2, 'returned', format('after #%s was merged', number) FROM merged
		WHERE NOT EXISTS (SELECT FROM finding_history WHERE finding_id = merged.id AND kind = 'returned' AND at > merged.opened_at)`,
		r.lease.Audit.RepositoryID, r.lease.Audit.ID, keys, r.seen.Merged)
}

// tally counts what the audit changed.
func (l *Lease) tally(ctx context.Context, tx pgx.Tx) error {
	return exec(ctx, tx, `UPDATE audits SET (new, fixed, returned) = (SELECT count(*) FILTER (WHERE kind = 'new'),
		count(*) FILTER (WHERE kind = 'fixed'), count(*) FILTER (WHERE kind = 'returned')
		FROM finding_history h JOIN findings f ON f.id = h.finding_id WHERE h.audit_id = $1 AND f.counted) WHERE id = $1`, l.Audit.ID)
}
