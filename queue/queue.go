// Package queue wakes workers through asynq, and repeats their chores. It knows nothing of
// audits: a task carries no work, so one that Redis loses or delivers twice does no harm.
package queue

import (
	"context"
	"errors"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
)

const (
	name     = "sentinel"
	wakeTask = "wake"
)

// Queue is the tasks that wake workers.
type Queue struct {
	Redis *redis.Client
	// Longest is how long asynq lets a woken worker keep its task.
	Longest time.Duration
}

// Wake has some worker look for work.
func (q Queue) Wake(ctx context.Context) error {
	// A client registers the queue only on its first task, so one that outlived a wipe of Redis would leave it unlisted.
	_, err := asynq.NewClientFromRedisClient(q.Redis).EnqueueContext(ctx, asynq.NewTask(wakeTask, nil),
		asynq.Queue(name), asynq.MaxRetry(0), asynq.Timeout(q.Longest))
	return err
}

// TopUp adds tasks until at least want are waiting.
func (q Queue) TopUp(ctx context.Context, want int) error {
	pending, err := asynq.NewInspectorFromRedisClient(q.Redis).ListPendingTasks(name, asynq.PageSize(want))
	if err != nil && !errors.Is(err, asynq.ErrQueueNotFound) {
		return err
	}
	for range want - len(pending) {
		if err := q.Wake(ctx); err != nil {
			return err
		}
	}
	return nil
}
