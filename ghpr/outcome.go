package ghpr

import "fmt"

// Kind names why a finding has or has no PR.
type Kind string

// The kinds of outcome.
const (
	Opened      Kind = "opened"       // this audit opened its PR
	Rebuilt     Kind = "rebuilt"      // this audit rebuilt its conflicting PR
	AlreadyOpen Kind = "already-open" // one of our PRs has it
	TakenOver   Kind = "taken-over"   // a person has pushed to its branch
	Refused     Kind = "refused"      // a person closed its PR
	OtherPR     Kind = "other-pr"     // someone else's open PR makes the bump
	Withheld    Kind = "withheld"     // dismissed, disputed, or fixed together with one that is blocked
	NoFix       Kind = "no-fix"
	NotProven   Kind = "not-proven" // its fix failed validation
	Held        Kind = "held"       // a security fix on a public repository awaits release
	Capped      Kind = "capped"
	Stale       Kind = "stale"     // the branch has moved since the audit
	NoDrafts    Kind = "no-drafts" // its fix needs a draft, and the repository has none
	Differs     Kind = "differs"   // the audited file is not the one on GitHub
	Unwritable  Kind = "unwritable"
	Unfinished  Kind = "unfinished" // an error or the gate stopped the writes first
	Unasked     Kind = "unasked"    // it has a fix, and the audit was not to open PRs
)

// Outcome is what became of one finding.
type Outcome struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
	PR   int    `json:"pr,omitempty"` // the PR that Text speaks of
}

func because(kind Kind, format string, args ...any) Outcome {
	return Outcome{Kind: kind, Text: fmt.Sprintf(format, args...)}
}

// about makes an outcome whose format takes the PR's number first.
func about(kind Kind, number int, format string, args ...any) Outcome {
	return Outcome{Kind: kind, PR: number, Text: fmt.Sprintf(format, append([]any{number}, args...)...)}
}

func stale(base string) Outcome {
	return because(Stale, "no PR: %s has moved since this audit; the next audit will take it up", base)
}

func noDrafts() Outcome {
	return because(NoDrafts, "no PR: this fix must be a draft, and the repository's GitHub plan has no draft PRs; use the patch instead")
}

// declined is an error that ends one step, with an outcome, and lets the others go on.
type declined struct{ Outcome }

func (d declined) Error() string { return d.Text }
