package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sentinel/ghpr"
	"sentinel/internal/store"
)

// firstContact bounds each of an audit's first requests to GitHub. They are not retried
// in silence: the audit is put back, and its page says why and when it goes on.
const firstContact = 10 * time.Second

var errSilent = fmt.Errorf("%w (no answer in %v)", ghpr.ErrUnavailable, firstContact)

// needsApp is the name of a repository that GitHub does not show without the App.
type needsApp string

func (n needsApp) Error() string {
	return string(n) + " was not found on GitHub: check its name. If it is private, install the App on it"
}

// findRepository settles which repository the audit is of, and whether the App may act on it.
func (r *run) findRepository(ctx context.Context) (err error) {
	if r.repository, err = r.lease.Repository(ctx); err != nil || r.repository.Local {
		return err
	}
	switch {
	case r.cutOff():
		return BadRequest{"Sentinel is offline, so it does not contact github.com: unset SENTINEL_OFFLINE, or audit a folder"}
	case r.repository.InstallationID == 0 && r.repository.Displaced():
		return BadRequest{"another repository has taken this one's name: submit it under its new name, and it keeps its history"}
	case !r.repository.Served && r.lease.Audit.Commit == "":
		if err := r.identify(ctx); err != nil {
			return err
		}
	}
	if r.repository.Served {
		r.app, err = r.App(ctx)
	}
	return err
}

// identify asks GitHub which repository has the submitted name, and whether the App has just been installed on it.
func (r *run) identify(ctx context.Context) error {
	listed, unseen := r.lookUp(ctx, r.repository.Name)
	switch {
	case unseen == nil:
		if err := r.lease.Identify(ctx, store.Listed{GitHubID: listed.ID, Name: listed.FullName}); err != nil {
			return err
		}
	case is[*ghpr.RateLimitError](unseen) && r.repository.Head == "": // it has no history to be mistaken for another's
	case !errors.Is(unseen, ghpr.ErrNoAccess):
		return unseen
	}
	warn(ctx, "look for the App on "+r.lease.Audit.Repository, r.discover(ctx))
	now, err := r.lease.Repository(ctx)
	if r.repository = now; err == nil && !now.Served && errors.Is(unseen, ghpr.ErrNoAccess) {
		return needsApp(now.Name)
	}
	return err
}

// lookUp reads a repository as the public sees it.
func (s *Service) lookUp(ctx context.Context, name string) (ghpr.Repository, error) {
	options := s.GitHub()
	options.Timeout, options.Attempts = firstContact+time.Second, 1
	client, err := ghpr.NewClient("", options)
	if err != nil {
		return ghpr.Repository{}, err
	}
	return briefly(ctx, client.Repo(name).Info)
}

func (r *run) discover(ctx context.Context) error {
	app, err := r.App(ctx)
	if err == nil {
		var on ghpr.Installation
		on, err = briefly(ctx, func(ctx context.Context) (ghpr.Installation, error) {
			return app.InstallationOn(ctx, r.lease.Audit.Repository)
		})
		if err == nil {
			err = r.refresh(ctx, app, on)
		}
	}
	if errors.Is(err, ErrNoApp) || errors.Is(err, ghpr.ErrNoAccess) {
		return nil
	}
	return err
}

// briefly asks GitHub something that a person may be waiting for.
func briefly[T any](ctx context.Context, ask func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, firstContact, errSilent)
	defer cancel()
	answer, err := ask(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return answer, err
}
