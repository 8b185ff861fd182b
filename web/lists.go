package web

import (
	"net/http"

	"sentinel/audit"
	"sentinel/internal/store"
)

func queryOf(r *http.Request, viewer store.Viewer) *query {
	return &query{call: call{Request: r, viewer: viewer}}
}

// PageOf reads page and per_page from a request's URL.
func PageOf(r *http.Request) (store.Page, error) {
	q := queryOf(r, store.Viewer{})
	page := q.page()
	return page, q.err
}

// FindingQuery reads which findings a request's URL asks for.
func (s *Server) FindingQuery(r *http.Request, viewer store.Viewer) (store.FindingFilter, store.Page, error) {
	q := queryOf(r, viewer)
	filter := store.FindingFilter{
		RepositoryID: s.repository(q), Rule: q.text("rule"), Advisory: q.text("advisory"), Text: q.text("q"),
		State:      oneOf(q, "state", store.FindingOpen, store.FindingDismissed, store.FindingFixed),
		Severity:   oneOf(q, "severity", audit.Severities()...),
		Confidence: oneOf(q, "confidence", audit.Confidences()...),
		Analyst:    oneOf(q, "analyst", audit.Security, audit.Quality, audit.Tests),
		Held:       oneOf(q, "held", "true", "false") == "true",
	}
	if counted := oneOf(q, "counted", "true", "false"); counted != "" {
		filter.Counted = new(counted == "true")
	}
	page := q.page()
	return filter, page, q.err
}

// AuditQuery reads which audits a request's URL asks for.
func (s *Server) AuditQuery(r *http.Request, viewer store.Viewer) (store.AuditFilter, store.Page, error) {
	q := queryOf(r, viewer)
	filter := store.AuditFilter{RepositoryID: s.repository(q), State: oneOf(q, "state", store.Queued, store.Running, store.Done, store.Halted, store.Failed)}
	page := q.page()
	return filter, page, q.err
}

// PullQuery reads which PRs a request's URL asks for.
func (s *Server) PullQuery(r *http.Request, viewer store.Viewer) (repository int64, state audit.PRState, page store.Page, err error) {
	q := queryOf(r, viewer)
	repository, state, page = s.repository(q), oneOf(q, "state", audit.PROpen, audit.PRMerged, audit.PRRefused, audit.PRWithdrawn), q.page()
	return repository, state, page, q.err
}
