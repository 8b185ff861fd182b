// Package service is the service without its web pages: it takes requests for
// audits, runs them on workers, and keeps in step with GitHub.
//
// Postgres holds the truth. Redis holds the asynq queue, the kill switch, locks
// and live notices, all of which can be lost: a task only wakes a worker, which
// then leases whichever audit's turn it is.
package service

import (
	"context"
	"errors"
	"log/slog"

	"github.com/redis/go-redis/v9"

	"sentinel/internal/config"
	"sentinel/internal/embed"
	"sentinel/internal/store"
	"sentinel/queue"
)

// Service is one process's connection to the service. It is safe for concurrent use.
type Service struct {
	Store    *store.Store
	Settings config.Settings

	redis *redis.Client
	queue queue.Queue
	hub   *hub
	apps  appCache
	local embed.Embedder
}

// Open connects to the Postgres and the Redis that the settings name. Redis need not answer yet.
func Open(ctx context.Context, settings config.Settings) (*Service, error) {
	options, err := redis.ParseURL(settings.RedisURL)
	if err != nil {
		return nil, errors.New("REDIS_URL must be an address such as redis://:password@host:6379/0")
	}
	options.ContextTimeoutEnabled = true
	client := redis.NewClient(options)
	db, err := store.Open(ctx, settings.DatabaseURL)
	if err != nil {
		return nil, errors.Join(err, client.Close())
	}
	return &Service{
		Store: db, Settings: settings, redis: client, queue: queue.Queue{Redis: client, Longest: longestAudit},
		hub: newHub(ctx, client), local: embed.Local(settings.Tools, settings.Offline),
	}, nil
}

// Close ends the connections.
func (s *Service) Close() {
	s.hub.close()
	s.redis.Close()
	s.Store.Close()
}

// Ready reports which of Postgres and Redis does not answer.
func (s *Service) Ready(ctx context.Context) error {
	if err := s.Store.Ping(ctx); err != nil {
		return errors.New("postgres does not answer: check it, and DATABASE_URL")
	}
	if err := s.redis.Ping(ctx).Err(); err != nil {
		return errors.New("redis does not answer: check it, and REDIS_URL")
	}
	return nil
}

// warn logs the failure of something that will be tried again, or that nothing depends on.
func warn(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "could not "+doing, "error", err)
	}
}
