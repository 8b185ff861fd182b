package githubtest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// BrowseAs picks who the browser is signed in to GitHub as. At first it is Maintainer.
func (s *Server) BrowseAs(login string) {
	defer s.lock()()
	s.browser = s.user(login)
}

// addPages serves what a browser sees. Creating and installing the App each
// take a click on #confirm; signing in redirects at once, as for a returning user.
func (s *Server) addPages() {
	for pattern, handle := range map[string]http.HandlerFunc{
		"POST /settings/apps/new":                     s.newAppPage,
		"POST /organizations/{org}/settings/apps/new": s.newAppPage,
		"/apps/{slug}/installations/new":              s.installPage,
		"GET /login/oauth/authorize":                  s.authorize,
		"POST /login/oauth/access_token":              s.accessToken,
	} {
		s.mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
			defer s.lock()()
			handle(w, request)
		})
	}
}

func confirmPage(w http.ResponseWriter, title, field, value string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(w, `<!doctype html><html lang="en"><title>%[1]s</title><h1>%[1]s</h1><form method="post">`+
		`<input type="hidden" name="%[2]s" value="%[3]s"><button id="confirm" name="confirm" value="yes">%[1]s</button></form></html>`,
		html.EscapeString(title), field, html.EscapeString(value))
}

func redirect(w http.ResponseWriter, request *http.Request, to string, query url.Values) {
	joint := "?"
	if strings.Contains(to, "?") {
		joint = "&"
	}
	http.Redirect(w, request, to+joint+query.Encode(), http.StatusFound)
}

func (s *Server) newAppPage(w http.ResponseWriter, request *http.Request) {
	field := request.PostFormValue("manifest")
	a, err := s.newApp(field, cmp.Or(request.PathValue("org"), s.browser.login))
	switch {
	case err != nil:
		http.Error(w, "Invalid GitHub App configuration: "+err.Error(), http.StatusUnprocessableEntity)
	case request.PostFormValue("confirm") == "":
		confirmPage(w, "Create GitHub App", "manifest", field)
	default:
		code := rand.Text()
		s.manifests[code] = a
		redirect(w, request, a.manifest.Redirect, url.Values{"code": {code}, "state": {request.FormValue("state")}})
	}
}

// installPage installs the App on every repository of the first one's owner.
func (s *Server) installPage(w http.ResponseWriter, request *http.Request) {
	switch {
	case s.app == nil || s.app.Slug != request.PathValue("slug") || len(s.repos) == 0:
		http.NotFound(w, request)
	case request.PostFormValue("confirm") == "":
		confirmPage(w, "Install", "repositories", "all")
	default:
		i := s.install(filter(s.repos, func(r *Repo) bool { return r.owner() == s.repos[0].owner() }))
		if s.app.manifest.Setup == "" {
			fmt.Fprintln(w, "Installed.")
			return
		}
		redirect(w, request, s.app.manifest.Setup, url.Values{"installation_id": {fmt.Sprint(i.id)}, "setup_action": {"install"}})
	}
}

func (s *Server) authorize(w http.ResponseWriter, request *http.Request) {
	callback := request.FormValue("redirect_uri")
	// An App from CreateApp has registered no callback, and takes any.
	if s.app == nil || request.FormValue("client_id") != s.app.ClientID ||
		s.app.manifest.Redirect != "" && !slices.Contains(s.app.manifest.Callback, callback) {
		http.Error(w, "The client_id is unknown, or the redirect_uri is not associated with this application.", http.StatusNotFound)
		return
	}
	code := rand.Text()
	s.codes[code] = s.browser
	redirect(w, request, callback, url.Values{"code": {code}, "state": {request.FormValue("state")}})
}

// accessToken answers 200 also when it refuses, as GitHub does.
func (s *Server) accessToken(w http.ResponseWriter, request *http.Request) {
	code := request.FormValue("code")
	who := s.codes[code]
	delete(s.codes, code)
	answer := object{"error": "bad_verification_code", "error_description": "The code passed is incorrect or expired."}
	if who != nil && request.FormValue("client_id") == s.app.ClientID && request.FormValue("client_secret") == s.app.ClientSecret {
		answer = object{"access_token": s.issue("ghu_", &actor{user: who}), "token_type": "bearer", "scope": ""}
	}
	w.Header().Set("Content-Type", "application/json")
	s.check(json.NewEncoder(w).Encode(answer))
}
