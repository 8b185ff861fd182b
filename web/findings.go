package web

import (
	"context"

	"sentinel/audit"
	"sentinel/internal/store"
)

func (s *Server) listFindings(c call) (any, error) {
	q := &query{call: c}
	filter := store.FindingFilter{
		RepositoryID: s.repository(q), Rule: q.text("rule"), Advisory: q.text("advisory"), Text: q.text("q"),
		State:    oneOf(q, "state", store.FindingOpen, store.FindingDismissed, store.FindingFixed),
		Severity: oneOf(q, "severity", audit.Severities()...),
		Analyst:  oneOf(q, "analyst", audit.Security, audit.Quality, audit.Tests),
		Held:     oneOf(q, "held", "true", "false") == "true",
	}
	page := q.page()
	if q.err != nil {
		return nil, q.err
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
