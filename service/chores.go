package service

import (
	"context"
	"log/slog"
	"time"

	"sentinel/queue"
)

// chore is something that a worker does at intervals, and whenever its topic is announced.
type chore struct {
	doing string
	every time.Duration
	topic Topic
	do    func(context.Context) error
}

func (w *Worker) startChores(ctx context.Context) {
	warn(ctx, "catch up with GitHub", w.Store.MakeDue(ctx, pollChore))
	for _, c := range []chore{
		{"sweep the queue", time.Second, "", w.sweep},
		{"report to Postgres", 5 * time.Second, "", func(ctx context.Context) error { return w.Store.WorkerAlive(ctx, w.id, w.Settings.Concurrency) }},
		{"act on webhooks", 5 * time.Second, deliveryTopic, w.actOnDeliveries},
		{"start reviews", time.Second, verdictTopic, w.giveVerdicts},
		{"poll GitHub", min(5*time.Second, w.pollInterval()), pollTopic, w.shared(pollChore, w.pollInterval(), w.poll)},
		{"send notifications", 2 * time.Second, "", w.notify},
		{"schedule audits", 10 * time.Second, "", w.shared("schedule", 30*time.Second, func(ctx context.Context) error {
			return w.Store.Schedule(ctx, w.Settings.AuditInterval)
		})},
		{"prune the database", time.Minute, "", w.shared("prune", time.Hour, func(ctx context.Context) error {
			return w.Store.Prune(ctx, w.Settings.Retention)
		})},
	} {
		w.running.Go(func() { w.repeat(ctx, c) })
	}
	w.running.Go(func() { w.embedder.run(ctx) })
	w.running.Go(func() { w.Tidy(ctx) })
}

// Tidy deletes this machine's copies of repositories as they are deleted or expire, until
// the context ends. A worker does so itself; a web process without one must too.
func (s *Service) Tidy(ctx context.Context) {
	s.repeat(ctx, chore{"prune the clones", time.Minute, deletionTopic, s.pruneCopies})
}

func (s *Service) repeat(ctx context.Context, c chore) {
	queue.Chore{Doing: c.doing, Every: c.every, Do: c.do}.Repeat(ctx, s.Listen(ctx, c.topic))
}

// shared lets only one of all the workers do a chore in each interval.
func (s *Service) shared(name string, interval time.Duration, do func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if due, err := s.Store.Due(ctx, name, interval); !due {
			return err
		}
		return do(ctx)
	}
}

// sweep takes audits back from dead workers, and gives Redis again what it may have lost.
func (w *Worker) sweep(ctx context.Context) error {
	swept, err := w.Store.Sweep(ctx)
	if err != nil {
		return err
	}
	for _, id := range swept {
		slog.WarnContext(ctx, "took an audit back from a worker that stopped answering", "audit", id)
		w.announce(ctx, AuditTopic(id))
	}
	if _, err := w.restoreSwitch(ctx); err != nil {
		return err
	}
	waiting, err := w.Store.Startable(ctx)
	if err != nil || waiting == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, redisPatience)
	defer cancel()
	return w.queue.TopUp(ctx, min(waiting, w.Settings.Concurrency))
}
