package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/fixer/codemod"
	"sentinel/ghpr"
	"sentinel/graph"
	"sentinel/internal/inert"
	"sentinel/internal/store"
)

// post records the verdict, and then tells the pull request.
func (v *reviewRun) post(ctx context.Context, seen graph.Review) error {
	ruling, err := v.rule(ctx, seen)
	if err != nil {
		return err
	}
	post, err := v.posting(ctx, v.repository, v.review, ruling)
	if err != nil {
		return err
	}
	remarked := slices.DeleteFunc(slices.Clone(ruling.Findings), func(f audit.Finding) bool { return !ruling.Remarks(f) })
	post.Diff, post.Look, post.Changes, post.Planned = v.diff, seen.Look, seen.Report.Changes, map[string][]audit.Edit{}
	for _, planned := range codemod.FixAll(ctx, seen.Project, remarked) {
		for _, f := range planned.Findings {
			post.Planned[f.ID] = planned.Patch.Edits
		}
	}
	post.Final = v.lease.Audit.Ruled
	if err := v.lease.Rule(ctx, ruling); err != nil {
		return err
	}
	return v.app.repo(v.repository).PostReview(ctx, post, v.gate)
}

func (v *reviewRun) rule(ctx context.Context, seen graph.Review) (audit.Ruling, error) {
	report := seen.Report
	counted, doubtful := report.Counted()
	ruling := audit.Ruling{
		Commit: report.Commit, FailsAt: seen.Project.Config.FailsReview(), Findings: []audit.Finding{}, Doubtful: doubtful, Since: *report.Since,
		Unaccepted: len(report.Since.Ignores) > 0 && !v.review.Trusted(),
		Checks:     slices.DeleteFunc(report.Checks, func(c audit.Check) bool { return c.Name == audit.CheckTests || c.Name == "model" }),
	}
	dismissals, err := v.Store.Dismissals(ctx, v.review.ID, counted)
	for _, f := range counted {
		if d, ok := dismissals[f.ID]; ok {
			ruling.Dismissed = append(ruling.Dismissed, audit.Dismissal{Finding: f, By: d.By, Reason: d.Reason})
		} else {
			ruling.Findings = append(ruling.Findings, f)
		}
	}
	return ruling, err
}

// postFailure fails the check, since one that never comes would leave the pull request waiting in silence.
func (v *reviewRun) postFailure(ctx context.Context, cause error) error {
	ruling := audit.Ruling{Commit: v.review.Head, Findings: []audit.Finding{}, Checks: []audit.Check{}, Error: inert.Clip(v.masker.Mask(cause.Error()), 1000)}
	post, err := v.posting(ctx, v.repository, v.review, ruling)
	if err := errors.Join(err, v.lease.Rule(ctx, ruling)); err != nil {
		return err
	}
	post.CheckOnly = true
	return v.app.repo(v.repository).PostReview(ctx, post, v.gate)
}

// posting is what a ruling's check run needs.
func (s *Service) posting(ctx context.Context, r store.Repository, review store.Review, ruling audit.Ruling) (post ghpr.Review, err error) {
	post = ghpr.Review{Ruling: ruling, Number: review.Number, Base: review.Base, Disclose: r.Disclose, CheckOnly: r.ReportOnly}
	if base := s.Settings.PublicURL; base != "" {
		post.DetailsURL = fmt.Sprint(strings.TrimRight(base, "/"), "/reviews/", review.ID)
	}
	all := slices.Clone(ruling.Findings)
	for _, d := range ruling.Dismissed {
		all = append(all, d.Finding)
	}
	post.OnDefault, err = s.Store.OnDefault(ctx, r.ID, all)
	return post, err
}
