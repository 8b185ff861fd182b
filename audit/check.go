package audit

import (
	"slices"
	"strings"
)

// CheckName names a check that an audit runs.
type CheckName string

// The checks that --only selects from.
const (
	CheckFlow         CheckName = "flow"
	CheckSecrets      CheckName = "secrets"
	CheckSemgrep      CheckName = "semgrep"
	CheckDependencies CheckName = "dependencies"
	CheckQuality      CheckName = "quality"
	CheckTests        CheckName = "tests"
)

// CheckNames lists the checks that --only selects from.
func CheckNames() []CheckName {
	return []CheckName{CheckFlow, CheckSecrets, CheckSemgrep, CheckDependencies, CheckQuality, CheckTests}
}

// AgentCheck names the check that stands for an analyst's work with a model.
func AgentCheck(a Analyst) CheckName { return CheckName(a + "-agent") }

// Status says how far a check, a proof or a node got.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Partial Status = "partial"
	Failed  Status = "failed"
	Skipped Status = "skipped" // by request, or with nothing to work with
	// Stopped takes the place of Failed in the service's events, once the audit is halted or put back. No report has it.
	Stopped Status = "stopped"
)

// Check is the status of one check.
type Check struct {
	Name   CheckName `json:"name"`
	Status Status    `json:"status"`
	Reason string    `json:"reason"` // names the file or cause
	// Unread lists the files and folders that a partial check passed over. When it is
	// empty, a partial check vouches for no file.
	Unread []string `json:"unread,omitempty"`
	// Unaudited counts the packages whose version the repository leaves open. The check is still ok, but does not vouch for them.
	Unaudited int       `json:"unaudited,omitempty"`
	Coverage  *Coverage `json:"coverage,omitempty"` // of a model's review
}

// Coverage is how much of the code a model has reviewed, in this audit or in earlier ones of the same code.
type Coverage struct {
	Reviewed int `json:"reviewed"`
	Lines    int `json:"lines"`
}

// Percent rounds down, so that only all is 100.
func (c Coverage) Percent() int { return 100 * c.Reviewed / max(c.Lines, 1) }

// Words gives the status for people.
func (c Check) Words() string {
	if c.Status == OK && c.Unaudited > 0 {
		return "limited"
	}
	return string(c.Status)
}

// Covers reports whether the check ran to its end on the file, so that the
// absence of a finding there means something.
func (c Check) Covers(file string) bool {
	if c.Status != Partial || len(c.Unread) == 0 {
		return c.Status == OK
	}
	return !slices.ContainsFunc(c.Unread, func(unread string) bool {
		return unread == file || strings.HasPrefix(file, unread+"/")
	})
}

// Detection is what one detector returns.
type Detection struct {
	Check        Check        `json:"check"`
	Findings     []Finding    `json:"findings"`
	Dependencies []Dependency `json:"dependencies,omitempty"`
}
