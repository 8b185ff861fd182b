package service

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"sentinel/ghpr"
	"sentinel/internal/config"
	"sentinel/internal/store"
)

// App is the GitHub App with its credentials.
type App struct {
	*ghpr.App
	Credentials ghpr.Credentials
}

// ErrNoApp reports that the GitHub App has not been created.
var ErrNoApp = errors.New("the GitHub App has not been created yet: create it on the dashboard")

var errWrongKey = errors.New("the App's credentials were encrypted under another key: " +
	"set SENTINEL_ENCRYPTION_KEY to the content of encryption-key in the data folder of `sentinel serve`")

// appCache keeps one App for the process, since the App holds tokens and the pace of writes.
type appCache struct {
	mu     sync.Mutex
	sealed []byte
	app    *App
	read   time.Time
}

// fresh spares a burst of webhooks a query each.
func (c *appCache) fresh() *App {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) > time.Second {
		return nil
	}
	return c.app
}

// GitHub gives the options of every client of GitHub.
func (s *Service) GitHub() ghpr.Options {
	return ghpr.Options{URL: s.Settings.GitHubURL, Pace: s.Settings.GitHubPace}
}

// GetsWebhooks reports whether GitHub can reach the service, which otherwise polls.
func (s *Service) GetsWebhooks() bool { return s.GitHub().Reaches(s.Settings.PublicURL) }

// cutOff reports that GitHub must not be contacted. Offline, only a GitHub that the operator has named is.
func (s *Service) cutOff() bool {
	return s.Settings.Offline && s.Settings.GitHubURL == config.Default().GitHubURL
}

// App gives the GitHub App, or ErrNoApp.
func (s *Service) App(ctx context.Context) (*App, error) {
	if app := s.apps.fresh(); app != nil {
		return app, nil
	}
	sealed, err := s.Store.SealedApp(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return nil, ErrNoApp
	} else if err != nil {
		return nil, err
	}
	s.apps.mu.Lock()
	defer s.apps.mu.Unlock()
	if !bytes.Equal(sealed, s.apps.sealed) {
		app, err := s.unseal(sealed)
		if err != nil {
			return nil, err
		}
		s.apps.sealed, s.apps.app = sealed, app
	}
	s.apps.read = time.Now()
	return s.apps.app, nil
}

func (s *Service) unseal(sealed []byte) (*App, error) {
	box, err := s.box()
	if err != nil {
		return nil, err
	}
	plain, err := box.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, errWrongKey
	}
	app := &App{}
	if err := json.Unmarshal(plain, &app.Credentials); err != nil {
		return nil, err
	}
	app.App, err = ghpr.NewApp(app.Credentials, s.GitHub())
	return app, err
}

// SaveApp encrypts and keeps the credentials of a new App, in place of any earlier one's.
func (s *Service) SaveApp(ctx context.Context, by store.Viewer, c ghpr.Credentials) error {
	if !by.Admin {
		return ErrForbidden
	}
	if _, err := ghpr.NewApp(c, s.GitHub()); err != nil {
		return BadRequest{err.Error()}
	}
	box, err := s.box()
	if err != nil {
		return err
	}
	plain, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := s.Store.SaveSealedApp(ctx, by.Login, box.Seal(nil, nil, plain, nil)); err != nil {
		return err
	}
	s.apps.mu.Lock()
	s.apps.read = time.Time{}
	s.apps.mu.Unlock()
	return s.PollSoon(ctx)
}

func (s *Service) box() (cipher.AEAD, error) {
	if s.Settings.EncryptionKey == "" {
		return nil, errWrongKey
	}
	key, err := hkdf.Key(sha256.New, []byte(s.Settings.EncryptionKey), nil, "sentinel app credentials", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// allows reports whether an account's repositories get audits.
func (s *Service) allows(app *App, i ghpr.Installation) bool {
	return listed(s.Settings.AllowedAccounts, "*") || listed(s.Settings.AllowedAccounts, i.Account) || app.Credentials.OwnedBy(i.AccountID, i.Account)
}

// IsAdmin reports whether the GitHub user owns or created the App, or is named as an admin in the settings.
func (s *Service) IsAdmin(ctx context.Context, app *App, user ghpr.User) (bool, error) {
	creator, err := s.Store.AppCreator(ctx)
	return listed(s.Settings.Admins, user.Login) || app.Credentials.OwnedBy(user.ID, user.Login) || creator.ID != 0 && creator.ID == user.ID, err
}

// ErrAppGone reports that GitHub no longer takes the App's key.
var ErrAppGone = errors.New("GitHub refuses this App: it was deleted, its key was revoked, or this address is barred")

// CheckApp asks GitHub whether the App still exists. The error is ErrAppGone if it does not.
func (s *Service) CheckApp(ctx context.Context, app *App) error {
	if s.cutOff() {
		return nil
	}
	_, err := briefly(ctx, app.Installations)
	if errors.Is(err, ghpr.ErrNoAccess) {
		return ErrAppGone
	}
	return err
}

func listed(logins []string, login string) bool {
	return login != "" && slices.ContainsFunc(logins, func(l string) bool { return strings.EqualFold(strings.TrimSpace(l), login) })
}

func (a *App) repo(r store.Repository) *ghpr.Repo {
	return a.Repo(r.InstallationID, ghpr.Repository{ID: r.GitHubID, FullName: r.Name})
}
