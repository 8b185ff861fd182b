package ghpr

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/google/go-github/v60/github"
)

// renewBefore is how long before its end a token is replaced, which leaves a clone time to finish.
const renewBefore = 5 * time.Minute

// token keeps one short-lived token.
type token struct {
	mu      sync.Mutex
	value   string
	expires time.Time
}

func (t *token) from(mint func(context.Context) (string, time.Time, error)) credential {
	return func(ctx context.Context, rejected string) (value string, err error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.value == rejected || time.Until(t.expires) < renewBefore {
			t.value, t.expires, err = mint(ctx)
		}
		return t.value, err
	}
}

// purpose picks the permissions that a token is narrowed to.
type purpose int

const (
	listing purpose = iota
	cloning
	writing
)

// grant is what one installation token is good for.
type grant struct {
	repository int64
	purpose    purpose
}

func (g grant) request() *github.InstallationTokenOptions {
	read, write := new("read"), new("write")
	may := &github.InstallationPermissions{Metadata: read}
	switch g.purpose {
	case listing:
		return &github.InstallationTokenOptions{Permissions: may}
	case cloning:
		may.Contents = read
	case writing:
		may.Contents, may.PullRequests, may.Issues, may.Checks, may.Statuses = write, write, write, write, read
		may.Members = read
	}
	return &github.InstallationTokenOptions{RepositoryIDs: []int64{g.repository}, Permissions: may}
}

// installed is what a process keeps for one installation.
type installed struct {
	account *account
	tokens  map[grant]*token
}

func (a *App) clientFor(installation int64, g grant) (*github.Client, *account) {
	token, who := a.credential(installation, g)
	return a.server.client(who, token), who
}

func (a *App) credential(installation int64, g grant) (credential, *account) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := a.installations[installation]
	if i == nil {
		i = &installed{account: newAccount(a.server.Pace), tokens: map[grant]*token{}}
		a.installations[installation] = i
	}
	if i.tokens[g] == nil {
		i.tokens[g] = &token{}
	}
	return i.tokens[g].from(func(ctx context.Context) (string, time.Time, error) {
		request := g.request()
		minted, _, err := a.api.Apps.CreateInstallationToken(ctx, installation, request)
		if status(err) == http.StatusUnprocessableEntity && request.Permissions.Members != nil {
			request.Permissions.Members = nil // a user's account has no members, and an older App may not read them
			minted, _, err = a.api.Apps.CreateInstallationToken(ctx, installation, request)
		}
		if status(err) == http.StatusUnprocessableEntity {
			return "", time.Time{}, fmt.Errorf("%w (GitHub answered %s): add the repository to the App's installation, and accept its permissions",
				ErrNoAccess, said(err))
		}
		return minted.GetToken(), minted.GetExpiresAt().Time, explain("get an installation token", err)
	}), i.account
}
