package githubtest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Delivery is one attempt to deliver a webhook.
type Delivery struct {
	ID      string
	Event   string
	Payload []byte
	Sent    time.Time
	Status  int // 0 when there was no answer

	url, secret string
}

// Request is the signed request that makes the delivery to an address.
func (d Delivery) Request(address, secret string) (*http.Request, error) {
	request, err := http.NewRequest(http.MethodPost, address, bytes.NewReader(d.Payload))
	if err != nil {
		return nil, err
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(d.Payload)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", d.Event)
	request.Header.Set("X-GitHub-Delivery", d.ID)
	request.Header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	return request, nil
}

// Deliveries lists the attempts so far, oldest first.
func (s *Server) Deliveries() []Delivery {
	s.Flush()
	defer s.lock()()
	var all []Delivery
	for _, d := range s.deliveries {
		all = append(all, *d)
	}
	return all
}

// DropWebhooks has deliveries fail without arriving, until it is called with false. They can be redelivered.
func (s *Server) DropWebhooks(drop bool) {
	s.Flush()
	defer s.lock()()
	s.dropping = drop
}

// Flush waits until the webhooks caused so far, also by API requests, have been answered.
func (s *Server) Flush() {
	s.sending.Lock()
	defer s.sending.Unlock()
	s.mu.Lock()
	batch, dropping := s.outbox, s.dropping
	s.outbox = nil
	s.mu.Unlock()
	for _, d := range batch {
		if d.Sent = time.Now(); !dropping {
			d.Status = s.send(d)
		}
		s.mu.Lock()
		s.deliveries = append(s.deliveries, d)
		s.mu.Unlock()
	}
}

// send reaches only loopback, whatever address a manifest gave, and like GitHub follows no redirect.
func (s *Server) send(d *Delivery) (status int) {
	request, err := d.Request(d.url, d.secret)
	if err != nil || request.URL.Hostname() != "localhost" && !net.ParseIP(request.URL.Hostname()).IsLoopback() {
		return 0
	}
	client := http.Client{Timeout: 10 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return 0
	}
	s.check(response.Body.Close())
	return response.StatusCode
}

func (s *Server) queue(event string, by *user, payload object) {
	unasked := strings.HasPrefix(event, "installation") || strings.HasPrefix(event, "check_") || event == "github_app_authorization"
	if s.app.manifest.Hook == nil || !unasked && len(s.app.manifest.Events) > 0 && !slices.Contains(s.app.manifest.Events, event) {
		return
	}
	content, err := json.Marshal(with(payload, object{"sender": s.userJSON(by)}))
	s.check(err)
	s.outbox = append(s.outbox, &Delivery{ID: uuid.NewString(), Event: event, Payload: content,
		url: s.app.manifest.Hook.URL, secret: s.app.WebhookSecret})
}

func (r *Repo) notify(event string, by *user, payload object) {
	if i := r.installation(); i != nil && i.suspended.IsZero() {
		r.server.queue(event, by, with(object{"repository": r.json(), "installation": identity(i.id)}, payload))
	}
}

func (s *Server) announce(i *installation, event string, payload object) {
	s.queue(event, s.user(Maintainer), with(payload, object{"installation": s.installationJSON(i)}))
}

func (s *Server) announceRepos(i *installation, action string, added, removed []*Repo) {
	s.announce(i, "installation_repositories", object{"action": action, "repository_selection": "selected", "requester": nil,
		"repositories_added": briefs(added), "repositories_removed": briefs(removed)})
}
