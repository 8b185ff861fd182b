// Package guard holds model calls to a policy: it keeps each conversation's
// session, asks the engines, and applies their verdicts. The audit calls it in
// process and guard/proxy serves it. It contacts only what the policy and the settings name.
package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"sentinel/guard/engine"
	"sentinel/guard/policy"
	"sentinel/guard/session"
	"sentinel/internal/config"
	"sentinel/internal/embed"
	"sentinel/internal/llm"
	"sentinel/internal/toolchain"
)

// Options configure a guard. All but Config and Settings may be left out.
type Options struct {
	Config   *policy.Config
	Settings config.Settings
	// Client lends its brakes and mask to the engines' own model calls, which are otherwise uncapped.
	Client *llm.Client
	Store  session.Store // in memory if nil
	Log    *slog.Logger
	// Sync makes every judge answer before the reply is delivered, as it must when the guard fails closed.
	Sync bool
	// Observe is told of each check, also of those made after the reply was delivered.
	Observe func(ctx context.Context, o Outcome)
}

// Guard checks calls against one policy. It is safe for concurrent use.
type Guard struct {
	Options
	engine engine.Engine

	life    context.Context
	end     context.CancelFunc
	later   sync.WaitGroup
	backlog chan struct{}
}

// maxBacklog bounds the checks that run after their replies were delivered.
const maxBacklog = 1024

// New builds a guard, and starts nothing. Close releases it.
func New(o Options) (*Guard, error) {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.Settings.OpenAIBaseURL = cmp.Or(o.Config.BaseURL, o.Settings.OpenAIBaseURL)
	o.Settings.Model = cmp.Or(o.Config.Model, o.Settings.Model)
	if o.Store == nil {
		o.Store = session.Memory(o.Config.Sessions)
	}
	needs := engine.Needs{
		Model: o.model, Embedder: o.embedders(), Tools: toolchain.New(o.Settings.Tools, o.Settings.Offline), Log: o.Log,
		Offline: o.Settings.Offline, Sync: o.Sync || !o.Config.FailOpen,
	}
	e, err := engine.New(o.Config.Engine, needs)
	if err != nil {
		return nil, o.Config.At.Errorf("%v", err)
	}
	g := &Guard{Options: o, engine: e, backlog: make(chan struct{}, maxBacklog)}
	g.life, g.end = context.WithCancel(context.Background())
	return g, nil
}

func (o Options) model(name string) (*llm.Client, error) {
	models := o.Settings.Models
	models.Model, models.FallbackModel = cmp.Or(name, llm.DefaultModel(models)), ""
	switch {
	case models.Model == "":
		return nil, errors.New("this policy needs a model: set `model`, or one of OPENAI_API_KEY, ANTHROPIC_API_KEY and GEMINI_API_KEY")
	case o.Client != nil:
		return o.Client.WithModel(models.Model)
	}
	return llm.New(llm.Options{Settings: models, Uncapped: true})
}

func (o Options) embedders() func(name string) (embed.Embedder, error) {
	local := embed.Local(o.Settings.Tools, o.Settings.Offline)
	return func(name string) (embed.Embedder, error) {
		if name == "" {
			return local, nil
		}
		client, err := o.model(name)
		if err != nil {
			return nil, fmt.Errorf("classifier.model_name must be %s or a provider's embedding model: %w", embed.LocalName, err)
		}
		return embed.Remote(client), nil
	}
}

// Warm loads the embedding model and starts the NeMo server, where the policy needs them.
func (g *Guard) Warm(ctx context.Context) error { return g.engine.Warm(ctx) }

// Settle waits for the checks of replies that have been delivered. If the context ends first, it abandons them.
func (g *Guard) Settle(ctx context.Context) {
	defer context.AfterFunc(ctx, g.end)()
	g.later.Wait()
}

// Close abandons those checks and stops what the engines started.
func (g *Guard) Close() {
	g.end()
	g.later.Wait()
	g.engine.Close()
}
