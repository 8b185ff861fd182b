package dashboard

import (
	"net/http"
	"net/url"
	"regexp"
	"sync"

	"sentinel/web"
)

// returnCookie keeps the page that a browser wanted while it signs in, which always ends at the overview.
const returnCookie = "sentinel_return"

var ownPage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/[a-z][\w/.-]*(\?[[:graph:]]*)?$`) })

func sendToSignIn(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && r.URL.Path != "/" {
		setReturn(w, r.URL.RequestURI(), 600)
	}
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}

func setReturn(w http.ResponseWriter, path string, seconds int) {
	http.SetCookie(w, &http.Cookie{Name: returnCookie, Value: url.QueryEscape(path), Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode})
}

// sendBack redirects to the page that was wanted before signing in, if there is one.
func (v visit) sendBack() bool {
	cookie, err := v.Cookie(returnCookie)
	if err != nil {
		return false
	}
	setReturn(v.w, "", -1)
	path, _ := url.QueryUnescape(cookie.Value)
	if !ownPage().MatchString(path) {
		return false
	}
	http.Redirect(v.w, v.Request, path, http.StatusSeeOther)
	return true
}

func (d dashboard) askToSignIn(w http.ResponseWriter, r *http.Request) {
	if _, err := d.Viewer(r); err == nil {
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	}
	d.signInForm(w, r, http.StatusOK, "")
}

func (d dashboard) signIn(w http.ResponseWriter, r *http.Request) {
	if err := d.SignInWithToken(w, r, r.PostFormValue("token")); err != nil {
		status, message := web.Explain(err)
		d.signInForm(w, r, status, message)
		return
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (d dashboard) signInPage(r *http.Request, failure string) page {
	_, noApp := d.App(r.Context())
	return page{title: "Sign in", body: signInPage(noApp == nil, failure)}
}

func (d dashboard) signInForm(w http.ResponseWriter, r *http.Request, status int, failure string) {
	if err := render(w, r, status, bare(r, d.signInPage(r, failure))); err != nil {
		status, message := web.Explain(err)
		d.problem(w, r, status, message)
	}
}
