package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"sentinel/audit"
)

// OfferState is where a reviewed pull request stands on GitHub.
type OfferState string

// The states of a reviewed pull request.
const (
	OfferOpen   OfferState = "open"
	OfferClosed OfferState = "closed"
	OfferMerged OfferState = "merged"
)

// Offer is a pull request, as GitHub has it.
type Offer struct {
	Number   int        `json:"number"`
	Title    string     `json:"title"`
	URL      string     `json:"url"`
	Author   string     `json:"author"`
	Stranger bool       `json:"stranger"` // from a fork, or by someone who may not push
	Own      bool       `json:"own"`      // one of Sentinel's
	State    OfferState `json:"state"`
	Base     string     `json:"base"`
	Head     string     `json:"head"`
	HeadAt   time.Time  `json:"-"` // when GitHub had first shown us that head, by its clock
}

// Review is a pull request, and how its review stands.
type Review struct {
	ID           int64  `json:"id"`
	RepositoryID int64  `json:"repository_id"`
	Repository   string `json:"repo"`
	Offer
	VouchedBy   string    `json:"vouched_by"` // who has asked for a stranger's head to be trusted
	AuditID     string    `json:"audit_id"`   // of its latest run
	AuditState  State     `json:"audit_state"`
	AuditReason string    `json:"audit_reason"`
	OverLimit   bool      `json:"-"`        // that run waits, since strangers have had their reviews for the hour
	Paused      bool      `json:"-"`        // its repository is
	RuledOn     string    `json:"ruled_on"` // the commit that Passes and Headline are about
	Passes      bool      `json:"passes"`
	Headline    string    `json:"headline"`
	ChangedAt   time.Time `json:"changed_at"`
}

// Trusted reports whether the head comes from, or was vouched for by, someone who may push.
func (r Review) Trusted() bool { return !r.Stranger || r.VouchedBy != "" }

var reviewRows = `SELECT v.id, v.repository_id, r.name AS repository, v.number, v.title, v.url, v.author, v.stranger, v.own, v.state,
	v.base, v.head, v.head_at, v.vouched_by, coalesce(a.id, '') AS audit_id, coalesce(a.state, '') AS audit_state,
	coalesce(a.reason, '') AS audit_reason, v.ruled_on, v.passes, v.headline, v.changed_at, r.paused,
	CASE WHEN a.state = 'queued' THEN NOT ` + withinAllowance + ` ELSE false END AS over_limit
	FROM reviews v JOIN repositories r ON r.id = v.repository_id LEFT JOIN audits a ON a.id = v.audit_id `

// Review reads one review.
func (s *Store) Review(ctx context.Context, scope Scope, id int64) (Review, error) {
	return one[Review](ctx, s.pool, reviewRows+`WHERE`+visible("r.id")+`AND v.id = $2`, scope.ids(), id)
}

// Ruling reads a review's latest verdict, which is nil before the first.
func (s *Store) Ruling(ctx context.Context, scope Scope, id int64) (*audit.Ruling, error) {
	return value[*audit.Ruling](ctx, s.pool, `SELECT ruling FROM reviews WHERE`+visible("repository_id")+`AND id = $2`, scope.ids(), id)
}

// ReviewsOf lists a repository's open reviews that have this number or this head.
func (s *Store) ReviewsOf(ctx context.Context, repository int64, number int, head string) ([]Review, error) {
	return all[Review](ctx, s.pool, reviewRows+`WHERE r.id = $1 AND v.state = 'open' AND (v.number = $2 OR v.head = $3)`, repository, number, head)
}

// ReviewFilter selects reviews. A zero field selects all.
type ReviewFilter struct {
	RepositoryID int64
	State        OfferState
	Unaccepted   bool // only those whose verdict waits for a maintainer to accept a stranger's ignore comments
}

// unaccepted is that condition. Postgres reads no field of a document that has \u0000 anywhere.
const unaccepted = `CASE WHEN v.stranger AND v.vouched_by = '' AND v.ruled_on = v.head AND NOT v.passes
	THEN (replace(v.ruling::text, '\u0000', '\ufffd')::json ->> 'unaccepted')::boolean END`

// Reviews lists reviews, the most recently changed first.
func (s *Store) Reviews(ctx context.Context, scope Scope, f ReviewFilter, page Page) (list List[Review], err error) {
	where := `WHERE` + visible("v.repository_id") + `AND ($2::bigint = 0 OR v.repository_id = $2) AND ($3 = '' OR v.state = $3)`
	if f.Unaccepted {
		where += ` AND ` + unaccepted
	}
	if list.Total, err = value[int](ctx, s.pool, `SELECT count(*) FROM reviews v `+where, scope.ids(), f.RepositoryID, f.State); err != nil {
		return list, err
	}
	list.Items, err = all[Review](ctx, s.pool, reviewRows+where+` ORDER BY v.changed_at DESC, v.id LIMIT $4 OFFSET $5`,
		scope.ids(), f.RepositoryID, f.State, page.limit(), page.offset())
	return list, err
}

// SaveOffer records a pull request. A new head or base gets a review, and that or a
// close cancels the one under way, whose IDs it gives.
func (s *Store) SaveOffer(ctx context.Context, repository int64, o Offer) (review Review, cancelled []string, err error) {
	err = s.tx(ctx, func(tx pgx.Tx) error {
		this := reviewRows + `WHERE r.id = $1 AND v.number = $2`
		was, err := one[Review](ctx, tx, this, repository, o.Number)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		moved := was.Head != o.Head || was.Base != o.Base
		id, err := value[int64](ctx, tx, `INSERT INTO reviews AS v (repository_id, number, title, url, author, stranger, own, state, base, head, head_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT (repository_id, number) DO UPDATE
			SET title = $3, url = $4, stranger = $6, state = $8, base = $9, head = $10, head_at = CASE WHEN $12 THEN $11 ELSE v.head_at END,
				vouched_by = CASE WHEN $12 THEN '' ELSE v.vouched_by END, ruled_on = CASE WHEN $12 THEN '' ELSE v.ruled_on END,
				changed_at = CASE WHEN $12 OR v.state <> $8 THEN now() ELSE v.changed_at END RETURNING id`,
			repository, o.Number, o.Title, o.URL, o.Author, o.Stranger, o.Own, o.State, o.Base, o.Head, o.HeadAt, moved)
		switch {
		case err != nil:
		case o.State != OfferOpen:
			cancelled, err = cancelRuns(ctx, tx, id, "the close of its pull request")
		case moved || was.State != OfferOpen:
			cancelled, err = queueReview(ctx, tx, id, "")
		}
		if err == nil {
			review, err = one[Review](ctx, tx, this, repository, o.Number)
		}
		return err
	})
	return review, cancelled, err
}

// RepeatReview queues a fresh review of an open pull request for a person who may push.
func (s *Store) RepeatReview(ctx context.Context, id int64, by string) (cancelled []string, err error) {
	err = s.tx(ctx, func(tx pgx.Tx) error {
		cancelled, err = queueReview(ctx, tx, id, by)
		return err
	})
	return cancelled, err
}

// queueReview does nothing for a pull request that is not open.
func queueReview(ctx context.Context, tx pgx.Tx, id int64, by string) (cancelled []string, err error) {
	if open, err := changed(ctx, tx, `UPDATE reviews SET changed_at = now() WHERE id = $1 AND state = 'open'`, id); !open {
		return nil, err
	}
	if cancelled, err = cancelRuns(ctx, tx, id, "a newer review"); err != nil {
		return nil, err
	}
	return cancelled, exec(ctx, tx, `WITH run AS (
			INSERT INTO audits (repository_id, review_id, branch, commit, trigger, automatic, requested_by, rationed)
			SELECT repository_id, id, format('refs/pull/%s/head', number), head, $3, true, coalesce(nullif($2, ''), author),
				CASE WHEN stranger AND $2 = '' THEN author ELSE '' END FROM reviews WHERE id = $1 RETURNING id)
		UPDATE reviews SET audit_id = run.id FROM run WHERE reviews.id = $1`, id, by, Reviewed)
}

// cancelRuns deletes the runs that never started, so that a flood of pushes leaves nothing behind.
func cancelRuns(ctx context.Context, tx pgx.Tx, review int64, why string) (running []string, err error) {
	if err := exec(ctx, tx, `DELETE FROM audits WHERE review_id = $1 AND state = 'queued' AND run = 0`, review); err != nil {
		return nil, err
	}
	runs, err := all[struct {
		ID    string
		State State
	}](ctx, tx, `UPDATE audits SET cancelled_by = $2 WHERE review_id = $1 AND state IN ('queued', 'running') RETURNING id, state`, review, why)
	for _, run := range runs {
		if run.State == Running {
			running = append(running, run.ID)
		} else {
			err = errors.Join(err, end(ctx, tx, run.ID, Halted, cancelledBy(why)))
		}
	}
	return running, err
}

// Rule records the review's verdict. It returns Cancelled if this run is no longer the latest.
func (l *Lease) Rule(ctx context.Context, ruling audit.Ruling) error {
	// The review is locked before the audit, as it is by whoever cancels the run.
	return l.store.insist(ctx, l.term, func(tx pgx.Tx) error {
		latest, err := changed(ctx, tx, `UPDATE reviews SET ruling = $3, ruled_on = $4, passes = $5, headline = $6, changed_at = now()
			WHERE audit_id = $1 AND EXISTS (SELECT FROM audits WHERE`+leased+`)`, l.Audit.ID, l.Audit.Run, ruling, ruling.Commit, ruling.Passes(), ruling.Headline())
		if err == nil && !latest {
			return Cancelled{"a newer review"}
		}
		return err
	})
}

// Ruled notes that the verdict is posted. The audit's next run is for its witnesses and fixes.
func (l *Lease) Ruled(ctx context.Context) error {
	return l.write(ctx, func(tx pgx.Tx) error {
		return exec(ctx, tx, `UPDATE audits SET ruled = true WHERE id = $1`, l.Audit.ID)
	})
}

// The reviews that strangers can cause in an hour. Later ones wait.
const (
	ReviewsPerStranger   = 10
	ReviewsPerRepository = 60
)

// withinAllowance is the condition that the audit a is no stranger's, has started before, or is within those limits.
var withinAllowance = fmt.Sprintf(`(a.rationed = '' OR a.run > 0 OR (SELECT count(*) < %d AND count(*) FILTER (WHERE b.rationed = a.rationed) < %d
	FROM audits b WHERE b.repository_id = a.repository_id AND b.rationed <> '' AND b.started_at > now() - interval '1 hour'))`,
	ReviewsPerRepository, ReviewsPerStranger)

// ClaimVerdict is Claim for the reviews whose verdict is not yet posted. Claim passes them over, so
// they wait for no audit. A team's come before strangers'.
func (s *Store) ClaimVerdict(ctx context.Context, worker string, term time.Duration) (*Lease, error) {
	return s.lease(ctx, `WITH next AS (SELECT a.id FROM audits a WHERE `+startable+` AND `+awaitsVerdict+` AND `+withinAllowance+`
		AND EXISTS (SELECT FROM repositories r WHERE r.id = a.repository_id AND `+served+` AND NOT r.paused AND NOT r.archived)
		ORDER BY a.rationed <> '', a.created_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)`, worker, term)
}

const awaitsVerdict = `(a.review_id IS NOT NULL AND NOT a.ruled)`
