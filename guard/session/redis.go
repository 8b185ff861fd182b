package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"sentinel/guard/policy"
)

const prefix = "sentinel:guard:"

// swapScript stores a session if it is still as it was read, and puts it on the lists of the latest.
const swapScript = `
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
for i = 2, 3 do
  redis.call('ZADD', KEYS[i], ARGV[4], KEYS[1])
  redis.call('ZREMRANGEBYRANK', KEYS[i], 0, -1 - ARGV[5])
  redis.call('PEXPIRE', KEYS[i], ARGV[3])
end
return 1`

// admitScript is memory.Admit in microseconds, by Redis's clock, which all replicas share.
const admitScript = `
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local ahead = math.max((tonumber(redis.call('GET', KEYS[1])) or 0) - now, 0) + ARGV[1]
if ahead > tonumber(ARGV[2]) then return ahead - ARGV[2] end
redis.call('SET', KEYS[1], string.format('%.0f', now + ahead), 'PX', math.ceil(ahead / 1000) + 1)
return 0`

type shared struct {
	*redis.Client
	ttl         time.Duration
	swap, admit *redis.Script
}

// Redis keeps sessions at settings.RedisURL, which must answer now.
func Redis(ctx context.Context, settings policy.Sessions) (Store, error) {
	options, err := redis.ParseURL(settings.RedisURL)
	if err != nil {
		return nil, errors.New("the Redis URL cannot be read: write it as in redis://127.0.0.1:6379/0")
	}
	// Every call waits on Redis, so an outage must show at once.
	options.DialTimeout, options.DialerRetries, options.MaxRetries, options.ContextTimeoutEnabled = time.Second, 1, 1, true
	s := shared{redis.NewClient(options), settings.TTL.Duration(), redis.NewScript(swapScript), redis.NewScript(admitScript)}
	if err := s.Ping(ctx).Err(); err != nil {
		return nil, errors.Join(fmt.Errorf("reach Redis: %w: start it, or unset REDIS_URL and sessions.redis_url to keep sessions in memory", err), s.Close())
	}
	return s, nil
}

func (s shared) Get(ctx context.Context, key string) (Session, error) {
	session, _, err := s.read(ctx, key)
	return session, err
}

func (s shared) read(ctx context.Context, key string) (session Session, stored string, err error) {
	switch stored, err = s.Client.Get(ctx, prefix+"session:"+key).Result(); {
	case errors.Is(err, redis.Nil):
		return session, "", nil
	case err != nil:
		return session, "", fmt.Errorf("read the session from Redis: %w", err)
	}
	return session, stored, json.Unmarshal([]byte(stored), &session)
}

func (s shared) Update(ctx context.Context, key string, change func(Session) Session) error {
	for {
		session, stored, err := s.read(ctx, key)
		if err != nil {
			return err
		}
		session = change(session)
		session.Updated = time.Now()
		encoded, err := json.Marshal(session)
		if err != nil {
			return err
		}
		keys := []string{prefix + "session:" + key, prefix + "latest:" + Everyone, prefix + "latest:" + session.Client}
		done, err := s.swap.Run(ctx, s.Client, keys, stored, encoded, s.ttl.Milliseconds(), session.Updated.UnixMicro(), Listed).Bool()
		if done || err != nil {
			return err
		}
	}
}

func (s shared) Record(ctx context.Context, v Violation) error {
	encoded, err := json.Marshal(v)
	if err != nil {
		return err
	}
	_, err = s.Pipelined(ctx, func(p redis.Pipeliner) error {
		for _, key := range []string{prefix + "violations:" + Everyone, prefix + "violations:" + v.Client} {
			p.LPush(ctx, key, encoded)
			p.LTrim(ctx, key, 0, Listed-1)
			p.PExpire(ctx, key, s.ttl)
		}
		return nil
	})
	return err
}

func (s shared) List(ctx context.Context, client string) (Listing, error) {
	keys, keysErr := s.ZRangeArgs(ctx, redis.ZRangeArgs{Key: prefix + "latest:" + client, Start: 0, Stop: -1, Rev: true}).Result()
	violations, err := s.LRange(ctx, prefix+"violations:"+client, 0, -1).Result()
	var sessions []string
	if err = errors.Join(keysErr, err); err == nil && len(keys) > 0 {
		var values []any
		values, err = s.MGet(ctx, keys...).Result()
		for _, value := range values {
			text, _ := value.(string)
			sessions = append(sessions, text)
		}
	}
	return Listing{decodeAll[Session](sessions), decodeAll[Violation](violations)}, err
}

// decodeAll skips entries that have expired.
func decodeAll[T any](encoded []string) []T {
	all := []T{}
	for _, text := range encoded {
		var one T
		if json.Unmarshal([]byte(text), &one) == nil {
			all = append(all, one)
		}
	}
	return all
}

func (s shared) Admit(ctx context.Context, client string, limit policy.RateLimit) (time.Duration, error) {
	cost, lead := pace(limit)
	wait, err := s.admit.Run(ctx, s.Client, []string{prefix + "rate:" + client}, cost.Microseconds(), lead.Microseconds()).Int64()
	return time.Duration(wait) * time.Microsecond, err
}
