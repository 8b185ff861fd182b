package ghpr

import (
	"context"
	"crypto/rsa"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/go-github/v60/github"
)

// App acts as the GitHub App. It is safe for concurrent use. A process should
// have one, since it holds the tokens and the pace of each installation.
type App struct {
	server      server
	credentials Credentials
	key         *rsa.PrivateKey
	api         *github.Client
	signed      token

	mu            sync.Mutex
	installations map[int64]*installed
}

// NewApp makes an App without contacting GitHub.
func NewApp(c Credentials, o Options) (*App, error) {
	s, err := newServer(o)
	if err != nil {
		return nil, err
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(c.PrivateKey))
	if err != nil {
		return nil, errors.New("the App's private key is not an RSA key in PEM form: generate one on the App's settings page")
	}
	a := &App{server: s, credentials: c, key: key, installations: map[int64]*installed{}}
	a.api = s.client(newAccount(s.Pace), a.signed.from(a.sign))
	return a, nil
}

// sign dates the JWT back a minute and ends it one short of GitHub's ten, in case the clocks differ.
func (a *App) sign(context.Context) (string, time.Time, error) {
	now := time.Now()
	expires := now.Add(9 * time.Minute)
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: strconv.FormatInt(a.credentials.ID, 10), IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(expires),
	}).SignedString(a.key)
	return signed, expires, err
}

// InstallURL is the page where a person installs the App.
func (a *App) InstallURL() string { return a.credentials.URL + "/installations/new" }

// Installation is the App on one account.
type Installation struct {
	ID        int64  `json:"id"`
	Account   string `json:"account"`
	AccountID int64  `json:"account_id"` // survives a rename
	Suspended bool   `json:"suspended,omitempty"`
}

func installationOf(i *github.Installation) Installation {
	return Installation{ID: i.GetID(), Account: i.GetAccount().GetLogin(), AccountID: i.GetAccount().GetID(), Suspended: !i.GetSuspendedAt().IsZero()}
}

// Installations lists every installation.
func (a *App) Installations(ctx context.Context) ([]Installation, error) {
	found, err := a.listInstallations(ctx)
	return convert(found, installationOf), err
}

func (a *App) listInstallations(ctx context.Context) ([]*github.Installation, error) {
	found, err := pages(func(page github.ListOptions) ([]*github.Installation, *github.Response, error) {
		return a.api.Apps.ListInstallations(ctx, &page)
	})
	return found, explain("list the App's installations", err)
}

// Installation reads one installation, and so checks an ID that a browser has brought.
func (a *App) Installation(ctx context.Context, id int64) (Installation, error) {
	found, _, err := a.api.Apps.GetInstallation(ctx, id)
	return installationOf(found), explain("read the installation", err)
}

// Lacking says what each installation lacks, by account. One that lacks nothing is left out.
func (a *App) Lacking(ctx context.Context, webhooks bool) (map[string]Lacks, error) {
	found, err := a.listInstallations(ctx)
	lacking := map[string]Lacks{}
	for _, i := range found {
		lacks := lacksOf(i)
		if !webhooks {
			lacks.Events = nil
		}
		if len(lacks.Permissions)+len(lacks.Events) > 0 {
			lacking[i.GetAccount().GetLogin()] = lacks
		}
	}
	return lacking, err
}

// InstallationOn finds the installation that covers "owner/name". With none the error is ErrNoAccess.
func (a *App) InstallationOn(ctx context.Context, fullName string) (Installation, error) {
	r := Repository{FullName: fullName}
	found, _, err := a.api.Apps.FindRepositoryInstallation(ctx, r.Owner(), r.name())
	return installationOf(found), explain("find the App on "+fullName, err)
}

// Repositories lists what an installation covers.
func (a *App) Repositories(ctx context.Context, installation int64) ([]Repository, error) {
	api, _ := a.clientFor(installation, grant{purpose: listing})
	found, err := pages(func(page github.ListOptions) ([]*github.Repository, *github.Response, error) {
		list, response, err := api.Apps.ListRepos(ctx, &page)
		if err != nil {
			return nil, nil, err
		}
		return list.Repositories, response, nil
	})
	return convert(found, repositoryOf), explain("list the installation's repositories", err)
}

// Repo returns a handle whose token reaches that one repository, given by ID and name.
func (a *App) Repo(installation int64, repository Repository) *Repo {
	api, who := a.clientFor(installation, grant{repository: repository.ID, purpose: writing})
	r := newRepo(a.server, who, api, repository.FullName, func(context.Context) (string, error) {
		return a.credentials.Slug + "[bot]", nil
	})
	r.appID = a.credentials.ID
	return r
}

// CloneToken gives git a token that can only read the contents of that one repository.
func (a *App) CloneToken(ctx context.Context, installation, repository int64) (string, error) {
	token, _ := a.credential(installation, grant{repository: repository, purpose: cloning})
	return token(ctx, "")
}

// Forget drops an installation's tokens, as after it is removed or its repositories change.
func (a *App) Forget(installation int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if i := a.installations[installation]; i != nil {
		clear(i.tokens)
	}
}

func convert[From, To any](items []From, to func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, to(item))
	}
	return converted
}
