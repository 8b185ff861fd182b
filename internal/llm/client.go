// Package llm makes every model call: mask, guard, cache, retry, switch and
// reserve, provider. It contacts only the providers that the settings name.
package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"sentinel/internal/brakes"
	"sentinel/internal/config"
)

// Guard checks calls against a policy. Both bodies are OpenAI's chat-completion
// JSON, whatever the provider. Any error stops the call.
type Guard interface {
	// Before returns the request to send, whose messages it may have changed.
	Before(ctx context.Context, session string, request []byte) ([]byte, error)
	After(ctx context.Context, session string, request, response []byte) error
}

// Options configure a client. All but Settings may be left out.
type Options struct {
	Settings config.Models
	Switch   brakes.Switch
	Budget   brakes.Budget // a cap of Settings.MaxCost if nil
	// Uncapped lifts the budget and the need for a price, for calls outside any audit.
	Uncapped bool
	Cache    Cache
	Mask     func(string) string
	Guard    Guard
	// Subject names whose work the calls are, such as a repository. OpenAI is sent only its hash.
	Subject string
	// Backoff is the first wait before a retry, one second if zero.
	Backoff time.Duration
}

// Client calls one model, and its fallback if that fails. It is safe for concurrent use.
type Client struct {
	Options
	model, fallback *model
	transport       http.RoundTripper
}

type model struct {
	name     string
	route    Route
	price    price
	refused  atomic.Uint32 // a bit for each of the quirks that its server has shown
	declines atomic.Int32  // how many calls in a row its provider took for misuse
}

// New returns a client of Settings.Model, or nil when no model is configured.
// It refuses a model that has no key or no known price.
func New(o Options) (*Client, error) {
	if o.Settings.Model == "" {
		return nil, nil
	}
	defaults := config.Default().Models
	o.Settings.MaxOutputTokens = cmp.Or(o.Settings.MaxOutputTokens, defaults.MaxOutputTokens)
	o.Settings.ModelTimeout = cmp.Or(o.Settings.ModelTimeout, defaults.ModelTimeout)
	o.Settings.ReasoningEffort = cmp.Or(o.Settings.ReasoningEffort, defaults.ReasoningEffort)
	o.Backoff = cmp.Or(o.Backoff, time.Second)
	if o.Mask == nil {
		o.Mask = func(text string) string { return text }
	}
	switch {
	case o.Uncapped:
		o.Budget = brakes.All{}
	case o.Budget == nil:
		o.Budget = brakes.NewCap(o.Settings.MaxCost)
	}
	o.Budget = brakes.Patient(o.Budget)
	c := &Client{Options: o, transport: Transport()}
	var err error
	if c.model, err = o.find(o.Settings.Model); err == nil && o.Settings.FallbackModel != "" {
		c.fallback, err = o.find(o.Settings.FallbackModel)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (o Options) find(name string) (*model, error) {
	route, err := Resolve(o.Settings, name)
	if err != nil {
		return nil, err
	}
	if route.Key == "" && route.KeyVariable != "" {
		return nil, fmt.Errorf("the model %s needs a key: set %s, or OPENAI_BASE_URL for a server of your own", name, route.KeyVariable)
	}
	price, known, err := priceOf(o.Settings.ModelPrices, name, route)
	if err == nil && !known && !o.Uncapped {
		err = fmt.Errorf("the price of %[1]s is not known, so its cost cannot be capped: "+
			"set SENTINEL_MODEL_PRICES=%[1]s=INPUT/OUTPUT in dollars a million tokens (0/0 if it is free)", name)
	}
	return &model{name: name, route: route, price: price}, err
}

// Model is the name of the client's model.
func (c *Client) Model() string { return c.model.name }

// WithModel returns a client of another model, with the same brakes and no fallback.
func (c *Client) WithModel(name string) (*Client, error) {
	m, err := c.find(name)
	if err != nil {
		return nil, err
	}
	next := *c
	next.model, next.fallback = m, nil
	return &next, nil
}

// WithFallback returns a client of the fallback model, or c if there is none.
func (c *Client) WithFallback() *Client {
	next := *c
	next.model, next.fallback = cmp.Or(c.fallback, c.model), nil
	return &next
}

// WithGuard returns a client whose chats pass through the guard. A guard's own
// judges need the client first, which is why it can be added afterwards.
func (c *Client) WithGuard(g Guard) *Client {
	next := *c
	next.Guard = g
	return &next
}

// Halted returns the reason why work must stop, if the context has ended or the kill switch is on.
func (c *Client) Halted(ctx context.Context) error {
	if err := context.Cause(ctx); err != nil || c.Switch == nil {
		return err
	}
	err := c.Switch.Check(ctx)
	if err != nil && !errors.Is(err, brakes.ErrHalted) {
		return fmt.Errorf("%w, since it cannot be read: %w", brakes.ErrHalted, err)
	}
	return err
}

// afterwards gives a moment to record what has already happened, even if ctx has ended.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
}
