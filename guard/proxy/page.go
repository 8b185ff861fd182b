package proxy

import (
	_ "embed" // the page
	"encoding/json"
	"html/template"
	"net/http"
	"time"

	"sentinel/guard/session"
	"sentinel/internal/inert"
)

//go:embed page.html
var pageSource string

func (p *Proxy) list(w http.ResponseWriter, r *http.Request, client string) (session.Listing, bool) {
	list, err := p.Store.List(r.Context(), client)
	if err != nil {
		p.Log.Warn("the sessions could not be listed", "error", err)
		problem{http.StatusServiceUnavailable, "store_unavailable", "The sessions could not be read. The guard's log has the cause."}.write(w)
	}
	return list, err == nil
}

func (p *Proxy) listing(w http.ResponseWriter, r *http.Request, client string) {
	if list, ok := p.list(w, r, client); ok {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(list)
	}
}

func (p *Proxy) page(w http.ResponseWriter, r *http.Request, client string) {
	list, ok := p.list(w, r, client)
	if !ok {
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; base-uri 'none'")
	page := template.Must(template.New("page").Funcs(template.FuncMap{
		"text": inert.Line,
		"when": func(t time.Time) string { return t.UTC().Format("Jan 2 15:04:05") },
	}).Parse(pageSource))
	_ = page.Execute(w, map[string]any{"List": list, "Config": p.Config, "All": client == session.Everyone, "Limit": session.Listed})
}
