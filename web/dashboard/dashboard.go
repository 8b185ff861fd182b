// Package dashboard is the service's pages. They only read, always within the
// viewer's scope: their buttons call the JSON API, and the timeline and the kill
// switch listen on its WebSockets. Everything that they load is embedded.
package dashboard

//go:generate go run github.com/a-h/templ/cmd/templ@v0.3.1118 generate

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/a-h/templ"

	"sentinel/internal/inert"
	"sentinel/internal/store"
	"sentinel/web"
)

type dashboard struct{ *web.Server }

// visit is a signed-in viewer's request.
type visit struct {
	*http.Request
	store.Viewer
	w http.ResponseWriter
}

// page is what a route shows. One without a body has been answered by its route.
type page struct {
	title   string
	section string // the path of the navigation's link to mark
	body    templ.Component
	charts  bool
	still   bool // nothing on it changes, or asking again costs a call to GitHub
}

type route func(visit) (page, error)

// Mount puts the pages on the server.
func Mount(server *web.Server) {
	d, mux := dashboard{server}, http.NewServeMux()
	for pattern, route := range d.routes() {
		mux.Handle(pattern, d.signedIn(route))
	}
	mux.HandleFunc("GET /login", d.askToSignIn)
	mux.HandleFunc("POST /login", d.signIn)
	mux.HandleFunc("GET /assets/{version}/{file...}", serveAsset)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		d.problem(w, r, http.StatusNotFound, "there is no page at this address")
	})
	server.ErrorPage = d.problem
	server.Mount(mux)
}

func (d dashboard) routes() map[string]route {
	return map[string]route{
		"GET /{$}":                          d.overview,
		"GET /setup":                        d.setup,
		"GET /setup/model":                  d.setup,
		"POST /setup/model":                 d.checkModel,
		"GET /activity":                     d.activity,
		"GET /repositories":                 d.repositories,
		"GET /repositories/{id}":            d.repository,
		"GET /findings":                     d.findings,
		"GET /findings/{id}":                d.finding,
		"GET /confirm/dismissal":            d.previewDismissal,
		"GET /confirm/release":              d.previewRelease,
		"GET /repositories/{id}/disclosure": d.previewDisclosure,
		"GET /pull-requests":                d.pullRequests,
		"GET /reviews":                      d.reviews,
		"GET /reviews/{id}":                 d.review,
		"GET /audits":                       d.audits,
		"GET /audits/{id}":                  d.audit,
		"GET /audits/{id}/findings/{key}":   d.reported,
		"GET /audits/{id}/traces":           d.traces,
		"GET /audits/{id}/traces.jsonl":     d.exportTraces,
	}
}

func (d dashboard) signedIn(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		viewer, err := d.Viewer(r)
		if errors.Is(err, web.ErrSignedOut) {
			sendToSignIn(w, r)
			return
		}
		var p page
		if err == nil {
			p, err = route(visit{r, viewer, w})
		}
		if err == nil && p.body != nil {
			err = d.show(visit{r, viewer, w}, http.StatusOK, p)
		}
		if err != nil {
			status, message := web.Explain(err)
			d.problem(w, r, status, message)
		}
	})
}

func (d dashboard) show(v visit, status int, p page) error {
	setting, err := d.Store.Switch(v.Context())
	if err != nil {
		return err
	}
	return render(v.w, v.Request, status, layout(v, setting, p))
}

// problem shows why a request failed: within the navigation if the viewer is known and Postgres answers.
func (d dashboard) problem(w http.ResponseWriter, r *http.Request, status int, message string) {
	p := page{title: http.StatusText(status), body: problemPage(status, message), still: true}
	if r.Header.Get("Authorization") == "" { // asking again would count a wrong token twice
		if viewer, err := d.Viewer(r); err == nil && d.show(visit{r, viewer, w}, status, p) == nil {
			return
		}
	}
	if status == http.StatusUnauthorized { // the way on is to sign in
		p = d.signInPage(r, message)
	}
	if render(w, r, status, bare(r, p)) != nil {
		http.Error(w, message, status)
	}
}

// render sends a whole page or nothing. templ escapes markup; this also takes out
// the characters with which a file could make its code read in another order.
func render(w http.ResponseWriter, r *http.Request, status int, c templ.Component) error {
	var html bytes.Buffer
	if err := c.Render(r.Context(), &html); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, inert.Terminal(html.String())) // it fails only when the client has gone
	return nil
}

// id is the number in the path. Nothing has the 0 that it gives for other text.
func (v visit) id() int64 {
	id, _ := strconv.ParseInt(v.PathValue("id"), 10, 64)
	return id
}

func theme(r *http.Request) string {
	if cookie, err := r.Cookie("sentinel_theme"); err == nil && (cookie.Value == "light" || cookie.Value == "dark") {
		return cookie.Value
	}
	return "system"
}
