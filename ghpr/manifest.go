package ghpr

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
)

// Manifest describes the App to create.
type Manifest struct {
	Name         string // unique on its GitHub, at most 34 characters
	Organisation string // who owns it; empty for the signed-in user
	Public       bool   // others than its owner may install it
	HomeURL      string
	WebhookURL   string // empty when GitHub cannot reach us, and we poll instead
	RedirectURL  string // gets ?code= and ?state= once the App is created
	CallbackURL  string // gets ?code= and ?state= after a sign-in
	SetupURL     string // visited after an installation; its ?installation_id= can be forged
}

// Form gives the address and the value of the "manifest" field for the form that the browser posts.
func (m Manifest) Form(o Options, state string) (action, field string, err error) {
	s, err := newServer(o)
	if err != nil {
		return "", "", err
	}
	manifest := map[string]any{
		"name": m.Name, "url": m.HomeURL, "redirect_url": m.RedirectURL, "public": m.Public,
		"description":         "Audits Python code, reviews pull requests, and opens a few small, proven fix PRs. It never merges.",
		"default_permissions": permissions(),
	}
	if m.WebhookURL != "" {
		manifest["hook_attributes"] = map[string]any{"url": m.WebhookURL, "active": true}
		manifest["default_events"] = events()
	}
	if m.CallbackURL != "" {
		manifest["callback_urls"] = []string{m.CallbackURL}
	}
	if m.SetupURL != "" {
		manifest["setup_url"] = m.SetupURL
	}
	action = s.URL
	if organisation := strings.TrimSpace(m.Organisation); organisation != "" {
		action += "/organizations/" + url.PathEscape(organisation)
	}
	encoded, err := json.Marshal(manifest)
	return action + "/settings/apps/new?state=" + url.QueryEscape(state), string(encoded), err
}

// Credentials are what GitHub gives out, once, for a new App.
type Credentials struct {
	ID            int64  `json:"id"`
	Slug          string `json:"slug"`
	Owner         string `json:"owner"` // the account that created it, by its name then
	OwnerID       int64  `json:"owner_id"`
	URL           string `json:"url"` // its page on GitHub
	ClientID      string `json:"client_id"`
	ClientSecret  string `json:"client_secret"`
	WebhookSecret string `json:"webhook_secret"`
	PrivateKey    string `json:"private_key"` // PEM
}

// OwnedBy reports whether the account is the App's owner. It goes by ID, since a
// name that its account has given up can be taken by anyone.
func (c Credentials) OwnedBy(id int64, login string) bool {
	if c.OwnerID == 0 {
		return strings.EqualFold(login, c.Owner)
	}
	return id == c.OwnerID
}

// Secrets lists the values to mask.
func (c Credentials) Secrets() []string {
	return without([]string{c.ClientSecret, c.WebhookSecret, c.PrivateKey}, nil)
}

// String keeps the secrets out of logs.
func (c Credentials) String() string { return "the credentials of the App " + c.Slug }

// LogValue does so for structured logs.
func (c Credentials) LogValue() slog.Value { return slog.StringValue(c.String()) }

// ConvertManifest exchanges the code from the manifest's redirect, which works once and for an hour.
func ConvertManifest(ctx context.Context, o Options, code string) (Credentials, error) {
	c, err := NewClient("", o)
	if err != nil {
		return Credentials{}, err
	}
	app, _, err := c.api.Apps.CompleteAppManifest(ctx, url.PathEscape(code))
	if status(err) == http.StatusNotFound {
		return Credentials{}, errManifestCode
	}
	return Credentials{
		ID: app.GetID(), Slug: app.GetSlug(), Owner: app.GetOwner().GetLogin(), OwnerID: app.GetOwner().GetID(), URL: app.GetHTMLURL(),
		ClientID: app.GetClientID(), ClientSecret: app.GetClientSecret(), WebhookSecret: app.GetWebhookSecret(), PrivateKey: app.GetPEM(),
	}, explain("create the App", err)
}
