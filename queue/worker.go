package queue

import (
	"context"
	"time"

	"github.com/hibiken/asynq"
)

// Worker takes tasks from the queue.
type Worker struct{ server *asynq.Server }

// Work calls woken for each task, at most concurrency at a time. It gets no context,
// since a task's ends with asynq's lease in Redis, which the work must outlive.
func (q Queue) Work(concurrency int, woken func()) (Worker, error) {
	server := asynq.NewServerFromRedisClient(q.Redis, asynq.Config{
		Concurrency: concurrency, Queues: map[string]int{name: 1},
		TaskCheckInterval: 40 * time.Millisecond, ShutdownTimeout: 20 * time.Second, Logger: quietLog{},
	})
	return Worker{server}, server.Start(asynq.HandlerFunc(func(context.Context, *asynq.Task) error { woken(); return nil }))
}

// Stop leaves further tasks to other workers, calls finish to wait for the work in hand, and then disconnects.
func (w Worker) Stop(finish func()) {
	w.server.Stop()
	finish()
	w.server.Shutdown()
}
