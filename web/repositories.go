package web

import (
	"cmp"
	"strings"

	"sentinel/internal/store"
)

func (s *Server) listRepositories(c call) (any, error) {
	page, err := PageOf(c.Request)
	if err != nil {
		return nil, err
	}
	return s.Store.Repositories(c.Context(), c.viewer.Scope, strings.TrimSpace(c.URL.Query().Get("q")), page)
}

func (s *Server) readRepository(c call) (any, error) {
	return s.Store.Repository(c.Context(), c.viewer.Scope, c.id())
}

func (s *Server) setModes(c call) (any, error) {
	var change store.ModeChange
	if err := c.read(&change, `{"paused": true}`); err != nil {
		return nil, err
	}
	return s.SetModes(c.Context(), c.viewer, c.id(), change)
}

func (s *Server) deleteRepository(c call) (any, error) {
	return nil, s.Delete(c.Context(), c.viewer, c.id())
}

func (s *Server) listPullRequests(c call) (any, error) {
	repository, state, page, err := s.PullQuery(c.Request, c.viewer)
	if err != nil {
		return nil, err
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
