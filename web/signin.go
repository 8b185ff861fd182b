package web

import (
	"cmp"
	"errors"
	"net/http"

	"sentinel/ghpr"
	"sentinel/internal/store"
	"sentinel/service"
)

// errCancelled is a sign-in that the person, or GitHub, broke off.
var errCancelled error = refusal{http.StatusUnauthorized, "the sign-in was cancelled on GitHub: try again, or use the admin token"}

func (s *Server) startGitHubSignIn(w http.ResponseWriter, r *http.Request) error {
	return s.sendToGitHub(w, r, signInStateCookie)
}

func (s *Server) sendToGitHub(w http.ResponseWriter, r *http.Request, stateCookie string) error {
	app, err := s.App(r.Context())
	if err == nil {
		http.Redirect(w, r, app.SignInURL(s.BaseURL(r)+signInCallbackPath, s.newState(w, r, stateCookie)), http.StatusSeeOther)
	}
	return err
}

func (s *Server) finishGitHubSignIn(w http.ResponseWriter, r *http.Request) error {
	if !s.attempts.admit(s.client(r), true) {
		return ErrTooMany
	}
	app, err := s.App(r.Context())
	if err != nil {
		return err
	}
	if s.checkState(w, r, creatorStateCookie) == nil {
		return s.noteCreator(w, r, app)
	}
	if r.URL.Query().Get("code") == "" {
		return errCancelled
	}
	session, err := s.identify(w, r, app)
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

func (s *Server) whoIs(r *http.Request, app *service.App) (ghpr.User, error) {
	user, err := app.SignIn(r.Context(), s.BaseURL(r)+signInCallbackPath, r.URL.Query().Get("code"))
	if err != nil {
		return user, refusal{http.StatusUnauthorized, err.Error()}
	}
	return user, nil
}

// noteCreator makes an admin of the GitHub user in the admin's browser that has just created
// the App, and goes on to install it. One who declines to sign in goes on too.
func (s *Server) noteCreator(w http.ResponseWriter, r *http.Request, app *service.App) error {
	if viewer, err := s.Viewer(r); !viewer.Admin {
		return cmp.Or(err, service.ErrForbidden)
	}
	if r.URL.Query().Get("code") != "" {
		user, err := s.whoIs(r, app)
		if err != nil {
			return err
		}
		if err := s.Store.SetAppCreator(r.Context(), store.Creator{ID: user.ID, Login: user.Login}); err != nil {
			return err
		}
	}
	http.Redirect(w, r, app.InstallURL(), http.StatusSeeOther)
	return nil
}

// identify gives a person the repositories that they can push to. Anyone can
// read a public one, and its findings must stay with its maintainers.
func (s *Server) identify(w http.ResponseWriter, r *http.Request, app *service.App) (session store.Session, err error) {
	if err := s.checkState(w, r, signInStateCookie); err != nil {
		return session, err
	}
	user, err := s.whoIs(r, app)
	if err != nil {
		return session, err
	}
	session.Login = user.Login
	if session.Admin, err = s.IsAdmin(r.Context(), app, user); err != nil {
		return session, err
	}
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
