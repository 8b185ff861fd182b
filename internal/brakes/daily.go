package brakes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"sentinel/audit"
	"sentinel/internal/config"
)

// Daily is a cap on each UTC day's spending by every process that shares a data folder.
type Daily struct {
	Home  string
	Limit float64
}

// Local is the budget of one run outside the service: what is left of the
// audit's cap after it has spent some, and the day's cap.
func Local(s config.Settings, spent float64) Budget {
	return All{&Cap{limit: s.MaxCost, spent: spent}, Daily{Home: s.Home, Limit: s.MaxDailyCost}}
}

// Reserve implements Budget.
func (d Daily) Reserve(ctx context.Context, usd float64) (Reservation, error) {
	day := time.Now().UTC().Format(time.DateOnly)
	if err := d.add(ctx, day, usd, true); err != nil {
		return nil, err
	}
	return SettleFunc(func(ctx context.Context, used audit.Usage) error {
		return d.add(ctx, day, used.CostUSD-usd, false)
	}), nil
}

// add changes the day's total, which is the whole content of its file.
func (d Daily) add(ctx context.Context, day string, usd float64, capped bool) error {
	if usd == 0 {
		return nil
	}
	dir := filepath.Join(d.Home, "spend")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("record the spend: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("record the spend: %w", err)
	}
	defer lock.Close()
	file := filepath.Join(dir, day)
	spent, err := readAmount(file)
	if err != nil {
		return fmt.Errorf("read today's spend (delete %s to start the day again): %w", file, err)
	}
	if capped && !(spent+usd <= d.Limit) {
		return fmt.Errorf("%w: the next call could cross the daily cap of $%.2f (raise SENTINEL_MAX_DAILY_COST)", ErrOverBudget, d.Limit)
	}
	if err := renameio.WriteFile(file, fmt.Appendf(nil, "%.9f\n", spent+usd), 0o600); err != nil {
		return fmt.Errorf("record the spend: %w", err)
	}
	return nil
}

func readAmount(file string) (float64, error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(string(content)), 64)
}
