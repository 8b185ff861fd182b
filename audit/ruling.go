package audit

import (
	"cmp"
	"fmt"
	"slices"
)

// Ruling is a review's verdict on one commit of a pull request.
type Ruling struct {
	Commit  string   `json:"commit"`
	FailsAt Severity `json:"fails_at"`
	// Findings are those that the pull request adds, that reach the minimum confidence, and that nobody has dismissed.
	Findings  []Finding   `json:"findings"`
	Dismissed []Dismissal `json:"dismissed,omitempty"`
	Doubtful  int         `json:"doubtful,omitempty"` // how many more are below the minimum confidence
	Since     Comparison  `json:"since"`
	Checks    []Check     `json:"checks"`
	// Unaccepted is set while the ignore comments that a stranger adds wait for someone who may push.
	Unaccepted bool `json:"unaccepted,omitempty"`
	// Error says why there could be no review.
	Error string `json:"error,omitempty"`
}

// Dismissal is a person's decision that a finding needs no fix.
type Dismissal struct {
	Finding Finding `json:"finding"`
	By      string  `json:"by"`
	Reason  string  `json:"reason"`
}

// Fails reports whether a finding fails the review. A model's never does: the verdict is given before any model is asked.
func (r Ruling) Fails(f Finding) bool { return !f.ByModel && f.Severity.Rank() >= r.FailsAt.Rank() }

// Remarks reports whether a finding deserves a comment and a fix.
func (r Ruling) Remarks(f Finding) bool { return r.Fails(f) || f.Severity.Rank() > Low.Rank() }

// Incomplete reports whether something that the verdict rests on could not be checked.
func (r Ruling) Incomplete() bool {
	return r.Error != "" || slices.ContainsFunc(r.Checks, func(c Check) bool {
		rules := slices.Contains(CheckNames(), c.Name) || slices.Contains(Nodes()[:slices.Index(Nodes(), NodePropose)], Node(c.Name))
		return rules && (c.Status == Failed || c.Status == Partial)
	})
}

// Passes reports whether the pull request may merge, for all that Sentinel knows.
func (r Ruling) Passes() bool {
	return !r.Incomplete() && !r.Unaccepted && !slices.ContainsFunc(r.Findings, r.Fails)
}

// Headline is the verdict in a few words.
func (r Ruling) Headline() string {
	added := ""
	if len(r.Findings) > 0 {
		added = "Adds " + Tally(r.Findings)
	}
	switch {
	case r.Error != "":
		return "Could not be reviewed"
	case r.Incomplete():
		return "Not all of it could be checked. " + cmp.Or(added, "Nothing new in the rest")
	case r.Unaccepted && added == "":
		return "Its ignore comments need a maintainer"
	case len(r.Dismissed) > 0:
		return fmt.Sprintf("%s; %d dismissed", cmp.Or(added, "No new findings"), len(r.Dismissed))
	}
	return cmp.Or(added, "No new findings")
}
