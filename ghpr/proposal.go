package ghpr

import (
	"maps"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/inert"
	"sentinel/internal/track"
)

// The labels that Sentinel sets itself.
const (
	LabelReview = "needs-security-review"
	LabelFailed = "validation-failed"
)

// GitHub's limits, in characters.
const (
	maxBody  = 65_536
	maxTitle = 256
	maxLabel = 50
)

// Proposal is a PR as it is to be written.
type Proposal struct {
	Change audit.Change
	Branch string
	Title  string
	Text   string // the body, without its marker
	Draft  bool
	Marker Marker
}

func (p Proposal) kind() string {
	if p.Draft {
		return "draft PR"
	}
	return "PR"
}

func (p Proposal) files() []string { return slices.Sorted(maps.Keys(audit.ByPath(p.Change.Edits))) }

// propose words a change that may become a PR. Its findings come worst first.
func (p *planner) propose(change audit.Change, findings []audit.Finding) Proposal {
	isRisky := risky(change, findings)
	marker := Marker{Labels: p.labels(change, isRisky), Reviewers: p.reviewers()}
	for _, f := range findings {
		marker.Findings = append(marker.Findings, p.record(f))
	}
	if change.Bump != nil {
		marker.Package = change.Bump.Package
	}
	q := quoter{p.Mask}
	return Proposal{
		Change: change, Marker: marker, Branch: p.branch(change, marker),
		Title: inert.Clip(q.title(p.Config.TitlePrefix, change.Title), maxTitle),
		Text:  describe(q, change, findings, p.State, isRisky),
		Draft: isRisky || change.Validation.Result != audit.Passed || p.Config.Draft == config.DraftAlways ||
			slices.ContainsFunc(findings, func(f audit.Finding) bool { return f.ByModel }),
	}
}

// record gives a finding's record the ID and paths of the whole repository.
func (p *planner) record(f audit.Finding) track.Record {
	r := p.Record(f)
	r.ID = p.State.id(f)
	for i, file := range r.Files {
		r.Files[i] = p.State.Prefix + file
	}
	return r
}

func (p *planner) labels(change audit.Change, isRisky bool) []string {
	var labels []string
	if isRisky {
		labels = append(labels, LabelReview)
	}
	if change.Validation.Result == audit.Regressed {
		labels = append(labels, LabelFailed)
	}
	for _, label := range p.Config.Labels {
		labels = append(labels, inert.Clip(inert.Line(label), maxLabel))
	}
	return without(labels, nil)
}

func (p *planner) reviewers() []string {
	var names []string
	for _, name := range p.Config.Reviewers {
		names = append(names, strings.TrimPrefix(strings.TrimSpace(name), "@"))
	}
	return without(names, []string{p.State.Login})
}

// branch follows from the findings and the base alone, so that a repeated write meets the first.
func (p *planner) branch(change audit.Change, marker Marker) string {
	ids, topic := marker.ids(), marker.Findings[0].Rule
	if p.State.Base != p.State.Repository.DefaultBranch {
		ids = append(ids, p.State.Base)
	}
	switch {
	case change.Bump != nil:
		topic = "bump-" + change.Bump.Package
	case slices.ContainsFunc(marker.Findings, func(r track.Record) bool { return r.Passage != nil }):
		topic = "fix" // a model may name another rule next time
	}
	return BranchPrefix + slug(inert.Clip(topic, 40)+"-"+audit.ChangeID(ids))
}

// slug keeps runs of lower-case letters and digits, joined by hyphens.
func slug(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
}
