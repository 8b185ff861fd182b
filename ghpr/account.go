package ghpr

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// account is what all requests under one rate limit share: a user's, an
// installation's or the App's own.
type account struct {
	pace      time.Duration
	turn      chan struct{} // held for the length of a write
	lastWrite time.Time     // guarded by turn
	hourly    *rate.Limiter

	mu       sync.Mutex
	limited  time.Time           // nothing is sent before this
	noDrafts map[int64]time.Time // when a repository last refused a draft
}

func newAccount(pace time.Duration) *account {
	// GitHub allows 500 writes an hour: half at once and half spread over it.
	const half = 250
	return &account{
		pace: pace, turn: make(chan struct{}, 1), noDrafts: map[int64]time.Time{},
		hourly: rate.NewLimiter(rate.Every(3600*pace/half), half),
	}
}

// takeTurn waits until a write may start. The caller calls release when it has ended.
func (a *account) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case a.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if err := sleep(ctx, max(time.Until(a.lastWrite.Add(a.pace)), a.hourly.Reserve().Delay())); err != nil {
		<-a.turn
		return nil, err
	}
	return func() {
		a.lastWrite = time.Now()
		<-a.turn
	}, nil
}

// waitOutLimit waits for a rate limit to end, unless that takes longer than patience.
func (a *account) waitOutLimit(ctx context.Context, patience time.Duration) error {
	until := a.limitedUntil()
	if time.Until(until) > patience {
		return &RateLimitError{Until: until}
	}
	return sleep(ctx, time.Until(until))
}

func (a *account) limitedUntil() time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.limited
}

// noteLimit reports whether an answer is a rate limit, and if so holds back the account's requests.
func (a *account) noteLimit(response *http.Response, body []byte) bool {
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return false
	}
	wait := 60 * a.pace
	reset, resetErr := strconv.ParseInt(response.Header.Get("X-RateLimit-Reset"), 10, 64)
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if resetErr == nil && response.Header.Get("X-RateLimit-Remaining") == "0" {
		wait = time.Unix(reset, 0).Sub(serverTime(response))
	} else if response.StatusCode == http.StatusForbidden && !strings.Contains(strings.ToLower(string(body)), "rate limit") {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if until := time.Now().Add(max(wait, a.pace)); until.After(a.limited) {
		a.limited = until
	}
	return true
}

// serverTime is GitHub's clock, which its reset times are on.
func serverTime(response *http.Response) time.Time {
	if now, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		return now
	}
	return time.Now()
}

func (a *account) noteNoDrafts(repository int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.noDrafts[repository] = time.Now()
}

// refusesDrafts forgets after a week, since the owner may change plans.
func (a *account) refusesDrafts(repository int64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return time.Since(a.noDrafts[repository]) < 7*day
}

const day = 24 * time.Hour

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
