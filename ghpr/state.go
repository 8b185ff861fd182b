package ghpr

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/track"
)

// State is what a plan needs to know of a repository. It is plain data.
type State struct {
	Repository Repository `json:"repository"`
	Base       string     `json:"base"`
	Head       string     `json:"head"`             // the base's tip
	Prefix     string     `json:"prefix,omitempty"` // the audited folder, ending in a slash
	Login      string     `json:"login"`            // who we write as
	// PRs are Sentinel's, on any base, by number. In a busy repository old merged ones are left out.
	PRs   []PR          `json:"prs,omitempty"`
	Bumps []ForeignBump `json:"bumps,omitempty"`
	// OpenedToday counts new PRs in the last 24 hours. Repo.State counts this
	// repository's; a caller who knows the whole installation's raises it.
	OpenedToday int  `json:"opened_today"`
	NoDrafts    bool `json:"no_drafts,omitempty"` // the repository has refused a draft
	NoPRs       bool `json:"no_prs,omitempty"`    // its pull requests are turned off
}

// PR is one of Sentinel's pull requests.
type PR struct {
	audit.PullRequest
	Base   string `json:"base"`
	Marker Marker `json:"marker"`
	// Ours is set on an open PR that we may write to: this account opened it,
	// and nobody has pushed to it or reopened it.
	Ours      bool `json:"ours,omitempty"`
	Pushed    bool `json:"pushed,omitempty"` // someone else's commit is on its branch
	Conflicts bool `json:"conflicts,omitempty"`
	// The marker's labels and reviewers that the PR has never had. What a person took off stays off.
	LacksLabels    []string `json:"lacks_labels,omitempty"`
	LacksReviewers []string `json:"lacks_reviewers,omitempty"`
}

// PullRequests lists Sentinel's PRs on the base, by number.
func (s State) PullRequests() []audit.PullRequest {
	prs := []audit.PullRequest{}
	for _, pr := range s.PRs {
		if pr.Base == s.Base {
			prs = append(prs, pr.PullRequest)
		}
	}
	return prs
}

// Limits are the operator's caps.
type Limits struct {
	OpenPRs   int // a repository
	OpenBumps int // among those
	DailyPRs  int // new ones
}

// LimitsOf reads the caps from the settings.
func LimitsOf(s config.Settings) Limits {
	return Limits{OpenPRs: s.MaxOpenPRs, OpenBumps: s.MaxOpenBumps, DailyPRs: s.MaxDailyPRs}
}

// Room says how many changes, and how many bumps among them, could become or rebuild a PR.
func (s State) Room(limits Limits) (prs, bumps int) {
	left := s.left(limits)
	prs, bumps = max(0, min(left.OpenPRs, left.DailyPRs)), max(0, left.OpenBumps)
	for _, pr := range s.PRs {
		if s.rebuildable(pr) {
			prs++
			if pr.Marker.Package != "" {
				bumps++
			}
		}
	}
	return prs, min(prs, bumps)
}

func (s State) left(limits Limits) Limits {
	limits.DailyPRs -= s.OpenedToday
	for _, pr := range s.PRs {
		if pr.State == audit.PROpen {
			limits.use(pr.Marker, 1)
		}
	}
	return limits
}

// use takes the places of n open PRs like the marked one.
func (l *Limits) use(m Marker, n int) {
	l.OpenPRs -= n
	if m.Package != "" {
		l.OpenBumps -= n
	}
}

// Blocks says whether a fix for the finding would be wasted, and why. A finding
// whose PR conflicts is not blocked, since its PR needs a new fix.
func (s State) Blocks(f audit.Finding) (reason string, ok bool) {
	outcome, ok := s.blocks(f)
	return outcome.Text, ok
}

func (s State) blocks(f audit.Finding) (Outcome, bool) {
	// An open PR outranks an older refusal: a person has reopened or asked for it.
	if pr, ok := s.openFor(f); ok {
		if s.rebuildable(pr) {
			return Outcome{}, false
		}
		return s.standing(pr, f), true
	}
	id := s.id(f)
	for _, pr := range s.PRs {
		if pr.State == audit.PRRefused && slices.Contains(pr.Findings, id) {
			return refusedIn(pr.Number), true
		}
	}
	for _, bump := range s.Bumps {
		if bump.fixes(s.Prefix+f.File, f.Facts.Advisory) {
			return about(OtherPR, bump.Number, "no PR: #%d already raises %s to %s", bump.Package, bump.To), true
		}
	}
	return Outcome{}, false
}

func refusedIn(number int) Outcome {
	return about(Refused, number, "no PR: a person closed #%d, which fixed this; reopen it to take the fix")
}

// openFor finds the open PR that has the finding, or else one that edits the same place.
func (s State) openFor(f audit.Finding) (PR, bool) {
	id := s.id(f)
	var near *PR
	for _, pr := range s.PRs {
		if pr.State != audit.PROpen || pr.Base != s.Base {
			continue
		}
		samePackage := f.Facts.Advisory != nil && f.Facts.Advisory.Package == pr.Marker.Package
		for _, record := range pr.Marker.Findings {
			if record.ID == id {
				return pr, true
			}
			if track.Key(record.ID) == track.Key(id) || samePackage && slices.Contains(record.Files, s.Prefix+f.File) {
				near = cmp.Or(near, &pr)
			}
		}
	}
	if near == nil {
		return PR{}, false
	}
	return *near, true
}

// standing is the outcome of a finding whose open PR stays as it is.
func (s State) standing(pr PR, f audit.Finding) Outcome {
	switch {
	case !slices.Contains(pr.Findings, s.id(f)):
		return about(AlreadyOpen, pr.Number, "waits for PR #%d, which changes the same code or pin")
	case pr.Pushed:
		return takenOver(pr.Number)
	case pr.Conflicts:
		return about(AlreadyOpen, pr.Number, "PR #%d is open but conflicts, and this audit could not rebuild it")
	}
	return about(AlreadyOpen, pr.Number, "PR #%d is open")
}

func takenOver(number int) Outcome {
	return about(TakenOver, number, "PR #%d is open; a person has pushed to it, so Sentinel leaves it alone")
}

func (s State) writable(pr PR) bool {
	return pr.State == audit.PROpen && pr.Ours && pr.Base == s.Base && !s.Repository.Archived
}

func (s State) rebuildable(pr PR) bool { return s.writable(pr) && pr.Conflicts }

// id is the ID that an audit of the whole repository gives the finding.
func (s State) id(f audit.Finding) string {
	if s.Prefix == "" {
		return f.ID
	}
	f.File = s.Prefix + f.File
	return f.Key() + strings.TrimPrefix(f.ID, track.Key(f.ID))
}
