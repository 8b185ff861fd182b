package ghpr

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"
)

// Repo is a handle on one repository. It is safe for concurrent use.
type Repo struct {
	server      server
	account     *account
	api         *github.Client
	login       func(context.Context) (string, error)
	owner, name string
	prefix      string
	appID       int64
}

func newRepo(s server, who *account, api *github.Client, fullName string, login func(context.Context) (string, error)) *Repo {
	owner, name, _ := strings.Cut(fullName, "/")
	return &Repo{server: s, account: who, api: api, login: login, owner: owner, name: name}
}

// Within returns the handle for audits of one folder of the repository, such as "services/api/".
func (r *Repo) Within(prefix string) *Repo {
	within := *r
	within.prefix = folder(prefix)
	return &within
}

// Repository is what GitHub says of a repository. Its ID survives a rename.
type Repository struct {
	ID            int64  `json:"id"`
	FullName      string `json:"full_name"`
	Private       bool   `json:"private"`
	Archived      bool   `json:"archived,omitempty"`
	DefaultBranch string `json:"default_branch,omitempty"` // not in installation webhooks
	// PushedAt is the time of the last push to any branch. Webhooks leave it unset.
	PushedAt time.Time `json:"last_push,omitzero"`
	// Push and Admin are the signed-in user's rights, set only by App.SignIn.
	Push  bool `json:"push,omitempty"`
	Admin bool `json:"admin,omitempty"`
}

// Owner is the account that the repository belongs to.
func (r Repository) Owner() string {
	owner, _, _ := strings.Cut(r.FullName, "/")
	return owner
}

func (r Repository) name() string {
	_, name, _ := strings.Cut(r.FullName, "/")
	return name
}

func repositoryOf(r *github.Repository) Repository {
	return Repository{
		ID: r.GetID(), FullName: r.GetFullName(), Private: r.GetPrivate(),
		Archived: r.GetArchived(), DefaultBranch: r.GetDefaultBranch(), PushedAt: r.GetPushedAt().Time,
	}
}

// Info reads the repository, following a rename.
func (r *Repo) Info(ctx context.Context) (Repository, error) {
	found, _, err := r.api.Repositories.Get(ctx, r.owner, r.name)
	return repositoryOf(found), explain("read "+r.owner+"/"+r.name, err)
}

// Head gives the commit at a branch's tip. An empty name means the default branch.
func (r *Repo) Head(ctx context.Context, branch string) (string, error) {
	if branch == "" {
		info, err := r.Info(ctx)
		if err != nil {
			return "", err
		}
		branch = info.DefaultBranch
	}
	commit, err := r.tip(ctx, branch)
	if err == nil && commit == "" {
		return "", fmt.Errorf("%w to a branch %q in %s/%s: check its name, or push it first", ErrNoAccess, branch, r.owner, r.name)
	}
	return commit, explain("read branch "+branch, err)
}

// tip is empty for a branch that does not exist. An empty repository answers 409.
func (r *Repo) tip(ctx context.Context, branch string) (string, error) {
	ref, _, err := r.api.Git.GetRef(ctx, r.owner, r.name, "heads/"+branch)
	if status(err) == http.StatusNotFound || status(err) == http.StatusConflict {
		return "", nil
	}
	return ref.GetObject().GetSHA(), err
}
