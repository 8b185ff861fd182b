package githubtest

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// actor is who a token stands for. A request with no token has an empty one.
type actor struct {
	user  *user
	isApp bool // the App's JWT

	installation *installation
	repos        []int64 // that the token is narrowed to
	permissions  map[string]string
	expires      time.Time
}

func (s *Server) authenticate(token string) (*actor, error) {
	a := s.tokens[token]
	switch {
	case token == "":
		return &actor{}, nil
	case a == nil && strings.HasPrefix(token, "ey") && s.app != nil:
		return &actor{isApp: true}, s.app.verify(token)
	case a == nil || a.installation != nil && (time.Now().After(a.expires) || !slices.Contains(s.installations, a.installation)):
		return nil, errors.New("bad credentials")
	}
	return a, nil
}

func (a *app) verify(token string) error {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return &a.key.PublicKey, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer(strconv.FormatInt(a.ID, 10)), jwt.WithExpirationRequired(), jwt.WithIssuedAt())
	if err == nil && (claims.IssuedAt == nil || time.Until(claims.ExpiresAt.Time) > 10*time.Minute) {
		return errors.New("the JWT needs an iat, and an exp within ten minutes")
	}
	return err
}

// may reports whether the actor has a permission, such as "contents:write", on a repository.
func (a *actor) may(r *Repo, need string) bool {
	permission, level, _ := strings.Cut(need, ":")
	switch {
	case level == "read" && !r.private:
		return true
	case a.installation != nil:
		return a.reaches(r) && covers(a.permissions[permission], level)
	}
	return a.user != nil && r.team[a.user.login] && need != "checks:write"
}

func (a *actor) reaches(r *Repo) bool {
	return a.installation.suspended.IsZero() && slices.Contains(a.installation.repos, r) && (a.repos == nil || slices.Contains(a.repos, r.ID))
}

func covers(held, wanted string) bool { return held == "write" || held == wanted }

// admit finds the actor, the repository and the PR, or gives GitHub's refusal.
func (c *call) admit(r route) (refusal reply, admitted bool) {
	var err error
	_, token, _ := strings.Cut(c.request.Header.Get("Authorization"), " ")
	switch c.actor, err = c.authenticate(token); {
	case err != nil:
		return refuse(http.StatusUnauthorized, err.Error()), false
	case c.actor.isApp != (r.needs == "app"), token == "" && (r.needs == "token" || strings.HasSuffix(r.needs, ":write")):
		return refuse(http.StatusUnauthorized, "Requires authentication"), false
	case !strings.Contains(r.pattern, "{repo}"):
		return reply{}, true
	}
	name := c.request.PathValue("owner") + "/" + c.request.PathValue("repo")
	c.repo = first(c.repos, func(r *Repo) bool { return r.ID == c.number("id") || r.wasNamed(name) })
	switch {
	case c.repo == nil || !c.actor.isApp && !c.actor.may(c.repo, "metadata:read"):
		return notFound(), false
	case c.number("id") == 0 && !strings.EqualFold(name, c.repo.name()):
		return c.redirect(name), false
	case !c.actor.isApp && !c.actor.may(c.repo, r.needs):
		return refuse(http.StatusForbidden, "Resource not accessible by integration"), false
	case c.repo.noPRs && strings.Contains(r.pattern, "/pulls"):
		return notFound(), false
	case c.repo.archived && c.request.Method != http.MethodGet:
		return refuse(http.StatusForbidden, "Repository was archived so is read-only."), false
	}
	c.pull = c.repo.find(int(max(c.number("pull_number"), c.number("issue_number"))))
	return notFound(), c.pull != nil || !strings.Contains(r.pattern, "_number}")
}

func (c *call) redirect(oldName string) reply {
	rest := strings.TrimPrefix(c.request.URL.RequestURI(), apiRoot+"/repos/"+oldName)
	c.header.Set("Location", fmt.Sprintf("%s%s/repositories/%d%s", c.URL, apiRoot, c.repo.ID, rest))
	if c.request.Method == http.MethodGet {
		return refuse(http.StatusMovedPermanently, "Moved Permanently")
	}
	return refuse(http.StatusTemporaryRedirect, "Moved Permanently")
}

func (c *call) getUser() reply {
	if c.actor.installation != nil {
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
	return ok(with(c.userJSON(c.actor.user), nulls("bio blog company email hireable location name"),
		each("followers following public_gists public_repos", 0), each("created_at updated_at", stamp(time.Now())), object{"user_view_type": "public"}))
}

// ExpireTokens ends every installation token, as an hour's passing does.
func (s *Server) ExpireTokens() {
	defer s.lock()()
	for _, a := range s.tokens {
		a.expires = time.Time{}
	}
}
