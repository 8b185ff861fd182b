package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"sentinel/ghpr"
)

const pollChore = "poll"

// pollInterval is short when polling is the only news, and long when it only catches up on missed webhooks.
func (s *Service) pollInterval() time.Duration {
	switch {
	case s.Settings.PollInterval > 0:
		return s.Settings.PollInterval
	case !s.GetsWebhooks():
		return time.Minute
	}
	return 10 * time.Minute
}

// PollSoon has a worker ask GitHub for news now.
func (s *Service) PollSoon(ctx context.Context) error {
	err := s.Store.MakeDue(ctx, pollChore)
	s.announce(ctx, pollTopic)
	return err
}

// poll does all that webhooks would have led to.
func (s *Service) poll(ctx context.Context) error {
	app, err := s.App(ctx)
	if errors.Is(err, ErrNoApp) || s.cutOff() {
		return nil
	} else if err != nil {
		return err
	}
	known, err := s.Store.Installations(ctx) // before GitHub is asked, so that one added meanwhile is not taken for removed
	if err != nil {
		return err
	}
	current, err := app.Installations(ctx)
	if err != nil {
		return err
	}
	for _, i := range current {
		err = errors.Join(err, s.refresh(ctx, app, i))
	}
	for _, i := range known {
		if !slices.ContainsFunc(current, func(c ghpr.Installation) bool { return c.ID == i.ID }) {
			err = errors.Join(err, s.RefreshInstallation(ctx, i.ID))
		}
	}
	return errors.Join(err, s.pollOffers(ctx, app), s.pollPullRequests(ctx, app))
}
