package store

import (
	"context"
	"fmt"
	"time"
	"unicode"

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
	ID           int64          `json:"number"` // stays the same when the code moves
	Key          string         `json:"id"`     // its ID in reports
	RepositoryID int64          `json:"repository_id"`
	Repository   string         `json:"repo"`
	State        FindingState   `json:"state"`
	Severity     audit.Severity `json:"severity"`
	Analyst      audit.Analyst  `json:"analyst"`
	Rule         string         `json:"rule"`
	Advisory     string         `json:"advisory"`
	Title        string         `json:"title"`
	File         string         `json:"file"`
	Line         int            `json:"line"`
	Symbol       string         `json:"symbol"`
	Fix          audit.Result   `json:"fix"`  // empty without a change
	Held         bool           `json:"held"` // its fix waits for a maintainer's release
	PullRequest  int            `json:"pull_request"`
	PRState      audit.PRState  `json:"pull_request_state"`
	DismissedBy  string         `json:"dismissed_by"`
	Dismissal    string         `json:"dismissal"`
	ReleasedBy   string         `json:"released_by"`
	FirstSeen    time.Time      `json:"first_seen"`
	ChangedAt    time.Time      `json:"changed_at"`
}

const findingColumns = `f.id, f.key, f.repository_id, r.name AS repository, f.state,
	(ARRAY['info', 'low', 'medium', 'high', 'critical'])[f.rank + 1] AS severity, f.analyst, f.rule, f.advisory, f.title,
	f.file, f.line, f.symbol, f.fix, f.held, f.pull_request, coalesce(p.state, '') AS pr_state,
	f.dismissed_by, f.dismissal, f.released_by, f.first_seen, f.changed_at`

// findingJoins are what findingColumns needs beside f.
const findingJoins = ` JOIN repositories r ON r.id = f.repository_id
	LEFT JOIN pull_requests p ON p.repository_id = f.repository_id AND p.number = f.pull_request `

// FindingFilter selects findings. A zero field selects all.
type FindingFilter struct {
	RepositoryID int64
	State        FindingState
	Severity     audit.Severity
	Analyst      audit.Analyst
	Rule         string
	Advisory     string
	Held         bool
	Text         string // in the title, rule, file, symbol or advisory, in any letter case
}

// where is the condition, in $1 to $7, that findings and finding_counts share. Held is $8, for the caller to use.
func (f FindingFilter) where(scope Scope) (where string, args []any) {
	where = ` WHERE` + visible("repository_id") + `AND ($2::bigint = 0 OR repository_id = $2) AND ($3 = '' OR state = $3)
		AND ($4::smallint < 0 OR rank = $4) AND ($5 = '' OR analyst = $5) AND ($6 = '' OR rule = $6) AND ($7 = '' OR advisory = $7)`
	return where, []any{scope.ids(), f.RepositoryID, string(f.State), f.Severity.Rank(), string(f.Analyst), f.Rule, f.Advisory, f.Held}
}

// MaxTextMatches is the most that the total of a search by text counts to.
const MaxTextMatches = 10000

// Findings lists findings, worst first and then newest first.
func (s *Store) Findings(ctx context.Context, scope Scope, f FindingFilter, page Page) (list List[Finding], err error) {
	where, args := f.where(scope)
	total := `SELECT coalesce(sum(CASE WHEN $8 THEN held ELSE n END), 0) FROM finding_counts` + where
	where += ` AND (held OR NOT $8)`
	if f.Text != "" {
		where += ` AND (title || ' ' || rule || ' ' || file || ' ' || symbol || ' ' || advisory) ILIKE ANY ($9)`
		args = append(args, patterns(f.Text))
		total = fmt.Sprintf(`SELECT count(*) FROM (SELECT FROM findings %s LIMIT %d) f`, where, MaxTextMatches)
	}
	if list.Total, err = value[int](ctx, s.pool, total, args...); err != nil {
		return list, err
	}
	list.Items, err = all[Finding](ctx, s.pool, fmt.Sprintf(`SELECT `+findingColumns+` FROM (
		SELECT id FROM findings %s ORDER BY rank DESC, id DESC LIMIT %d OFFSET %d) page JOIN findings f USING (id)`+findingJoins+
		`ORDER BY f.rank DESC, f.id DESC`, where, page.limit(), page.offset()), args...)
	return list, err
}

// patterns finds one or two letters only where a word starts with them, which is all that the trigram index knows of so few.
func patterns(text string) (patterns []string) {
	if len(text) > 2 || !unicode.IsLetter(rune(text[0])) {
		return []string{containing(text)}
	}
	for _, before := range []string{" ", "/", ".", "_", "-"} {
		patterns = append(patterns, containing(before+text))
	}
	return patterns
}

// FindingDetail is all that is known of one finding.
type FindingDetail struct {
	Finding
	Detail  audit.Finding `json:"finding"` // as the last audit that saw it reported it
	Change  *audit.Change `json:"change"`  // without its edits
	PR      *PullRequest  `json:"pr" db:"-"`
	History []Happening   `json:"history" db:"-"`
	Similar []Similar     `json:"similar" db:"-"`
}

// Happening is one line of a finding's history.
type Happening struct {
	Kind    string    `json:"kind"` // new, fixed, returned, moved, dismissed, reopened or released
	AuditID string    `json:"audit_id"`
	Actor   string    `json:"actor"`
	Note    string    `json:"note"`
	At      time.Time `json:"at"`
}

// Finding reads one finding with its history, oldest first, and those like it.
func (s *Store) Finding(ctx context.Context, scope Scope, id int64) (FindingDetail, error) {
	f, err := one[FindingDetail](ctx, s.pool, `SELECT `+findingColumns+`, d.finding AS detail, d.change
		FROM findings f JOIN finding_details d ON d.finding_id = f.id`+findingJoins+`WHERE`+visible("r.id")+`AND f.id = $2`, scope.ids(), id)
	if err != nil {
		return f, err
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
