package githubtest

import "slices"

// Rename gives the repository a new "owner/name". The old one redirects.
func (r *Repo) Rename(fullName string) {
	defer r.server.lock()()
	changes := object{"repository": object{"name": object{"from": r.brief()["name"]}}}
	r.names = append(r.names, fullName)
	r.notify("repository", r.server.user(Maintainer), object{"action": "renamed", "changes": changes})
}

// SetPrivate makes the repository private or public, and returns it.
func (r *Repo) SetPrivate(private bool) *Repo {
	defer r.server.lock()()
	r.private = private
	r.notify("repository", r.server.user(Maintainer), object{"action": map[bool]string{true: "privatized", false: "publicized"}[private]})
	return r
}

// Archive makes the repository read-only.
func (r *Repo) Archive() {
	defer r.server.lock()()
	r.archived = true
	r.notify("repository", r.server.user(Maintainer), object{"action": "archived"})
}

// Delete removes the repository.
func (r *Repo) Delete() {
	defer r.server.lock()()
	r.notify("repository", r.server.user(Maintainer), object{"action": "deleted"})
	this := func(other *Repo) bool { return other == r }
	r.server.repos = slices.DeleteFunc(r.server.repos, this)
	for _, i := range r.server.installations {
		i.repos = slices.DeleteFunc(i.repos, this)
	}
}

// RefuseDrafts puts the repository on a plan without draft PRs.
func (r *Repo) RefuseDrafts() {
	defer r.server.lock()()
	r.noDrafts = true
}

// AddCollaborator lets a user, or a team given as "org/team", write and be asked for reviews.
func (r *Repo) AddCollaborator(name string) {
	defer r.server.lock()()
	r.team[name] = true
}

// RemoveCollaborator takes that away.
func (r *Repo) RemoveCollaborator(name string) {
	defer r.server.lock()()
	delete(r.team, name)
}
