package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"sentinel/ghpr"
	"sentinel/internal/store"
)

// Deliver stores a verified webhook for a worker to act on, and reports whether it is the first with its ID.
func (s *Service) Deliver(ctx context.Context, d ghpr.Delivery) (fresh bool, err error) {
	event, err := d.Parse()
	if err != nil {
		return false, BadRequest{err.Error()}
	}
	// A poll makes up for the loss of any webhook but this one.
	stored := store.Delivery{ID: d.ID, Durable: event.Kind == ghpr.SignInRevoked}
	if event.Kind != ghpr.Ignored {
		if stored.Body, err = json.Marshal(event); err != nil {
			return false, err
		}
	}
	if fresh, err = s.Store.AddDelivery(ctx, stored); fresh && stored.Body != nil {
		go s.announce(ctx, deliveryTopic)
	}
	return fresh, err
}

// actOnDeliveries works off the stored webhooks. Equal ones in a batch are acted on once.
func (s *Service) actOnDeliveries(ctx context.Context) error {
	for {
		batch, err := s.Store.TakeDeliveries(ctx, 200)
		if err != nil || len(batch) == 0 {
			return err
		}
		var finished []string
		results := map[string]error{}
		for _, d := range batch {
			result, seen := results[string(d.Body)]
			if !seen {
				result = s.actOn(ctx, d.Body)
				results[string(d.Body)] = result
				warn(ctx, "act on webhook "+d.ID, result)
			}
			if result == nil || errors.Is(result, ghpr.ErrNoAccess) {
				finished = append(finished, d.ID)
			}
		}
		if err := s.Store.FinishDeliveries(ctx, finished); err != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond) // so that a burst is taken in batches
	}
}

func (s *Service) actOn(ctx context.Context, body []byte) error {
	var e ghpr.Event
	if err := json.Unmarshal(body, &e); err != nil {
		return err
	}
	app, err := s.App(ctx)
	if err != nil {
		return err
	}
	switch e.Kind {
	case ghpr.SignInRevoked:
		return s.Store.EndSessionsOf(ctx, e.Sender)
	case ghpr.Uninstalled:
		return s.uninstall(ctx, app, e.Installation.ID)
	case ghpr.Pushed, ghpr.CheckRerequested, ghpr.PRChanged, ghpr.CIEnded, ghpr.PROffered, ghpr.Commanded, ghpr.MergeQueued:
		return s.actOnRepository(ctx, app, e)
	}
	app.Forget(e.Installation.ID)
	return s.RefreshInstallation(ctx, e.Installation.ID)
}

func (s *Service) actOnRepository(ctx context.Context, app *App, e ghpr.Event) error {
	r, err := s.Store.RepositoryOnGitHub(ctx, e.Repository.ID)
	if errors.Is(err, store.ErrNotFound) || err == nil && r.InstallationID == 0 {
		return s.adopt(ctx, e.Installation.ID)
	}
	if err != nil || !r.Served {
		return err
	}
	if err := s.actOnOffer(ctx, app, r, e); err != nil {
		return err
	}
	switch {
	case e.Kind == ghpr.PRChanged && e.Sender == app.Credentials.Slug+"[bot]":
		return nil // the audit that wrote it has recorded it
	case e.Kind == ghpr.PRChanged:
		return s.refreshPullRequests(ctx, app, r)
	case e.Kind == ghpr.CIEnded:
		return s.refreshCI(ctx, app, r, e.Commit)
	case e.Branch == "", e.Branch != r.Branch && e.Branch != r.DefaultBranch && e.Branch != e.Repository.DefaultBranch:
		return nil
	}
	return s.trigger(ctx, r, store.Pushed, e.Sender)
}

// adopt catches up on an installation whose own webhook was missed or is late.
func (s *Service) adopt(ctx context.Context, installation int64) error {
	known, err := s.Store.Installations(ctx)
	if err != nil {
		return fmt.Errorf("list the installations: %w", err)
	}
	for _, i := range known {
		if i.ID == installation && (!i.Allowed || i.Suspended) {
			return nil
		}
	}
	return s.RefreshInstallation(ctx, installation)
}

// trigger queues an audit that no person asked for.
func (s *Service) trigger(ctx context.Context, r store.Repository, why store.Trigger, by string) error {
	if r.Paused || r.Archived {
		return nil
	}
	_, err := s.enqueue(ctx, store.Request{RepositoryID: r.ID, Trigger: why, By: by})
	return err
}
