package web

import (
	"context"

	"sentinel/internal/store"
)

func (s *Server) listFindings(c call) (any, error) {
	filter, page, err := s.FindingQuery(c.Request, c.viewer)
	if err != nil {
		return nil, err
	}
	return s.Store.Findings(c.Context(), c.viewer.Scope, filter, page)
}

func (s *Server) readFinding(c call) (any, error) {
	return s.Store.Finding(c.Context(), c.viewer.Scope, c.id())
}

func (s *Server) dismiss(c call) (any, error) {
	var body struct {
		Numbers []int64
		Reason  string
	}
	if err := c.read(&body, `{"numbers": [12], "reason": "test data"}`); err != nil {
		return nil, err
	}
	return nil, s.Dismiss(c.Context(), c.viewer, body.Numbers, body.Reason)
}

func (s *Server) reopen(c call) (any, error) { return nil, decide(c, s.Reopen) }

func (s *Server) release(c call) (any, error) { return nil, decide(c, s.Release) }

func decide(c call, do func(context.Context, store.Viewer, []int64) error) error {
	var body struct{ Numbers []int64 }
	if err := c.read(&body, `{"numbers": [12]}`); err != nil {
		return err
	}
	return do(c.Context(), c.viewer, body.Numbers)
}
