package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Switch is the kill switch's last setting.
type Switch struct {
	Active bool      `json:"active"`
	Actor  string    `json:"set_by"` // empty if nobody ever has
	At     time.Time `json:"set_at"` // later for each setting
}

// Switch reads the kill switch.
func (s *Store) Switch(ctx context.Context) (Switch, error) {
	return one[Switch](ctx, s.pool, `SELECT active, actor, at FROM kill_switch`)
}

// SetSwitch records the kill switch's setting. Workers see it once it is in Redis too.
func (s *Store) SetSwitch(ctx context.Context, actor string, active bool) (now Switch, err error) {
	action := map[bool]string{true: "turned the kill switch on", false: "turned the kill switch off"}[active]
	err = s.tx(ctx, func(tx pgx.Tx) error {
		now, err = one[Switch](ctx, tx, `UPDATE kill_switch SET active = $1, actor = $2,
			at = greatest(clock_timestamp(), at + interval '1 ms') RETURNING active, actor, at`, active, actor)
		if err != nil {
			return err
		}
		// The switch's own row needs no new space, and a full disk must not keep it from being set.
		if err := pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error { return note(ctx, tx, 0, actor, action) }); !DiskFull(err) {
			return err
		}
		return nil
	})
	return now, err
}
