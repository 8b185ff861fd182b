package dashboard

import (
	"fmt"
	"slices"
	"strconv"

	"sentinel/internal/store"
	"sentinel/service"
)

// preview is what a decision would do, read when its dialog opens, since the page behind may be stale.
type preview struct {
	lead     string
	findings []store.Finding
	total    int
	warnings []string
	done     string // said afterwards
}

// previewed is how many findings a preview names.
const previewed = 8

func (p preview) page() page {
	p.findings = p.findings[:min(len(p.findings), previewed)]
	return page{title: "Confirm", section: "/findings", body: previewPage(p)}
}

func (d dashboard) chosen(v visit) ([]store.Finding, error) {
	var ids []int64
	for _, text := range v.URL.Query()["number"] {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, service.BadRequest{Reason: "number must be a finding's number"}
		}
		ids = append(ids, id)
	}
	return d.Store.Numbered(v.Context(), v.Scope, slices.Compact(slices.Sorted(slices.Values(ids))))
}

func (d dashboard) previewDismissal(v visit) (page, error) {
	findings, err := d.chosen(v)
	p := preview{lead: "This dismisses " + count(len(findings), "finding") + ":", findings: findings, total: len(findings), done: "Dismissed."}
	for _, f := range findings {
		if open := stillOpen(f); open != "" && !slices.Contains(p.warnings, f.Repository+open) {
			p.warnings = append(p.warnings, f.Repository+open)
		}
	}
	return p.page(), err
}

func (d dashboard) previewRelease(v visit) (page, error) {
	findings, err := d.chosen(v)
	if err != nil {
		return page{}, err
	}
	p := preview{lead: "This makes " + count(len(findings), "fix") + " public:", findings: findings, total: len(findings)}
	seen := map[int64]bool{}
	for _, f := range findings {
		if seen[f.RepositoryID] {
			continue
		}
		r, err := d.Store.Repository(v.Context(), v.Scope, f.RepositoryID)
		if err != nil {
			return page{}, err
		}
		seen[r.ID], p.warnings = true, append(p.warnings, noPRs(r)...)
	}
	if p.done = "Released. An audit is queued to take it from here."; len(p.warnings) > 0 {
		p.done = "Released. " + p.warnings[0]
	}
	return p.page(), nil
}

func (d dashboard) previewDisclosure(v visit) (page, error) {
	r, err := d.Store.Repository(v.Context(), v.Scope, v.id())
	if err != nil {
		return page{}, err
	}
	held, err := d.Store.Findings(v.Context(), v.Scope, store.FindingFilter{RepositoryID: r.ID, Held: true}, store.Page{Size: previewed})
	p := preview{lead: "No fix is held now.", findings: held.Items, total: held.Total, warnings: noPRs(r), done: "Saved."}
	if held.Total > 0 {
		p.lead = "This makes " + count(held.Total, "held fix") + " public:"
	}
	return p.page(), err
}

// noPRs says why the repository gets no PR now, if it does not.
func noPRs(r store.Repository) []string {
	var why string
	switch {
	case !r.Served:
		why = "is out of the App's reach"
	case r.Archived:
		why = "is archived"
	case r.Paused:
		why = "is paused"
	case r.ReportOnly:
		why = "is set to report only"
	default:
		return nil
	}
	return []string{fmt.Sprintf("%s %s, so no pull request opens until that ends.", r.Name, why)}
}
