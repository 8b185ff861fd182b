// Package session keeps what the guard knows of each conversation, the latest
// violations and each client's rate: in bounded memory, or in Redis, which
// outlives a restart and is shared between replicas.
package session

import (
	"context"
	"time"

	"sentinel/guard/engine"
	"sentinel/guard/policy"
)

// Listed is how many sessions and violations a store lists for one client, or for all.
const Listed = 200

// Everyone stands in place of a client, to list what all clients have.
const Everyone = ""

// Session is one conversation. It holds no text of it. Its slices are never changed in place.
type Session struct {
	Client     string        `json:"client"`
	ID         string        `json:"id"`
	Updated    time.Time     `json:"updated"`
	Turns      int           `json:"turns"`
	Violations int           `json:"violations,omitempty"`
	Places     engine.Places `json:"places,omitempty"`
	// Tip, in a session that has no ID, marks the conversation that Places reflect.
	Tip     string     `json:"tip,omitempty"`
	Fork    *Fork      `json:"fork,omitempty"`
	Pending []Guidance `json:"pending,omitempty"`
	Guided  []string   `json:"guided,omitempty"` // a rule for each time that its guidance was given
}

// Fork stands after an answer with several choices. Places follow the first, until a request shows that another was taken.
type Fork struct {
	From   engine.Places `json:"from"`
	Others []string      `json:"others"` // a mark of each later choice
}

// Guidance waits for a session's next request.
type Guidance struct {
	Rule         string          `json:"rule"`
	Strategy     policy.Strategy `json:"strategy"`
	Text         string          `json:"text"`
	Intervention string          `json:"intervention,omitempty"`
	// Missed stands in place of guidance, for a reply whose late check failed.
	Missed bool `json:"missed,omitempty"`
	// After, in a session that has no ID, marks the conversation that earned it.
	After string `json:"after,omitempty"`
}

// Violation is one broken rule, as it is listed.
type Violation struct {
	Time     time.Time `json:"time"`
	Client   string    `json:"client"`
	Session  string    `json:"session"`
	Engine   string    `json:"engine"`
	Rule     string    `json:"rule"`
	Severity string    `json:"severity"`
	Action   string    `json:"action"`
	Message  string    `json:"message"`
}

// Listing is the latest sessions and violations, newest first.
type Listing struct {
	Sessions   []Session   `json:"sessions"`
	Violations []Violation `json:"violations"`
}

// Store keeps sessions by key. It is safe for concurrent use.
type Store interface {
	// Get returns the zero Session for an unknown key.
	Get(ctx context.Context, key string) (Session, error)
	// Update applies change as one step. It may call it more than once.
	Update(ctx context.Context, key string, change func(Session) Session) error
	Record(ctx context.Context, v Violation) error
	List(ctx context.Context, client string) (Listing, error)
	// Admit takes one request from the client's allowance, or says how long until there is one.
	Admit(ctx context.Context, client string, limit policy.RateLimit) (wait time.Duration, err error)
	Close() error
}

// pace gives the time that one request uses up, and how far ahead a client may get.
func pace(limit policy.RateLimit) (cost, lead time.Duration) {
	burst := limit.Burst
	if burst == 0 {
		burst = limit.PerMinute
	}
	cost = time.Minute / time.Duration(limit.PerMinute)
	return cost, cost * time.Duration(min(burst, 1e8))
}
