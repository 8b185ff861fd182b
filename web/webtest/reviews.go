package webtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"sentinel/internal/config"
	"sentinel/internal/store"
)

// WithReviews has a service review pull requests.
func WithReviews(s *config.Settings) { s.Reviews = true }

// AwaitReview waits until a pull request's latest run has ended, and the review meets any further conditions.
func (c Client) AwaitReview(repository string, number int, conditions ...func(store.Review) bool) (review store.Review) {
	c.T.Helper()
	c.Until(fmt.Sprint("the review of ", repository, " #", number), func() bool {
		var reviews store.List[store.Review]
		_ = json.Unmarshal([]byte(c.Do(http.MethodGet, "/api/reviews?repo="+repository, "").Body), &reviews) // 404 until it is known
		i := slices.IndexFunc(reviews.Items, func(r store.Review) bool { return r.Number == number })
		if i < 0 {
			return false
		}
		review = reviews.Items[i]
		return review.AuditID != "" && review.AuditState.Ended() &&
			!slices.ContainsFunc(conditions, func(holds func(store.Review) bool) bool { return !holds(review) })
	})
	return review
}

// After is the condition that a review has run again.
func After(earlier store.Review) func(store.Review) bool {
	return func(r store.Review) bool { return r.AuditID != earlier.AuditID }
}

// Of is the condition that a review is of a commit.
func Of(commit string) func(store.Review) bool {
	return func(r store.Review) bool { return r.Head == commit }
}
