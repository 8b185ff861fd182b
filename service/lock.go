package service

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
)

// lockRepository waits for the right to write a repository's PRs. The lock keeps two audits from
// filling the same places under the cap. Should Redis lose it, branch names still prevent a duplicate.
func (s *Service) lockRepository(ctx context.Context, repository int64) (unlock func(), err error) {
	return s.lock(ctx, fmt.Sprint("pull-requests:", repository))
}

// lock waits for a lock in Redis, and keeps it alive until it is unlocked.
func (s *Service) lock(ctx context.Context, name string) (unlock func(), err error) {
	mutex := redsync.New(goredis.NewPool(s.redis)).NewMutex("sentinel:lock:"+name,
		redsync.WithExpiry(s.Settings.Lease), redsync.WithTimeoutFactor(0.25), redsync.WithTries(math.MaxInt), redsync.WithSetNXOnExtend())
	if err := mutex.LockContext(ctx); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	held, release := context.WithCancel(ctx)
	released := make(chan struct{})
	go func() {
		defer close(released)
		for {
			select {
			case <-time.After(s.Settings.Lease / 5):
				_, err := mutex.ExtendContext(held)
				warn(held, "extend a lock", err)
			case <-held.Done():
				_, _ = mutex.Unlock() // or else it expires
				return
			}
		}
	}()
	return func() { release(); <-released }, nil
}
