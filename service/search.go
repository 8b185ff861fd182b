package service

import (
	"context"
	"strings"

	"sentinel/internal/brakes"
	"sentinel/internal/embed"
	"sentinel/internal/llm"
	"sentinel/internal/mask"
	"sentinel/internal/store"
)

// maxQuery is the longest search, in bytes.
const maxQuery = 500

// Search finds audited code by its text, and by its meaning as far as it has been embedded.
func (s *Service) Search(ctx context.Context, scope store.Scope, q store.Query) ([]store.Hit, error) {
	if q.Text = strings.TrimSpace(q.Text); q.Text == "" || len(q.Text) > maxQuery {
		return nil, BadRequest{"give something to search for, in at most 500 characters"}
	}
	return s.search(ctx, scope, q, s.Store.Budget(s.caps()))
}

func (s *Service) search(ctx context.Context, scope store.Scope, q store.Query, budget brakes.Budget) ([]store.Hit, error) {
	warn(ctx, "search by meaning, so only text is matched", s.addVector(ctx, &q, budget))
	return s.Store.Search(ctx, scope, q)
}

func (s *Service) addVector(ctx context.Context, q *store.Query, budget brakes.Budget) error {
	model, err := s.embedding(budget)
	if model == nil {
		return err
	}
	if some, err := s.Store.Embedded(ctx, q.RepositoryID, model.Name()); !some {
		return err
	}
	vectors, err := model.Embed(ctx, []string{q.Text})
	if err == nil {
		q.Model, q.Vector = model.Name(), vectors[0]
	}
	return err
}

// The embedding models that are no provider's.
const (
	noEmbedding    = "none"
	localEmbedding = "local"
)

// embeddingModel is the one set; else OpenAI's, if the audits' code goes there anyway; else the local one.
func (s *Service) embeddingModel() string {
	set := s.Settings.EmbeddingModel
	switch route, err := llm.Resolve(s.Settings.Models, s.Settings.Model); {
	case set == noEmbedding, set != "" && !s.Settings.Offline:
		return set
	case err == nil && route.KeyVariable == "OPENAI_API_KEY" && !s.Settings.Offline:
		return "text-embedding-3-small"
	}
	return localEmbedding
}

// embedding gives the model behind the switch and the budget, or nil if there is none.
func (s *Service) embedding(budget brakes.Budget) (embed.Embedder, error) {
	models := s.Settings.Models
	switch models.Model, models.FallbackModel = s.embeddingModel(), ""; models.Model {
	case noEmbedding:
		return nil, nil
	case localEmbedding:
		return s.local, nil
	}
	client, err := llm.New(llm.Options{Settings: models, Switch: s, Budget: budget, Mask: mask.New(s.Settings.Secrets()...).Mask})
	if err != nil {
		return nil, err
	}
	return embed.Remote(client), nil
}
