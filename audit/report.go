package audit

// Schema is the version of the report's JSON form.
const Schema = 1

// Report is the result of an audit, or as much of it as is known so far. Its
// text is masked, and its lists are never null.
type Report struct {
	Schema   int     `json:"schema"`
	Target   string  `json:"target"` // "owner/name", or a folder
	Branch   string  `json:"branch,omitempty"`
	Commit   string  `json:"commit"` // for a folder, a hash of its content
	Complete bool    `json:"complete"`
	Model    string  `json:"model"` // empty when the audit ran on rules alone
	CostUSD  float64 `json:"cost_usd"`
	Usage    Usage   `json:"usage"`
	// Since is set when only what a change adds is reported.
	Since *Comparison `json:"since,omitempty"`
	// MinConfidence is the least confidence at which a finding is shown, fixed and counted. Findings lists the others too.
	MinConfidence Confidence `json:"min_confidence,omitempty"`

	Checks       []Check       `json:"checks"`
	LeftOut      []LeftOut     `json:"left_out,omitempty"`
	Dependencies []Dependency  `json:"dependencies"`
	Findings     []Finding     `json:"findings"`
	Changes      []Change      `json:"changes"`
	PullRequests []PullRequest `json:"pull_requests"`
}

// Counted returns the findings that reach the minimum confidence, and how many do not.
func (r Report) Counted() (counted []Finding, below int) {
	for _, f := range r.Findings {
		if f.Confidence.AtLeast(r.MinConfidence) {
			counted = append(counted, f)
		}
	}
	return counted, len(r.Findings) - len(counted)
}

// PRState is where one of our PRs stands.
type PRState string

// The states of a PR.
const (
	PROpen      PRState = "open"
	PRMerged    PRState = "merged"
	PRRefused   PRState = "refused"   // a person closed it
	PRWithdrawn PRState = "withdrawn" // we closed it
)

// PullRequest is one of our PRs, as GitHub has it after an audit.
type PullRequest struct {
	Number   int      `json:"number"`
	URL      string   `json:"url"`
	Title    string   `json:"title"`
	Branch   string   `json:"branch"`
	Head     string   `json:"head"` // the commit at the branch's tip
	State    PRState  `json:"state"`
	Draft    bool     `json:"draft"`
	Findings []string `json:"findings"`         // IDs
	Action   string   `json:"action,omitempty"` // what this audit did: opened, rebuilt, closed or labelled
}
