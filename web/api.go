package web

import (
	_ "embed"
	"net/http"
	"strings"

	"go.yaml.in/yaml/v3"

	"sentinel/internal/report"
	"sentinel/internal/store"
)

//go:embed openapi.yaml
var description []byte

// call is a request to the API from a known viewer.
type call struct {
	*http.Request
	w      http.ResponseWriter
	viewer store.Viewer
}

// route returns what to send as JSON with status 200, or one of the answers below, or nil for 204.
type route func(call) (any, error)

type (
	// accepted is the answer to a request that has queued an audit.
	accepted struct {
		ID string `json:"id"`
	}
	// answered says that the route has written the response itself.
	answered struct{}
)

func (s *Server) routes() map[string]route {
	return map[string]route{
		"GET /api/openapi.json": describe,

		"POST /api/audits":                             s.submit,
		"GET /api/audits":                              s.listAudits,
		"GET /api/audits/{id}":                         s.readAudit,
		"GET /api/audits/{id}/events":                  s.auditEvents,
		"GET /api/audits/{id}/sarif":                   s.sarif,
		"GET /api/audits/{id}/patches":                 s.listPatches,
		"GET /api/audits/{id}/patches/{name}":          s.readPatch(""),
		"GET /api/audits/{id}/patches/unproven/{name}": s.readPatch(report.UnprovenFolder),
		"GET /api/audits/{id}/traces":                  s.traces,
		"POST /api/audits/{id}/cancel":                 s.cancel,
		"POST /api/audits/{id}/resume":                 s.resume,
		"POST /api/audits/{id}/rerun":                  s.rerun,

		"GET /api/repositories":         s.listRepositories,
		"GET /api/repositories/{id}":    s.readRepository,
		"PATCH /api/repositories/{id}":  s.setModes,
		"DELETE /api/repositories/{id}": s.deleteRepository,
		"GET /api/pull-requests":        s.listPullRequests,
		"GET /api/reviews":              s.listReviews,
		"GET /api/reviews/{id}":         s.readReview,
		"GET /api/search":               s.search,

		"GET /api/findings":          s.listFindings,
		"GET /api/findings/{id}":     s.readFinding,
		"POST /api/findings/dismiss": s.dismiss,
		"POST /api/findings/reopen":  s.reopen,
		"POST /api/findings/release": s.release,

		"GET /api/kill-switch":        s.readSwitch,
		"PUT /api/kill-switch":        s.setSwitch,
		"GET /api/kill-switch/events": s.switchEvents,
		"GET /api/status":             s.status,
		"GET /api/actions":            s.listActions,
		"POST /api/app/form":          s.appForm,
	}
}

func (s *Server) api(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		viewer, err := s.Viewer(r)
		var body any
		if err == nil {
			body, err = route(call{r, w, viewer})
		}
		if err != nil {
			writeError(w, err)
			return
		}
		switch body := body.(type) {
		case answered:
		case nil:
			w.WriteHeader(http.StatusNoContent)
		case accepted:
			w.Header().Set("Location", "/api/audits/"+body.ID)
			writeJSON(w, http.StatusAccepted, body)
		default:
			writeJSON(w, http.StatusOK, body)
		}
	})
}

func (s *Server) noRoute(c call) (any, error) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: c.URL}); pattern != c.Pattern {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return nil, refusal{http.StatusNotFound, "there is no such route: /api/openapi.json lists them"}
	}
	c.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return nil, refusal{http.StatusMethodNotAllowed, "this route takes " + strings.Join(allowed, " or ")}
}

func describe(call) (document any, err error) {
	err = yaml.Unmarshal(description, &document)
	return document, err
}
