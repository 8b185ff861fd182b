package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"
	"time"

	"sentinel/internal/store"
)

const (
	sessionCookie = "sentinel_session"
	// adminLogin stands for whoever holds the admin token. No GitHub login has a space.
	adminLogin = "the admin"
	adminLife  = 30 * 24 * time.Hour
	// userLife bounds how long someone keeps a repository after losing it on GitHub.
	userLife = 8 * time.Hour
)

// Viewer says who makes the request: the bearer of the admin token, or a signed-in browser.
// Otherwise the error is ErrSignedOut, ErrWrongToken or ErrTooMany.
func (s *Server) Viewer(r *http.Request) (store.Viewer, error) {
	if token, ok := bearer(r); ok {
		if err := s.checkToken(r, token); err != nil {
			return store.Viewer{}, err
		}
		return store.Admin(adminLogin), nil
	}
	cookie, err := r.Cookie(s.cookieName(sessionCookie))
	if err != nil {
		return store.Viewer{}, ErrSignedOut
	}
	viewer, err := s.Store.Viewer(r.Context(), s.digest(cookie.Value))
	if errors.Is(err, store.ErrNotFound) {
		return viewer, ErrSignedOut
	}
	return viewer, err
}

func bearer(r *http.Request) (token string, ok bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

func (s *Server) checkToken(r *http.Request, token string) error {
	right := hmac.Equal([]byte(s.digest(strings.TrimSpace(token))), []byte(s.digest(s.Settings.AdminToken)))
	switch {
	case !s.attempts.admit(s.client(r), right):
		return ErrTooMany
	case !right:
		return ErrWrongToken
	}
	return nil
}

// digest is keyed by the admin token, so changing the token signs everyone out.
func (s *Server) digest(text string) string {
	mac := hmac.New(sha256.New, []byte(s.Settings.AdminToken))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// SignInWithToken signs the browser in as the admin, or returns ErrWrongToken or ErrTooMany.
func (s *Server) SignInWithToken(w http.ResponseWriter, r *http.Request, token string) error {
	if err := s.checkToken(r, token); err != nil {
		return err
	}
	return s.SignIn(w, r, store.Session{Login: adminLogin, Admin: true})
}

// SignIn gives the browser a new session. The caller has made sure who it is.
func (s *Server) SignIn(w http.ResponseWriter, r *http.Request, session store.Session) error {
	secret, life := rand.Text()+rand.Text(), userLife
	if session.Login == adminLogin {
		life = adminLife
	}
	if err := s.Store.AddSession(r.Context(), s.digest(secret), session, life); err != nil {
		return err
	}
	s.setCookie(w, sessionCookie, secret, life)
	return nil
}

// followLink takes the link that serve prints, and at once leaves the address that holds the token.
func (s *Server) followLink(w http.ResponseWriter, r *http.Request) {
	if !r.URL.Query().Has("token") {
		s.pages.ServeHTTP(w, r)
	} else if err := s.SignInWithToken(w, r, r.URL.Query().Get("token")); err != nil {
		status, message := Explain(err)
		if errors.Is(err, ErrWrongToken) {
			message = "that link is cut off or out of date: copy all of the one that `sentinel serve` prints"
		}
		s.ErrorPage(w, r, status, message)
	} else {
		http.Redirect(w, r, "/", http.StatusSeeOther)
	}
}

func (s *Server) logout(w http.ResponseWriter, r *http.Request) {
	if cookie, err := r.Cookie(s.cookieName(sessionCookie)); err == nil {
		if err := s.Store.EndSession(r.Context(), s.digest(cookie.Value)); err != nil {
			writeError(w, err)
			return
		}
	}
	s.setCookie(w, sessionCookie, "", -time.Second)
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}

// cookieName has, over HTTPS, the prefix that keeps a neighbouring host from setting the cookie.
func (s *Server) cookieName(name string) string {
	if s.secure() {
		return "__Host-" + name
	}
	return name
}

func (s *Server) setCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{Name: s.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: s.secure(), SameSite: http.SameSiteLaxMode})
}
