package githubtest

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

type installation struct {
	id        int64
	account   *user
	repos     []*Repo
	suspended time.Time
}

// Install installs the App on repositories of one account, or adds them to the
// account's installation, and returns the installation's ID.
func (s *Server) Install(repo *Repo, more ...*Repo) int64 {
	defer s.lock()()
	return s.install(append([]*Repo{repo}, more...)).id
}

func (s *Server) install(repos []*Repo) *installation {
	if !s.app.manifest.Public && repos[0].owner().id != s.app.OwnerID {
		s.check(errors.New("a private App can be installed only on its owner's account"))
	}
	i := first(s.installations, func(i *installation) bool { return i.account == repos[0].owner() })
	if i == nil {
		i = &installation{id: s.nextID(), account: repos[0].owner(), repos: repos}
		s.installations = append(s.installations, i)
		s.announce(i, "installation", object{"action": "created", "repositories": briefs(repos)})
	} else if added := filter(repos, func(r *Repo) bool { return !slices.Contains(i.repos, r) }); len(added) > 0 {
		i.repos = append(i.repos, added...)
		s.announceRepos(i, "added", added, nil)
	}
	return i
}

// Uninstall removes an installation, and with it its tokens.
func (s *Server) Uninstall(id int64) {
	defer s.lock()()
	i := s.installationByID(id)
	s.announce(i, "installation", object{"action": "deleted", "repositories": briefs(i.repos)})
	s.installations = filter(s.installations, func(other *installation) bool { return other != i })
}

// Suspend suspends an installation, or ends that.
func (s *Server) Suspend(id int64, suspended bool) {
	defer s.lock()()
	i, action := s.installationByID(id), "unsuspend"
	if i.suspended = (time.Time{}); suspended {
		i.suspended, action = time.Now(), "suspend"
	}
	s.announce(i, "installation", object{"action": action})
}

// RemoveApp takes the repository out of its installation.
func (r *Repo) RemoveApp() {
	defer r.server.lock()()
	r.leave()
}

func (r *Repo) leave() {
	i := r.installation()
	i.repos = filter(i.repos, func(other *Repo) bool { return other != r })
	r.server.announceRepos(i, "removed", nil, []*Repo{r})
}

func (r *Repo) installation() *installation {
	return first(r.server.installations, func(i *installation) bool { return slices.Contains(i.repos, r) })
}

func (s *Server) installationByID(id int64) *installation {
	return first(s.installations, func(i *installation) bool { return i.id == id })
}

func briefs(repos []*Repo) []object {
	list := []object{}
	for _, r := range repos {
		list = append(list, r.brief())
	}
	return list
}

func (c *call) listInstallations() reply { return ok(page(c, c.installations, c.installationJSON)) }

func (c *call) getInstallation() reply {
	return c.showInstallation(c.installationByID(c.number("installation_id")))
}

func (c *call) repoInstallation() reply { return c.showInstallation(c.repo.installation()) }

func (c *call) showInstallation(i *installation) reply {
	if i == nil {
		return notFound()
	}
	return ok(c.installationJSON(i))
}

func (c *call) createToken() reply {
	i := c.installationByID(c.number("installation_id"))
	if i == nil {
		return notFound()
	} else if !i.suspended.IsZero() {
		return refuse(http.StatusForbidden, "This installation has been suspended")
	}
	granted := c.app.manifest.Permissions
	a := &actor{user: c.user(c.app.Slug + "[bot]"), installation: i, expires: time.Now().Add(time.Hour), permissions: map[string]string{}}
	for _, id := range c.body.Get("repository_ids").Array() {
		if a.repos = append(a.repos, id.Int()); !slices.ContainsFunc(i.repos, func(r *Repo) bool { return r.ID == id.Int() }) {
			return invalid("There is at least one repository that does not exist or is not accessible to the parent installation.")
		}
	}
	for name, level := range c.body.Get("permissions").Map() {
		if a.permissions[name] = level.String(); !covers(granted[name], level.String()) {
			return invalid("The permissions requested are not granted to this installation.")
		}
	}
	if len(a.permissions) == 0 {
		a.permissions = maps.Clone(granted)
	}
	// GitHub's tokens can be this long, and hold dots.
	token := c.issue("ghs_"+strings.Repeat("0123456789abcdef", 31)+".v1.", a)
	return created(object{"token": token, "expires_at": stamp(a.expires), "permissions": a.permissions})
}

func (c *call) installedRepositories() reply {
	if c.actor.installation == nil {
		return refuse(http.StatusForbidden, "You must authenticate with an installation access token")
	}
	repos := filter(c.repos, c.actor.reaches)
	return ok(object{"total_count": len(repos), "repositories": page(c, repos, (*Repo).json)})
}

func (c *call) shared(i *installation) []*Repo {
	return filter(i.repos, func(r *Repo) bool { return r.team[c.actor.user.login] })
}

func (c *call) userInstallations() reply {
	found := filter(c.installations, func(i *installation) bool { return len(c.shared(i)) > 0 })
	return ok(object{"total_count": len(found), "installations": page(c, found, c.installationJSON)})
}

func (c *call) userRepositories() reply {
	i := c.installationByID(c.number("installation_id"))
	if i == nil {
		return notFound()
	}
	return ok(object{"total_count": len(c.shared(i)), "repositories": page(c, c.shared(i), func(r *Repo) object {
		return with(r.json(), object{"permissions": object{"pull": true, "push": true, "admin": c.actor.user.login == Maintainer}})
	})})
}
