package web

import (
	"cmp"
	"fmt"
	"io"
	"mime"
	"path"
	"strings"

	"sentinel/audit"
	"sentinel/graph"
	"sentinel/internal/report"
	"sentinel/internal/store"
	"sentinel/service"
)

func (s *Server) submit(c call) (any, error) {
	var body service.Submission
	if err := c.read(&body, `{"repo": "owner/name", "branch": "main"}`); err != nil {
		return nil, err
	}
	id, err := s.Submit(c.Context(), c.viewer, body)
	return accepted{id}, err
}

func (s *Server) listAudits(c call) (any, error) {
	filter, page, err := s.AuditQuery(c.Request, c.viewer)
	if err != nil {
		return nil, err
	}
	return s.Store.Audits(c.Context(), c.viewer.Scope, filter, page)
}

// record is embedded one level deeper than the report, whose fields of the same name therefore win.
type record struct{ store.Audit }

func (s *Server) readAudit(c call) (any, error) {
	a, r, err := s.Report(c.Context(), c.viewer.Scope, c.PathValue("id"))
	r.Branch = cmp.Or(r.Branch, a.Branch)
	return struct {
		record
		audit.Report
	}{record{a}, r}, err
}

func (s *Server) sarif(c call) (any, error) {
	a, r, err := s.Report(c.Context(), c.viewer.Scope, c.PathValue("id"))
	if err != nil {
		return nil, err
	}
	c.download("application/sarif+json", "sentinel-"+a.ID+".sarif")
	_ = report.Write(c.w, report.SARIF, r, report.Options{Rules: graph.Catalogue(), Version: s.version}) // it fails only when the client has gone
	return answered{}, nil
}

func (c call) download(kind, name string) {
	c.w.Header().Set("Content-Type", kind)
	c.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

func (s *Server) listPatches(c call) (any, error) {
	patches, err := s.Patches(c.Context(), c.viewer.Scope, c.PathValue("id"))
	names := store.List[string]{Items: []string{}, Total: len(patches)}
	for _, patch := range patches {
		names.Items = append(names.Items, patch.Name)
	}
	return names, err
}

// readPatch takes a patch's name within the folder, or the ID of its change.
func (s *Server) readPatch(folder string) route {
	return func(c call) (any, error) {
		a, err := s.Store.Audit(c.Context(), c.viewer.Scope, c.PathValue("id"))
		if err != nil {
			return nil, err
		}
		patches, err := s.Patches(c.Context(), c.viewer.Scope, a.ID)
		for _, patch := range patches {
			if name := c.PathValue("name"); patch.Name == path.Join(folder, name) || strings.HasSuffix(patch.Name, "-"+name+".patch") {
				// The name says what the patch is for, among others in a folder of downloads.
				c.download("text/x-patch", fmt.Sprintf("%s-%.7s-%s", path.Base(a.Repository), a.Commit, strings.ReplaceAll(patch.Name, "/", "-")))
				_, _ = io.WriteString(c.w, patch.Content)
				return answered{}, nil
			}
		}
		return nil, cmp.Or(err, store.ErrNotFound)
	}
}

func (s *Server) traces(c call) (any, error) {
	if _, err := s.Store.Audit(c.Context(), c.viewer.Scope, c.PathValue("id")); err != nil {
		return nil, err
	}
	traces, err := s.Store.Traces(c.Context(), c.viewer.Scope, c.PathValue("id"))
	return store.List[audit.Trace]{Items: traces, Total: len(traces)}, err
}

func (s *Server) cancel(c call) (any, error) {
	return nil, s.Cancel(c.Context(), c.viewer, c.PathValue("id"))
}

func (s *Server) resume(c call) (any, error) {
	return accepted{c.PathValue("id")}, s.Resume(c.Context(), c.viewer, c.PathValue("id"))
}

func (s *Server) rerun(c call) (any, error) {
	id, err := s.Rerun(c.Context(), c.viewer, c.PathValue("id"))
	return accepted{id}, err
}
