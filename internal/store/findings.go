package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"sentinel/audit"
)

// FindingState is where a finding stands on its repository's default branch.
type FindingState string

// The states of a finding. A dismissed finding that is fixed and returns is dismissed again.
const (
	FindingOpen      FindingState = "open"
	FindingDismissed FindingState = "dismissed"
	FindingFixed     FindingState = "fixed"
)

// Finding is a row in a list of findings.
type Finding struct {
	ID           int64            `json:"number"` // stays the same when the code moves
	Key          string           `json:"id"`     // its ID in reports
	RepositoryID int64            `json:"repository_id"`
	Repository   string           `json:"repo"`
	State        FindingState     `json:"state"`
	Standing     Standing         `json:"standing"`
	Returned     bool             `json:"returned"` // it came back after it was fixed, or its PR merged
	Severity     audit.Severity   `json:"severity"`
	Confidence   audit.Confidence `json:"confidence"`
	Counted      bool             `json:"counted"` // it reaches its repository's minimum confidence
	Doubt        string           `json:"doubt"`
	Analyst      audit.Analyst    `json:"analyst"`
	Rule         string           `json:"rule"`
	Advisory     string           `json:"advisory"`
	Title        string           `json:"title"`
	File         string           `json:"file"`
	Line         int              `json:"line"`
	Symbol       string           `json:"symbol"`
	Fix          audit.Result     `json:"fix"`  // empty without a change
	Held         bool             `json:"held"` // its fix waits for a maintainer's release
	PullRequest  int              `json:"pull_request"`
	PRState      audit.PRState    `json:"pull_request_state"`
	Awaits       int              `json:"-"` // the PR that Overlaps or OtherPR speaks of
	DismissedBy  string           `json:"dismissed_by"`
	Dismissal    string           `json:"dismissal"`
	ReleasedBy   string           `json:"released_by"`
	FirstSeen    time.Time        `json:"first_seen"`
	ChangedAt    time.Time        `json:"changed_at"`
}

const findingColumns = `f.id, f.key, f.repository_id, r.name AS repository, f.state, ` + standing + ` AS standing, f.returned,
	(ARRAY['low', 'high', 'confirmed'])[f.confidence + 1] AS confidence, f.counted, f.doubt, f.awaits,
	(ARRAY['info', 'low', 'medium', 'high', 'critical'])[f.rank + 1] AS severity, f.analyst, f.rule, f.advisory, f.title,
	f.file, f.line, f.symbol, f.fix, f.held, f.pull_request, coalesce(p.state, '') AS pr_state,
	f.dismissed_by, f.dismissal, f.released_by, f.first_seen, f.changed_at`

// findingJoins are what findingColumns needs beside f.
const findingJoins = ` JOIN repositories r ON r.id = f.repository_id
	LEFT JOIN pull_requests p ON p.repository_id = f.repository_id AND p.number = f.pull_request `

// findingOrder puts the surest findings first, then the worst, then the newest.
const findingOrder = ` ORDER BY f.confidence DESC, f.rank DESC, f.id DESC `

// MaxTextMatches is the most that the total of a search by text counts to.
const MaxTextMatches = 10000

// CountFindings counts the findings that the filter selects.
func (s *Store) CountFindings(ctx context.Context, scope Scope, f FindingFilter) (int, error) {
	where, args := f.where(scope)
	if f.Text == "" {
		return value[int](ctx, s.pool, `SELECT coalesce(sum(CASE WHEN $8 THEN held ELSE n END), 0) FROM finding_counts`+where, args...)
	}
	text, args := matching(findingWords, f.Text, args)
	return value[int](ctx, s.pool, fmt.Sprintf(`SELECT count(*) FROM (SELECT FROM findings %s AND (held OR NOT $8) %s LIMIT %d) f`, where, text, MaxTextMatches), args...)
}

// Findings lists findings: the surest first, then the worst, then the newest.
func (s *Store) Findings(ctx context.Context, scope Scope, f FindingFilter, page Page) (list List[Finding], err error) {
	list.Items = []Finding{}
	if list.Total, err = s.CountFindings(ctx, scope, f); err != nil || list.Total == 0 {
		return list, err
	}
	where, args := f.where(scope)
	text, args := matching(findingWords, f.Text, args)
	ids := fmt.Sprintf(`SELECT id FROM findings f %s AND (held OR NOT $8) %s %s LIMIT %d OFFSET %d`, where, text, findingOrder, page.limit(), page.offset())
	list.Items, err = all[Finding](ctx, s.pool, `SELECT `+findingColumns+` FROM (`+ids+`) page JOIN findings f USING (id)`+findingJoins+findingOrder, args...)
	return list, err
}

// Numbered reads the findings with these distinct numbers, or returns ErrNotFound if one is not in the scope.
func (s *Store) Numbered(ctx context.Context, scope Scope, ids []int64) ([]Finding, error) {
	return numbered(ctx, s.pool, scope, ids)
}

func numbered(ctx context.Context, q querier, scope Scope, ids []int64) ([]Finding, error) {
	findings, err := all[Finding](ctx, q, `SELECT `+findingColumns+` FROM findings f`+findingJoins+`WHERE`+visible("r.id")+`AND f.id = ANY($2)`+findingOrder, scope.ids(), ids)
	if err == nil && len(findings) != len(ids) {
		return nil, ErrNotFound
	}
	return findings, err
}

// FindingDetail is all that is known of one finding.
type FindingDetail struct {
	Finding
	Detail  audit.Finding `json:"finding"`  // as the last audit saw it, with the fix of the last that tried one
	Change  *audit.Change `json:"change"`   // without its edits
	AuditID string        `json:"audit_id"` // the audit that has the change's patch
	PR      *PullRequest  `json:"pr" db:"-"`
	History []Happening   `json:"history" db:"-"`
	Similar []Similar     `json:"similar" db:"-"`
}

// Occurrence is a kind of thing that happens to a finding.
type Occurrence string

// The occurrences.
const (
	WasNew       Occurrence = "new"
	WasFixed     Occurrence = "fixed"
	WasReturned  Occurrence = "returned"
	WasMoved     Occurrence = "moved"
	WasDismissed Occurrence = "dismissed"
	WasReopened  Occurrence = "reopened"
	WasReleased  Occurrence = "released"
)

// Happening is one line of a finding's history.
type Happening struct {
	Kind    Occurrence `json:"kind"`
	AuditID string     `json:"audit_id"`
	Actor   string     `json:"actor"`
	Note    string     `json:"note"`
	At      time.Time  `json:"at"`
}

// Finding reads one finding with its history, oldest first, and those like it.
func (s *Store) Finding(ctx context.Context, scope Scope, id int64) (FindingDetail, error) {
	f, err := one[FindingDetail](ctx, s.pool, `SELECT `+findingColumns+`, d.finding AS detail, d.change, d.audit_id
		FROM findings f JOIN finding_details d ON d.finding_id = f.id`+findingJoins+`WHERE`+visible("r.id")+`AND f.id = $2`, scope.ids(), id)
	if err != nil {
		return f, err
	}
	f.Detail.Confidence = cmp.Or(f.Detail.Confidence, f.Confidence)
	if fix := f.Detail.Fix; fix != nil {
		fix.Validated = fix.Result == audit.Passed // schema 2 has it set for unproven fixes too
	}
	if f.PullRequest != 0 {
		pr, err := one[PullRequest](ctx, s.pool, pullRequestRows+`WHERE p.repository_id = $1 AND p.number = $2`, f.RepositoryID, f.PullRequest)
		if err != nil {
			return f, err
		}
		f.PR = &pr
	}
	f.History, err = all[Happening](ctx, s.pool, `SELECT kind, coalesce(audit_id, '') AS audit_id, actor, note, at
		FROM finding_history WHERE finding_id = $1 ORDER BY id`, id)
	if err != nil {
		return f, err
	}
	f.Similar, err = s.similar(ctx, f.Finding)
	return f, err
}
