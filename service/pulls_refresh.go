package service

import (
	"context"
	"errors"
	"time"

	"sentinel/internal/store"
)

// pollPullRequests refreshes a few repositories' PRs each time, to stay well within the rate limit.
func (s *Service) pollPullRequests(ctx context.Context, app *App) error {
	repositories, err := s.Store.WithUnsettledPRs(ctx, min(max(int(s.pollInterval()/time.Minute), 1), 50), 3*s.pollInterval())
	for _, r := range repositories {
		err = errors.Join(err, s.refreshPullRequests(ctx, app, r))
	}
	return err
}

// refreshPullRequests records what people and the repository's CI have made of our PRs.
func (s *Service) refreshPullRequests(ctx context.Context, app *App, r store.Repository) error {
	state, err := app.repo(r).State(ctx, r.Branch)
	if err != nil {
		return err
	}
	if err := s.Store.SavePullRequests(ctx, r.ID, state.PullRequests()); err != nil {
		return err
	}
	return s.refreshCI(ctx, app, r, "")
}

// refreshCI reads the verdict on the PR whose head is the commit, or with none on each PR that awaits one.
func (s *Service) refreshCI(ctx context.Context, app *App, r store.Repository, commit string) error {
	awaiting, err := s.Store.AwaitingCI(ctx, r.ID)
	for _, pr := range awaiting {
		if commit != "" && commit != pr.Head {
			continue
		}
		ci, failure := app.repo(r).CI(ctx, pr.Head)
		if failure == nil {
			failure = s.Store.SetCI(ctx, r.ID, pr.Head, string(ci.State))
		}
		err = errors.Join(err, failure)
	}
	return err
}
