package web

import (
	"net/http"

	"sentinel/audit"
	"sentinel/internal/store"
)

// ReviewQuery reads which reviews a request's URL asks for.
func (s *Server) ReviewQuery(r *http.Request, viewer store.Viewer) (store.ReviewFilter, store.Page, error) {
	q := queryOf(r, viewer)
	filter := store.ReviewFilter{RepositoryID: s.repository(q), State: oneOf(q, "state", store.OfferOpen, store.OfferClosed, store.OfferMerged)}
	page := q.page()
	return filter, page, q.err
}

func (s *Server) listReviews(c call) (any, error) {
	filter, page, err := s.ReviewQuery(c.Request, c.viewer)
	if err != nil {
		return nil, err
	}
	return s.Store.Reviews(c.Context(), c.viewer.Scope, filter, page)
}

func (s *Server) readReview(c call) (any, error) {
	review, err := s.Store.Review(c.Context(), c.viewer.Scope, c.id())
	if err != nil {
		return nil, err
	}
	ruling, err := s.Store.Ruling(c.Context(), c.viewer.Scope, review.ID)
	return struct {
		store.Review
		Ruling *audit.Ruling `json:"ruling"`
	}{review, ruling}, err
}
