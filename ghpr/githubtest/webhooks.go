package githubtest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
)

// Delivery is one attempt to deliver a webhook.
type Delivery struct {
	ID      string
	Event   string
	Payload []byte
	Status  int // 0 when there was no answer

	attempt     int64
	again       bool
	url, secret string
	time        time.Time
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
		if d.time = time.Now(); !dropping {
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
	if s.app.manifest.Hook == nil {
		return
	}
	content, err := json.Marshal(with(payload, object{"sender": s.userJSON(by)}))
	s.check(err)
	s.outbox = append(s.outbox, &Delivery{ID: uuid.NewString(), Event: event, Payload: content,
		attempt: s.nextID(), url: s.app.manifest.Hook.URL, secret: s.app.WebhookSecret})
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

func (c *call) listDeliveries() reply {
	if c.app.manifest.Hook == nil {
		return notFound()
	}
	end, err := strconv.Atoi(c.query("cursor"))
	if err != nil {
		end = len(c.deliveries)
	}
	newest := slices.Clone(c.deliveries[:min(max(end, 0), len(c.deliveries))])
	slices.Reverse(newest)
	shown := page(c, newest, func(d *Delivery) object {
		return with(nulls("action installation_id repository_id"), object{"id": d.attempt, "guid": d.ID, "event": d.Event, "redelivery": d.again,
			"delivered_at": stamp(d.time), "duration": 0.1, "status": fmt.Sprint(d.Status), "status_code": d.Status})
	})
	if len(shown) < len(newest) {
		c.linkNext("cursor", len(newest)-len(shown))
	}
	return ok(shown)
}

func (c *call) redeliver() reply {
	d := first(c.deliveries, func(d *Delivery) bool { return d.attempt == c.number("delivery_id") })
	if d == nil {
		return failedValidation("Delivery", "no such delivery")
	}
	again := *d
	again.attempt, again.again, again.Status, again.url = c.nextID(), true, 0, c.app.manifest.Hook.URL
	c.outbox = append(c.outbox, &again)
	return reply{http.StatusAccepted, object{}}
}
