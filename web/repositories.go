package web

import (
	"cmp"

	"sentinel/audit"
	"sentinel/internal/store"
)

func (s *Server) listRepositories(c call) (any, error) {
	q := &query{call: c}
	page := q.page()
	if q.err != nil {
		return nil, q.err
	}
	return s.Store.Repositories(c.Context(), c.viewer.Scope, q.text("q"), page)
}

func (s *Server) readRepository(c call) (any, error) {
	return s.Store.Repository(c.Context(), c.viewer.Scope, c.id())
}

func (s *Server) setModes(c call) (any, error) {
	r, err := s.Store.Repository(c.Context(), c.viewer.Scope, c.id())
	if err := cmp.Or(err, c.read(&r.Modes, `{"paused": true}`)); err != nil {
		return nil, err
	}
	return r, s.Store.SetModes(c.Context(), c.viewer, r.ID, r.Modes)
}

func (s *Server) deleteRepository(c call) (any, error) {
	return nil, s.Delete(c.Context(), c.viewer, c.id())
}

func (s *Server) listPullRequests(c call) (any, error) {
	q := &query{call: c}
	repository, state, page := s.repository(q), oneOf(q, "state", audit.PROpen, audit.PRMerged, audit.PRRefused, audit.PRWithdrawn), q.page()
	if q.err != nil {
		return nil, q.err
	}
	return s.Store.PullRequests(c.Context(), c.viewer.Scope, repository, state, page)
}

func (s *Server) search(c call) (any, error) {
	q := &query{call: c}
	search := store.Query{RepositoryID: s.repository(q), Text: q.text("q"), Limit: cmp.Or(q.number("per_page", 1, store.MaxPageSize), 10)}
	if q.err != nil {
		return nil, q.err
	}
	hits, err := s.Search(c.Context(), c.viewer.Scope, search)
	return store.List[store.Hit]{Items: hits, Total: len(hits)}, err
}
