package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"sentinel/internal/brakes"
	"sentinel/internal/store"
)

// switchKey holds the time of the last setting and then "on" or "off".
const switchKey = "sentinel:kill-switch"

// redisPatience bounds a call to Redis that something waits for.
const redisPatience = 2 * time.Second

// keepLatest sets the key unless it holds a later setting, and returns what it holds.
const keepLatest = `
local held = redis.call('GET', KEYS[1])
if held and held > ARGV[1] then return held end
redis.call('SET', KEYS[1], ARGV[1])
return ARGV[1]`

// errSwitchUnread marks a halt that nobody asked for, after which an audit goes on by itself.
var errSwitchUnread = fmt.Errorf("%w, since it cannot be read", brakes.ErrHalted)

// halt is brakes.ErrHalted in words that stay true in an audit's record once the switch is off.
type halt struct{}

func (halt) Error() string { return "the kill switch halted this audit" }

func (halt) Unwrap() error { return brakes.ErrHalted }

// Check implements brakes.Switch. If Redis has lost the switch, Postgres's setting is put back.
func (s *Service) Check(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, redisPatience)
	defer cancel()
	held, err := s.redis.Get(bounded, switchKey).Result()
	if errors.Is(err, redis.Nil) {
		held, err = s.restoreSwitch(bounded)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", errSwitchUnread, err)
	case !strings.HasSuffix(held, " off"):
		return fmt.Errorf("%w: turn it off on the dashboard or with `sentinel kill-switch off`", brakes.ErrHalted)
	}
	return nil
}

func (s *Service) restoreSwitch(ctx context.Context) (string, error) {
	setting, err := s.Store.Switch(ctx)
	if err != nil {
		return "", err
	}
	return s.spread(ctx, setting)
}

func (s *Service) spread(ctx context.Context, setting store.Switch) (string, error) {
	position := map[bool]string{true: "on", false: "off"}[setting.Active]
	return s.redis.Eval(ctx, keepLatest, []string{switchKey}, fmt.Sprintf("%020d %s", setting.At.UnixMicro(), position)).Text()
}

// ErrForbidden reports something that only an admin may do.
var ErrForbidden = errors.New("only an admin may do that")

// SetSwitch sets the kill switch for every worker, and for command-line audits that share this data folder.
func (s *Service) SetSwitch(ctx context.Context, by store.Viewer, active bool) (store.Switch, error) {
	if !by.Admin {
		return store.Switch{}, ErrForbidden
	}
	ctx = context.WithoutCancel(ctx) // a client that hangs up must not leave it half set
	setting, err := s.Store.SetSwitch(ctx, by.Login, active)
	if err != nil {
		return setting, err
	}
	if _, err := s.spread(ctx, setting); err != nil {
		return setting, fmt.Errorf("the setting is saved, and workers stay halted until Redis answers: %w", err)
	}
	s.announce(ctx, SwitchTopic)
	s.wake(ctx)
	return setting, brakes.FileSwitch(s.Settings.Home).Set(ctx, active)
}

// AdoptFileSwitch turns the switch on if it was turned on in this data folder while there was no service to tell.
func (s *Service) AdoptFileSwitch(ctx context.Context) error {
	setting, err := s.Store.Switch(ctx)
	if err == nil && !setting.Active && brakes.FileSwitch(s.Settings.Home).Check(ctx) != nil {
		_, err = s.SetSwitch(ctx, store.Admin("the command line"), true)
	}
	return err
}
