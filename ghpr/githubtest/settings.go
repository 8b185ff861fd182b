package githubtest

import (
	"slices"
	"strings"
)

// Rename gives the repository a new "owner/name". The old one redirects.
func (r *Repo) Rename(fullName string) {
	defer r.server.lock()()
	changes := object{"repository": object{"name": object{"from": r.brief()["name"]}}}
	r.names = append(r.names, fullName)
	r.notify("repository", r.server.user(Maintainer), object{"action": "renamed", "changes": changes})
}

// Transfer gives the repository to another owner, which takes it out of its installation. The old name redirects.
func (r *Repo) Transfer(fullName string) {
	defer r.server.lock()()
	r.names = append(r.names, fullName)
	r.leave()
}

// RenameAccount renames a user or an organisation. Its repositories redirect, and its old name is free to take.
func (s *Server) RenameAccount(from, to string) {
	defer s.lock()()
	account := s.user(from)
	for _, r := range filter(s.repos, func(r *Repo) bool { return r.owner() == account }) {
		r.names = append(r.names, to+strings.TrimPrefix(r.name(), from))
	}
	delete(s.users, from)
	account.login, s.users[to] = to, account
}

// SetPrivate makes the repository private or public, and returns it.
func (r *Repo) SetPrivate(private bool) *Repo {
	defer r.server.lock()()
	r.private = private
	r.notify("repository", r.server.user(Maintainer), object{"action": map[bool]string{true: "privatized", false: "publicized"}[private]})
	return r
}

// SetDefaultBranch makes another branch the default.
func (r *Repo) SetDefaultBranch(branch string) {
	defer r.server.lock()()
	r.defaultBranch = branch
	r.write("HEAD", []byte("ref: refs/heads/"+branch+"\n"))
	r.notify("repository", r.server.user(Maintainer), object{"action": "edited"})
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

// TurnOffPRs disables the repository's pull requests, whose routes then answer 404.
func (r *Repo) TurnOffPRs() {
	defer r.server.lock()()
	r.noPRs = true
}

// ProtectPushes refuses each new blob that holds the secret.
func (r *Repo) ProtectPushes(secret string) {
	defer r.server.lock()()
	r.secret = secret
}

// RefRule is a rule of a ruleset, by the write that it restricts.
type RefRule string

// The rules.
const (
	Creations RefRule = "creation"
	Updates   RefRule = "update"
	Deletions RefRule = "deletion"
)

// Restrict puts every branch under a ruleset that people can bypass, and the API's callers cannot.
func (r *Repo) Restrict(rules ...RefRule) {
	defer r.server.lock()()
	r.restricted = rules
}

// AddCollaborator lets a user, or a team given as "org/team", write and be asked for reviews.
func (r *Repo) AddCollaborator(name string) {
	defer r.server.lock()()
	r.team[name] = true
}
