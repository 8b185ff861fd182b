package web

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"sentinel/ghpr"
	"sentinel/internal/store"
	"sentinel/service"
)

// GitHubSignInPath starts a sign-in through the App.
const GitHubSignInPath = "/login/github"

// Where GitHub sends a browser back to.
const (
	signInCallbackPath = "/login/github/callback"
	appCreatedPath     = "/github/created"
	appInstalledPath   = "/github/installed"
)

// The cookies that tie a return from GitHub to the browser that set out.
const (
	appStateCookie    = "sentinel_app_state"
	signInStateCookie = "sentinel_sign_in_state"
)

// newState keeps a state that the browser already has, so that a form in another tab stays good.
func (s *Server) newState(w http.ResponseWriter, r *http.Request, name string) string {
	secret := rand.Text()
	if cookie, err := r.Cookie(s.cookieName(name)); err == nil && cookie.Value != "" {
		secret = cookie.Value
	}
	s.setCookie(w, name, secret, time.Hour)
	return s.digest(name + secret)
}

func (s *Server) checkState(w http.ResponseWriter, r *http.Request, name string) error {
	cookie, err := r.Cookie(s.cookieName(name))
	if err != nil || s.digest(s.digest(name+cookie.Value)) != s.digest(r.URL.Query().Get("state")) {
		return refusal{http.StatusBadRequest, "this browser did not start that, or did over an hour ago: start again"}
	}
	s.setCookie(w, name, "", -time.Second)
	return nil
}

// AppForm is the form with which a browser creates the App: it posts Manifest to Action, as the field "manifest".
type AppForm struct {
	Action   string `json:"action"`
	Manifest string `json:"manifest"`
}

// NewAppForm starts the creation of the App, for an organisation or, if none is named, for the person.
// GitHub sends the browser back here, and from here it goes on to install the App.
func (s *Server) NewAppForm(w http.ResponseWriter, r *http.Request, by store.Viewer, organisation, name string) (form AppForm, err error) {
	if !by.Admin {
		return form, service.ErrForbidden
	}
	base := s.BaseURL(r)
	manifest := ghpr.Manifest{
		Name: cmp.Or(strings.TrimSpace(name), "Sentinel "+strings.ToLower(rand.Text()[:6])), Organisation: organisation,
		Public:  len(s.Settings.AllowedAccounts) > 0,
		HomeURL: base, RedirectURL: base + appCreatedPath, CallbackURL: base + signInCallbackPath, SetupURL: base + appInstalledPath,
	}
	if s.GetsWebhooks() {
		manifest.WebhookURL = base + "/webhooks/github"
	}
	form.Action, form.Manifest, err = manifest.Form(s.GitHub(), s.newState(w, r, appStateCookie))
	return form, err
}

func (s *Server) appCreated(w http.ResponseWriter, r *http.Request) error {
	viewer, err := s.Viewer(r)
	if err == nil && !viewer.Admin {
		err = service.ErrForbidden
	}
	if err := cmp.Or(err, s.checkState(w, r, appStateCookie)); err != nil {
		return err
	}
	credentials, err := ghpr.ConvertManifest(r.Context(), s.GitHub(), r.URL.Query().Get("code"))
	if err != nil {
		return refusal{http.StatusBadGateway, err.Error()}
	}
	if err := s.SaveApp(r.Context(), viewer, credentials); err != nil {
		return err
	}
	app, err := s.App(r.Context())
	if err == nil {
		http.Redirect(w, r, app.InstallURL(), http.StatusSeeOther)
	}
	return err
}

// appInstalled only saves a signed-in person the wait for a webhook or a poll.
func (s *Server) appInstalled(w http.ResponseWriter, r *http.Request) error {
	id, _ := strconv.ParseInt(r.URL.Query().Get("installation_id"), 10, 64)
	if _, err := s.Viewer(r); err == nil && id > 0 {
		if err := s.RefreshInstallation(r.Context(), id); err != nil {
			return err
		}
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
	return nil
}

func (s *Server) startGitHubSignIn(w http.ResponseWriter, r *http.Request) error {
	app, err := s.App(r.Context())
	if err == nil {
		http.Redirect(w, r, app.SignInURL(s.BaseURL(r)+signInCallbackPath, s.newState(w, r, signInStateCookie)), http.StatusSeeOther)
	}
	return err
}

func (s *Server) finishGitHubSignIn(w http.ResponseWriter, r *http.Request) error {
	if !s.attempts.admit(s.client(r), true) {
		return ErrTooMany
	}
	session, err := s.identify(w, r)
	if _, refused := errors.AsType[refusal](err); refused {
		s.attempts.admit(s.client(r), false)
	}
	if err == nil {
		err = s.SignIn(w, r, session)
	}
	if err == nil {
		http.Redirect(w, r, "/", http.StatusSeeOther)
	}
	return err
}

// identify gives a person the repositories that they can push to. Anyone can
// read a public one, and its findings must stay with its maintainers.
func (s *Server) identify(w http.ResponseWriter, r *http.Request) (session store.Session, err error) {
	app, err := s.App(r.Context())
	if err := cmp.Or(err, s.checkState(w, r, signInStateCookie)); err != nil {
		return session, err
	}
	user, err := app.SignIn(r.Context(), s.BaseURL(r)+signInCallbackPath, r.URL.Query().Get("code"))
	if err != nil {
		return session, refusal{http.StatusUnauthorized, err.Error()}
	}
	session = store.Session{Login: user.Login, Admin: s.IsAdmin(app, user)}
	for _, repository := range user.Repositories {
		if repository.Push || repository.Admin {
			session.Repositories = append(session.Repositories, repository.ID)
		}
	}
	if !session.Admin && len(session.Repositories) == 0 {
		return session, refusal{http.StatusForbidden, "you can push to no repository that this Sentinel is installed on"}
	}
	return session, nil
}
