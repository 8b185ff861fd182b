package web

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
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
	orgAppCreatedPath  = "/github/created/organisation"
	appInstalledPath   = "/github/installed"
)

// The cookies that tie a return from GitHub to the browser that set out.
const (
	appStateCookie     = "sentinel_app_state"
	creatorStateCookie = "sentinel_creator_state"
	signInStateCookie  = "sentinel_sign_in_state"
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

// accountName also admits the underscore of an enterprise's managed accounts.
var accountName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,38}$`) })

// NewAppForm starts the creation of the App, for an organisation or, if none is named, for the person.
// GitHub sends the browser back here, and from here it goes on to install the App.
func (s *Server) NewAppForm(w http.ResponseWriter, r *http.Request, by store.Viewer, organisation, name string) (form AppForm, err error) {
	if !by.Admin {
		return form, service.ErrForbidden
	}
	base, created := s.BaseURL(r), appCreatedPath
	if organisation = strings.TrimSpace(organisation); organisation != "" {
		if created = orgAppCreatedPath; !accountName().MatchString(organisation) {
			return form, badRequest("give the organisation's name alone, as acme in github.com/acme: at most 39 letters, digits and hyphens")
		}
	}
	manifest := ghpr.Manifest{
		Name: cmp.Or(strings.TrimSpace(name), "Sentinel "+strings.ToLower(rand.Text()[:6])), Organisation: organisation,
		Public:  len(s.Settings.AllowedAccounts) > 0,
		HomeURL: base, RedirectURL: base + created, CallbackURL: base + signInCallbackPath, SetupURL: base + appInstalledPath,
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
	if r.URL.Path == orgAppCreatedPath { // GitHub names the App's owner, and not the person who acted for it
		return s.sendToGitHub(w, r, creatorStateCookie)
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
