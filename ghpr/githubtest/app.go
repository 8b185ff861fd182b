package githubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/url"
	"strings"
	"sync"
	"time"

	"sentinel/ghpr"
)

// manifest is what the server reads of one.
type manifest struct {
	Name     string
	URL      string
	Public   bool
	Redirect string   `json:"redirect_url"`
	Callback []string `json:"callback_urls"`
	Setup    string   `json:"setup_url"`
	Hook     *struct {
		URL string
	} `json:"hook_attributes"`
	Permissions map[string]string `json:"default_permissions"`
	Events      []string          `json:"default_events"`
}

// app is the server's one App.
type app struct {
	ghpr.Credentials
	manifest manifest
	key      *rsa.PrivateKey
	created  time.Time
}

// appKey is shared, since making one takes longer than most tests.
var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// CreateApp makes a public App from Sentinel's manifest without a browser. The webhook's address may be empty.
func (s *Server) CreateApp(webhookURL string) ghpr.Credentials {
	s.t.Helper()
	_, field, err := ghpr.Manifest{Name: "Sentinel", Public: true, HomeURL: s.URL, WebhookURL: webhookURL}.Form(s.Options(), "")
	s.check(err)
	defer s.lock()()
	if s.app, err = s.newApp(field, Maintainer); err != nil {
		s.t.Fatalf("githubtest: %v", err)
	}
	return s.app.Credentials
}

// SetWebhookURL points the App's webhook elsewhere, for a listener that starts after the App is made.
func (s *Server) SetWebhookURL(address string) {
	defer s.lock()()
	s.app.manifest.Hook = &struct{ URL string }{address}
}

// SetPermission changes one of the App's permissions on every installation. An empty level takes it away.
func (s *Server) SetPermission(name, level string) {
	defer s.lock()()
	if s.app.manifest.Permissions[name] = level; level == "" {
		delete(s.app.manifest.Permissions, name)
	}
}

// Unsubscribe stops the App's webhooks for an event.
func (s *Server) Unsubscribe(event string) {
	defer s.lock()()
	s.app.manifest.Events = filter(s.app.manifest.Events, func(other string) bool { return other != event })
}

func (s *Server) newApp(field, owner string) (*app, error) {
	a := &app{created: time.Now()}
	if err := json.Unmarshal([]byte(field), &a.manifest); err != nil {
		return nil, err
	} else if err := a.manifest.check(); err != nil {
		return nil, err
	}
	var err error
	if a.key, err = appKey(); err != nil {
		return nil, err
	}
	slug := strings.ToLower(strings.Join(strings.Fields(a.manifest.Name), "-"))
	a.Credentials = ghpr.Credentials{
		ID: s.nextID(), Slug: slug, Owner: owner, OwnerID: s.user(owner).id, URL: s.URL + "/apps/" + url.PathEscape(slug),
		ClientID: "Iv1." + rand.Text(), ClientSecret: rand.Text(), WebhookSecret: rand.Text(),
		PrivateKey: string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(a.key)})),
	}
	return a, nil
}

func (m manifest) check() error {
	if m.URL == "" || m.Name == "" || tooLong(m.Name, 34) {
		return errors.New("the manifest needs a url, and a name of at most 34 characters")
	}
	if m.Hook == nil && len(m.Events) > 0 || m.Hook != nil && m.Hook.URL == "" {
		return errors.New("hook url cannot be blank")
	}
	needs := map[string]string{"push": "contents", "pull_request": "pull_requests", "repository": "metadata",
		"check_suite": "checks", "check_run": "checks", "status": "statuses", "issue_comment": "issues", "pull_request_review_comment": "pull_requests"}
	for _, event := range m.Events {
		if m.Permissions[needs[event]] == "" {
			return errors.New("default events are not supported by permissions: " + event)
		}
	}
	return nil
}

func (c *call) convertManifest() reply {
	code := c.request.PathValue("code")
	a := c.manifests[code]
	if delete(c.manifests, code); a == nil || time.Since(a.created) > time.Hour {
		return notFound()
	}
	c.app = a
	secret := any(a.WebhookSecret)
	if a.manifest.Hook == nil {
		secret = nil
	}
	return created(with(c.appJSON(a), object{"client_id": a.ClientID, "client_secret": a.ClientSecret, "webhook_secret": secret, "pem": a.PrivateKey}))
}
