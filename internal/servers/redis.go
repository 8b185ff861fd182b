package servers

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// redisServer keeps nothing on disk: all that it holds is rebuilt from Postgres.
type redisServer struct{ Options }

func (redisServer) name() string { return "redis" }

func (redisServer) url(a address) string {
	return fmt.Sprintf("redis://:%s@%s/0", a.Password, a.host())
}

func (redisServer) connect(a address) *redis.Client {
	return redis.NewClient(&redis.Options{Addr: a.host(), Password: a.Password, MaxRetries: -1, DialTimeout: time.Second})
}

func (r redisServer) answers(ctx context.Context, a address) bool {
	if !a.listening() {
		return false
	}
	client := r.connect(a)
	defer client.Close()
	// A copy of the data folder has the original's port and password.
	settings, err := client.ConfigGet(ctx, "dir").Result()
	return err == nil && sameFolder(settings["dir"], r.dir())
}

func (redisServer) starting(address) bool { return false }

func (r redisServer) start(ctx context.Context, a address) (<-chan error, error) {
	program, err := r.findRedis(ctx)
	if err != nil {
		return nil, err
	}
	// The settings come on standard input, since anyone can read a command line.
	settings := fmt.Sprintf("bind 127.0.0.1\nport %d\nrequirepass %s\nsave \"\"\nappendonly no\nloglevel warning\ndir %q\n", a.Port, a.Password, r.dir())
	if r.Disposable {
		settings += "databases 1024\n"
	}
	return process{options: r.Options, args: []string{program, "-"}, stdin: settings, log: r.name()}.start()
}

func (r redisServer) stop(ctx context.Context, a address) error {
	if !r.answers(ctx, a) {
		return nil
	}
	client := r.connect(a)
	defer client.Close()
	_ = client.ShutdownNoSave(ctx) // it answers by hanging up
	return await(ctx, nil, func() bool { return !a.listening() })
}
