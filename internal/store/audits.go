package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"sentinel/audit"
)

// State is where an audit stands.
type State string

// The states of an audit.
const (
	Queued  State = "queued"
	Running State = "running"
	Done    State = "done"
	Halted  State = "halted" // by the kill switch or a person; it can be resumed
	Failed  State = "failed"
)

// Ended reports whether no more happens unless a person asks.
func (s State) Ended() bool { return s != Queued && s != Running }

// Trigger says why an audit was started.
type Trigger string

// The triggers.
const (
	Submitted Trigger = "submitted"
	Installed Trigger = "install"
	Pushed    Trigger = "push"
	Reviewed  Trigger = "review"
	Scheduled Trigger = "schedule"
	Released  Trigger = "release"
	Allowed   Trigger = "mode" // a change of mode allows more than before
)

// Cause is the kind of reason for which an audit failed or waits, where a person can do something about it.
type Cause string

// NeedsApp is a repository that GitHub does not show without the App.
const NeedsApp Cause = "needs-app"

// Audit is an audit's record. Its report is made from its checkpoints.
type Audit struct {
	ID           string     `json:"id"`
	RepositoryID int64      `json:"repository_id"`
	Repository   string     `json:"repo"`
	Branch       string     `json:"branch"` // as asked; empty for the default
	Pasted       bool       `json:"-"`      // as in repo.Target
	Trigger      Trigger    `json:"trigger"`
	RequestedBy  string     `json:"requested_by"`
	State        State      `json:"state"`
	Reason       string     `json:"reason"` // why it failed, was halted or waits
	Cause        Cause      `json:"-"`
	ReadOnly     bool       `json:"read_only"` // it writes nothing to GitHub
	Commit       string     `json:"commit"`
	Complete     bool       `json:"complete"`
	RulesOnly    string     `json:"rules_only"` // why a configured model was not used
	CostUSD      float64    `json:"cost_usd"`
	Findings     int        `json:"finding_count"`
	New          int        `json:"new"`
	Fixed        int        `json:"fixed"`
	Returned     int        `json:"returned"`
	Run          int        `json:"runs"`
	Setbacks     int        `json:"failed_tries"`
	NotBefore    time.Time  `json:"not_before"`          // a queued audit's next try
	ReviewID     int64      `json:"review_id,omitempty"` // of the pull request that it reviews
	Ruled        bool       `json:"-"`                   // that review's verdict is posted
	Worker       string     `json:"worker"`
	CreatedAt    time.Time  `json:"created_at"`
	StartedAt    *time.Time `json:"started_at"`
	EndedAt      *time.Time `json:"ended_at"`
}

const auditColumns = `a.id, a.repository_id, r.name AS repository, a.branch, a.pasted, a.trigger, a.requested_by, a.state,
	a.reason, a.commit, a.complete, a.rules_only, a.cost_usd, a.findings, a.new, a.fixed, a.returned, a.run, a.setbacks, a.worker,
	coalesce(a.review_id, 0) AS review_id, a.ruled, a.cause, a.read_only, a.not_before, a.created_at, a.started_at, a.ended_at`

const auditRows = `SELECT ` + auditColumns + ` FROM audits a JOIN repositories r ON r.id = a.repository_id `

// Request asks for an audit.
type Request struct {
	RepositoryID int64
	Branch       string
	Pasted       bool
	ReadOnly     bool
	Trigger      Trigger
	By           string
}

// Enqueue adds an audit and gives its ID. A request that no person submitted joins
// a waiting audit of the same branch, which will pin whatever is the head then.
func (s *Store) Enqueue(ctx context.Context, r Request) (id string, err error) {
	automatic := r.Trigger != Submitted
	err = s.tx(ctx, func(tx pgx.Tx) error {
		if automatic {
			if err := lockRepository(ctx, tx, r.RepositoryID); err != nil {
				return err
			}
			id, err = value[string](ctx, tx, `SELECT id FROM audits WHERE repository_id = $1 AND branch = $2
				AND state = 'queued' AND run = 0 AND NOT read_only LIMIT 1 FOR UPDATE`, r.RepositoryID, r.Branch)
			if !errors.Is(err, ErrNotFound) {
				return err
			}
		}
		id, err = value[string](ctx, tx, `INSERT INTO audits (repository_id, branch, pasted, trigger, automatic, requested_by, read_only)
			VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id`, r.RepositoryID, r.Branch, r.Pasted, r.Trigger, automatic, r.By, r.ReadOnly)
		return err
	})
	return id, err
}

func lockRepository(ctx context.Context, tx pgx.Tx, id int64) error {
	_, err := value[int64](ctx, tx, `SELECT id FROM repositories WHERE id = $1 FOR NO KEY UPDATE`, id)
	return err
}

// Audit reads one audit.
func (s *Store) Audit(ctx context.Context, scope Scope, id string) (Audit, error) {
	return one[Audit](ctx, s.pool, auditRows+`WHERE`+visible("r.id")+`AND a.id = $2`, scope.ids(), id)
}

// AuditFilter selects audits. A zero field selects all.
type AuditFilter struct {
	RepositoryID int64
	State        State
}

// Audits lists audits, newest first, without the runs of reviews.
func (s *Store) Audits(ctx context.Context, scope Scope, f AuditFilter, page Page) (list List[Audit], err error) {
	where := `WHERE` + visible("a.repository_id") + `AND ($2::bigint = 0 OR a.repository_id = $2) AND ($3 = '' OR a.state = $3) AND a.review_id IS NULL`
	if list.Total, err = value[int](ctx, s.pool, `SELECT count(*) FROM audits a `+where, scope.ids(), f.RepositoryID, f.State); err != nil {
		return list, err
	}
	list.Items, err = all[Audit](ctx, s.pool, auditRows+where+` ORDER BY a.created_at DESC LIMIT $4 OFFSET $5`,
		scope.ids(), f.RepositoryID, f.State, page.limit(), page.offset())
	return list, err
}

// Cancel halts a queued audit, or tells a running one's worker to.
func (s *Store) Cancel(ctx context.Context, by Viewer, id string) error {
	return s.steer(ctx, by, id, "cancelled", func(tx pgx.Tx, a Audit) error {
		switch a.State {
		case Running:
			return exec(ctx, tx, `UPDATE audits SET cancelled_by = $2 WHERE id = $1`, id, by.Login)
		case Queued:
			return end(ctx, tx, id, Halted, cancelledBy(by.Login))
		}
		return fmt.Errorf("%w: the audit has already ended", ErrConflict)
	})
}

func cancelledBy(login string) string { return "Cancelled by " + login + "." }

// Resume queues a halted or failed audit again. It keeps its checkpoints and its spend.
func (s *Store) Resume(ctx context.Context, by Viewer, id string) error {
	return s.steer(ctx, by, id, "resumed", func(tx pgx.Tx, a Audit) error {
		if a.State != Halted && a.State != Failed {
			return fmt.Errorf("%w: only a halted or failed audit can be resumed, and this one is %s", ErrConflict, a.State)
		}
		return exec(ctx, tx, `UPDATE audits SET state = 'queued', reason = '', cause = '', cancelled_by = '', setbacks = 0,
			not_before = now(), ended_at = NULL WHERE id = $1`, id)
	})
}

func (s *Store) steer(ctx context.Context, by Viewer, id, verb string, do func(pgx.Tx, Audit) error) error {
	return s.tx(ctx, func(tx pgx.Tx) error {
		a, err := one[Audit](ctx, tx, auditRows+`WHERE`+visible("r.id")+`AND a.id = $2 FOR NO KEY UPDATE OF a`, by.ids(), id)
		if err != nil {
			return err
		}
		if err := do(tx, a); err != nil {
			return err
		}
		return note(ctx, tx, a.RepositoryID, by.Login, verb+" the audit of "+a.CreatedAt.UTC().Format("2 Jan 2006, 15:04 UTC"))
	})
}

// end gives a locked audit its last state and its last event.
func end(ctx context.Context, tx pgx.Tx, id string, state State, reason string) error {
	if err := exec(ctx, tx, `UPDATE audits SET state = $2, reason = $3, lease_until = NULL, ended_at = now() WHERE id = $1`, id, state, reason); err != nil {
		return err
	}
	if err := noticeEnd(ctx, tx, id); err != nil {
		return err
	}
	return appendEvents(ctx, tx, id, []audit.Event{{Time: time.Now(), Kind: audit.Ended, Name: string(state), Text: reason}})
}

// LatestAudit reads the newest audit of a repository's default branch that may write.
func (s *Store) LatestAudit(ctx context.Context, repository int64) (Audit, error) {
	return one[Audit](ctx, s.pool, auditRows+`WHERE r.id = $1 AND a.branch = '' AND NOT a.read_only ORDER BY a.created_at DESC LIMIT 1`, repository)
}
