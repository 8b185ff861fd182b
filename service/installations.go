package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sentinel/ghpr"
	"sentinel/internal/store"
)

// RefreshInstallation brings one installation in line with GitHub, and queues audits of its new
// and changed repositories. The ID is checked with GitHub, so it may come from a browser.
func (s *Service) RefreshInstallation(ctx context.Context, id int64) error {
	app, err := s.App(ctx)
	if err != nil {
		return err
	}
	i, err := app.Installation(ctx, id)
	if errors.Is(err, ghpr.ErrNoAccess) {
		// A revoked key is refused in the same way, and is no reason to delete anything.
		all, err := app.Installations(ctx)
		if err != nil || slices.ContainsFunc(all, func(c ghpr.Installation) bool { return c.ID == id }) {
			return err
		}
		return s.uninstall(ctx, app, id)
	} else if err != nil {
		return err
	}
	return s.refresh(ctx, app, i)
}

func (s *Service) uninstall(ctx context.Context, app *App, id int64) error {
	unlock, err := s.lock(ctx, fmt.Sprint("installation:", id))
	if err != nil {
		return err
	}
	defer unlock()
	app.Forget(id)
	defer s.announce(ctx, deletionTopic)
	return s.Store.DeleteInstallation(ctx, id)
}

func (s *Service) refresh(ctx context.Context, app *App, i ghpr.Installation) error {
	unlock, err := s.lock(ctx, fmt.Sprint("installation:", i.ID)) // so that a poll and a webhook do not both queue an audit
	if err != nil {
		return err
	}
	defer unlock()
	allowed := s.allows(app, i)
	err = s.Store.SaveInstallation(ctx, store.Installation{ID: i.ID, Account: i.Account, Allowed: allowed, Suspended: i.Suspended})
	if err != nil || !allowed || i.Suspended {
		return err
	}
	known, err := s.Store.Installed(ctx, i.ID)
	if err != nil {
		return err
	}
	current, err := app.Repositories(ctx, i.ID)
	if err != nil {
		return err
	}
	left := map[int64]store.Repository{}
	for _, r := range known {
		left[r.GitHubID] = r
	}
	for _, listed := range current {
		err = errors.Join(err, s.refreshRepository(ctx, app, i.ID, left[listed.ID], listed))
		delete(left, listed.ID)
	}
	for _, r := range left {
		err = errors.Join(err, s.remove(ctx, app, r))
	}
	return err
}

// remove deletes a repository that its installation no longer lists. It asks
// again first, since a list that changes between two pages can skip one.
func (s *Service) remove(ctx context.Context, app *App, r store.Repository) error {
	on, err := app.InstallationOn(ctx, r.Name)
	if err != nil && !errors.Is(err, ghpr.ErrNoAccess) || err == nil && on.ID == r.InstallationID && !r.Displaced() {
		return err
	}
	defer s.announce(ctx, deletionTopic)
	return s.Store.Uninstall(ctx, r.InstallationID, r.ID)
}

// refreshRepository takes what the store has of a listed repository, which for a new one is nothing.
func (s *Service) refreshRepository(ctx context.Context, app *App, installation int64, r store.Repository, listed ghpr.Repository) (err error) {
	now := store.Listed{GitHubID: listed.ID, Name: listed.FullName, Private: listed.Private, Archived: listed.Archived, DefaultBranch: listed.DefaultBranch}
	otherDefault := r.DefaultBranch != listed.DefaultBranch
	if now != (store.Listed{GitHubID: r.GitHubID, Name: r.Name, Private: r.Private, Archived: r.Archived, DefaultBranch: r.DefaultBranch}) {
		if r, err = s.Store.Install(ctx, installation, now); err != nil {
			return err
		}
	}
	switch {
	case r.PushedAt == nil:
		err = s.trigger(ctx, r, store.Installed, "")
	case r.Paused || r.Archived:
		return nil
	case otherDefault:
		err = s.trigger(ctx, r, store.Pushed, "")
	// GitHub's time is in whole seconds, so a push soon after the last may not move it.
	case r.PushedAt.Equal(listed.PushedAt) && time.Since(listed.PushedAt) > 2*s.pollInterval()+time.Minute:
		return nil
	default:
		err = s.triggerIfMoved(ctx, app, r)
	}
	if err != nil {
		return err
	}
	return s.Store.SawPush(ctx, r.ID, listed.PushedAt)
}

func (s *Service) triggerIfMoved(ctx context.Context, app *App, r store.Repository) error {
	head, err := app.repo(r).Head(ctx, cmp.Or(r.Branch, r.DefaultBranch))
	if err != nil && !errors.Is(err, ghpr.ErrNoAccess) {
		return err
	}
	latest, err := s.Store.LatestAudit(ctx, r.ID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if aboutToPin := err == nil && !latest.State.Ended() && latest.Commit == ""; aboutToPin || latest.Commit == head || r.Head == head {
		return nil
	}
	return s.trigger(ctx, r, store.Pushed, "")
}
