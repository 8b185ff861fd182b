package ghpr

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v60/github"

	"sentinel/internal/inert"
)

// User is a person who has signed in through the App.
type User struct {
	ID    int64
	Login string
	// Repositories are those that both the person and the App can reach.
	Repositories []Repository
}

// SignInURL is where to send the browser. The caller checks that state comes back unchanged.
func (a *App) SignInURL(callbackURL, state string) string {
	query := url.Values{"client_id": {a.credentials.ClientID}, "redirect_uri": {callbackURL}, "state": {state}}
	return a.server.URL + "/login/oauth/authorize?" + query.Encode()
}

// SignIn exchanges the callback's code and reads who it stands for. The person's token is not kept.
func (a *App) SignIn(ctx context.Context, callbackURL, code string) (User, error) {
	token, err := a.exchange(ctx, callbackURL, code)
	if err != nil {
		return User{}, explain("sign in with GitHub", err)
	}
	api := a.server.client(newAccount(a.server.Pace), fixed(token))
	user, _, err := api.Users.Get(ctx, "")
	if err != nil {
		return User{}, explain("read the signed-in user", err)
	}
	found, err := reachable(ctx, api)
	if err != nil {
		return User{}, explain("list the user's repositories", err)
	}
	return User{ID: user.GetID(), Login: user.GetLogin(), Repositories: convert(found, func(r *github.Repository) Repository {
		repository := repositoryOf(r)
		repository.Push, repository.Admin = r.Permissions["push"], r.Permissions["admin"]
		return repository
	})}, nil
}

// exchange is the one request that goes to GitHub's site and not its API. It follows no redirect.
func (a *App) exchange(ctx context.Context, callbackURL, code string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, a.server.Timeout)
	defer cancel()
	form := url.Values{"client_id": {a.credentials.ClientID}, "client_secret": {a.credentials.ClientSecret}, "code": {code}, "redirect_uri": {callbackURL}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.server.URL+"/login/oauth/access_token", strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	request.Header = http.Header{"Accept": {"application/json"}, "Content-Type": {"application/x-www-form-urlencoded"}}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	// A refusal comes with status 200.
	var answer struct {
		Token   string `json:"access_token"`
		Refusal string `json:"error_description"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer); err != nil || answer.Token == "" {
		return "", fmt.Errorf("%w (GitHub answered %.200s): start the sign-in again", ErrNoAccess, inert.Line(cmp.Or(answer.Refusal, response.Status)))
	}
	return answer.Token, nil
}

func reachable(ctx context.Context, api *github.Client) ([]*github.Repository, error) {
	installations, err := pages(func(page github.ListOptions) ([]*github.Installation, *github.Response, error) {
		return api.Apps.ListUserInstallations(ctx, &page)
	})
	var all []*github.Repository
	for _, installation := range installations {
		if installationOf(installation).Suspended {
			continue
		}
		found, err := pages(func(page github.ListOptions) ([]*github.Repository, *github.Response, error) {
			list, response, err := api.Apps.ListUserRepos(ctx, installation.GetID(), &page)
			if err != nil {
				return nil, nil, err
			}
			return list.Repositories, response, nil
		})
		// One organisation may refuse this person or this address, which is no reason to hide the others.
		if err != nil && status(err) != http.StatusForbidden && status(err) != http.StatusNotFound {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, err
}
