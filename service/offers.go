package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sentinel/ghpr"
	"sentinel/internal/store"
)

const verdictTopic Topic = "verdicts"

func (s *Service) reviews(r store.Repository) bool {
	return s.Settings.Reviews && !r.Paused && !r.Archived
}

// readOffer brings one pull request's review in line with GitHub, and obeys its new commands if asked to read them.
func (s *Service) readOffer(ctx context.Context, app *App, r store.Repository, number int, commands bool) error {
	if !s.reviews(r) {
		return nil // a poll catches up afterwards
	}
	unlock, err := s.lock(ctx, fmt.Sprint("offer:", r.ID, "/", number)) // so that an older reading is not saved last
	if err != nil {
		return err
	}
	defer unlock()
	pull, err := app.repo(r).Pull(ctx, number)
	if err != nil {
		return err
	}
	offer := store.Offer{Number: number, Title: pull.Title, URL: pull.URL, Author: pull.Author, Stranger: pull.Stranger,
		Own: pull.Fixes != nil, State: store.OfferClosed, Base: pull.Base, Head: pull.Head, HeadAt: pull.Updated}
	if pull.Open {
		offer.State = store.OfferOpen
	} else if pull.Merged {
		offer.State = store.OfferMerged
	}
	review, cancelled, err := s.Store.SaveOffer(ctx, r.ID, offer)
	if s.queuedReview(ctx, cancelled); err != nil || !commands {
		return err
	}
	if err := s.obey(ctx, app, r, review, pull); err != nil {
		return err
	}
	if time.Since(pull.Updated) < 2*time.Second { // GitHub's time is in whole seconds, so a next update may not move it
		return nil
	}
	return s.Store.MarkRead(ctx, review.ID, pull.Updated)
}

// queuedReview stops the runs that a review has cancelled, and has a worker take it.
func (s *Service) queuedReview(ctx context.Context, cancelled []string) {
	for _, id := range cancelled {
		s.announce(ctx, cancelTopic(id))
	}
	s.announce(ctx, verdictTopic)
}

// RepeatReview reviews an open pull request again.
func (s *Service) RepeatReview(ctx context.Context, by store.Viewer, id int64) (store.Review, error) {
	review, err := s.Store.Review(ctx, by.Scope, id)
	if err != nil {
		return review, err
	} else if review.State != store.OfferOpen {
		return review, fmt.Errorf("%w: the pull request is %s", store.ErrConflict, review.State)
	}
	if err := s.Check(ctx); err != nil {
		return review, err
	}
	if err := s.repeatReview(ctx, review, by.Login); err != nil {
		return review, err
	}
	return s.Store.Review(ctx, by.Scope, id)
}

func (s *Service) repeatReview(ctx context.Context, review store.Review, by string) error {
	cancelled, err := s.Store.RepeatReview(ctx, review.ID, by)
	s.queuedReview(ctx, cancelled)
	return err
}

// actOnOffer does what a webhook means for reviews.
func (s *Service) actOnOffer(ctx context.Context, app *App, r store.Repository, e ghpr.Event) error {
	switch e.Kind {
	case ghpr.PROffered, ghpr.PRChanged, ghpr.Commanded:
		return s.readOffer(ctx, app, r, e.Number, e.Kind == ghpr.Commanded)
	case ghpr.MergeQueued, ghpr.CheckRerequested:
		if !s.reviews(r) {
			return nil
		}
	default:
		return nil
	}
	reviews, err := s.Store.ReviewsOf(ctx, r.ID, e.Number, e.Commit)
	for _, review := range reviews {
		if e.Kind == ghpr.MergeQueued {
			err = errors.Join(err, s.carryOver(ctx, app, r, review, e.Commit))
		} else {
			err = errors.Join(err, s.repeatReview(ctx, review, e.Sender))
		}
	}
	return err
}

// carryOver repeats a pull request's verdict on the commit that the merge queue made of it, which would otherwise wait for the check.
func (s *Service) carryOver(ctx context.Context, app *App, r store.Repository, review store.Review, commit string) error {
	ruling, err := s.Store.Ruling(ctx, store.Everything(), review.ID)
	if err != nil || ruling == nil || review.RuledOn != review.Head {
		return err
	}
	post, err := s.posting(ctx, r, review, *ruling)
	if err != nil {
		return err
	}
	post.Commit, post.CheckOnly = commit, true
	return app.repo(r).PostReview(ctx, post, s.Check)
}

// Lacking says, by account, which permissions and events an installation lacks. It is empty if GitHub does not say.
func (s *Service) Lacking(ctx context.Context, app *App) map[string]ghpr.Lacks {
	if s.cutOff() {
		return nil
	}
	lacking, err := briefly(ctx, func(ctx context.Context) (map[string]ghpr.Lacks, error) { return app.Lacking(ctx, s.GetsWebhooks()) })
	warn(ctx, "read the App's permissions", err)
	return lacking
}

// pollOffers reads the pull requests that have changed, in as many repositories as the rate limit bears.
func (s *Service) pollOffers(ctx context.Context, app *App) error {
	if !s.Settings.Reviews {
		return nil
	}
	due, err := s.Store.DueForReviews(ctx, max(int(30*s.pollInterval()/time.Minute), 30))
	for _, r := range due {
		err = errors.Join(err, s.pollOffersOf(ctx, app, r))
	}
	return err
}

func (s *Service) pollOffersOf(ctx context.Context, app *App, r store.PolledRepository) error {
	const slack = 5 * time.Minute // for clocks that differ, and listings that lag
	began := time.Now()
	updated, err := app.repo(r.Repository).UpdatedPulls(ctx, r.ReviewsSince)
	if err != nil {
		return err
	}
	unread, err := s.Store.Unread(ctx, r.ID, updated)
	for _, number := range unread {
		err = errors.Join(err, s.readOffer(ctx, app, r.Repository, number, true))
	}
	if err != nil {
		return err
	}
	return s.Store.PolledReviews(ctx, r.ID, began.Add(-slack))
}
