package queue

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/redis/go-redis/v9"
)

// quietLog keeps asynq's and the Redis client's messages for debugging. They come
// many times a second while Redis is away, which the chores report once.
type quietLog struct{}

// QuietRedis does so for every Redis client in the process.
func QuietRedis() { redis.SetLogger(quietLog{}) }

func (quietLog) Debug(...any)       {}
func (quietLog) Info(...any)        {}
func (quietLog) Warn(words ...any)  { slog.Debug(fmt.Sprint(words...)) }
func (quietLog) Error(words ...any) { slog.Debug(fmt.Sprint(words...)) }
func (quietLog) Fatal(words ...any) { slog.Error(fmt.Sprint(words...)) }

func (quietLog) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, fmt.Sprintf(format, args...))
}
