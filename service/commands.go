package service

import (
	"context"
	"slices"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/internal/store"
)

// obey carries out a pull request's new commands from people who may push, and turns down the others.
func (s *Service) obey(ctx context.Context, app *App, r store.Repository, review store.Review, pull ghpr.Pull) error {
	commands, err := app.repo(r).Commands(ctx, review.Number)
	if err != nil {
		return err
	}
	obeyed, err := s.Store.Obeyed(ctx, review.ID)
	if err != nil {
		return err
	}
	mayPush := map[string]bool{}
	for _, c := range slices.DeleteFunc(commands, func(c ghpr.Command) bool { return slices.Contains(obeyed, c.ID) }) {
		if _, asked := mayPush[c.By]; !asked {
			if mayPush[c.By], err = app.repo(r).MayPush(ctx, c.By); err != nil {
				return err
			}
		}
		var order store.Order
		if mayPush[c.By] {
			if order, err = s.orderOf(ctx, app, r, review, pull, c); err != nil {
				return err
			}
		}
		cancelled, err := s.Store.Obey(ctx, review, c.ID, order)
		if s.queuedReview(ctx, cancelled); err != nil {
			return err
		}
	}
	return nil
}

// orderOf also closes a PR of Sentinel's own whose findings are dismissed. That comes first, since it can be repeated.
func (s *Service) orderOf(ctx context.Context, app *App, r store.Repository, review store.Review, pull ghpr.Pull, c ghpr.Command) (store.Order, error) {
	order := store.Order{By: c.By, Reason: c.Reason}
	switch {
	case c.Verb == ghpr.Dismiss && review.Own && c.Findings == nil:
		order.DismissMerged = pull.Fixes
		if r.ReportOnly {
			return order, nil
		}
		if err := app.repo(r).CloseDismissed(ctx, pull, c, s.Check); err != nil {
			return order, err
		}
		return order, s.refreshPullRequests(ctx, app, r)
	case review.Stranger && c.At.Before(review.HeadAt):
		return store.Order{}, nil // its author has not seen this commit, which may have been pushed to catch their word
	case c.Verb == ghpr.Vouch:
		order.Vouch = true
		return order, nil
	}
	ruling, err := s.Store.Ruling(ctx, store.Everything(), review.ID)
	if ruling == nil {
		return order, err
	}
	order.Dismiss = slices.DeleteFunc(ruling.Findings, func(f audit.Finding) bool {
		return c.Findings == nil && !ruling.Fails(f) || c.Findings != nil && !slices.Contains(c.Findings, f.ID)
	})
	for _, f := range order.Dismiss {
		if review.State == store.OfferMerged && f.Addition == nil {
			order.DismissMerged = append(order.DismissMerged, f.ID)
		}
	}
	return order, nil
}
