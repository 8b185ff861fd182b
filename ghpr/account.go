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
	guessed  time.Duration       // the wait for the last limit that named none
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
	if !isLimit(response, body) {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	wait, named := namedWait(response)
	if !named {
		wait = a.guessWait()
	}
	if until := time.Now().Add(max(wait, a.pace)); until.After(a.limited) {
		a.limited = until
	}
	return true
}

func isLimit(response *http.Response, body []byte) bool {
	says := func(words string) bool { return strings.Contains(strings.ToLower(string(body)), words) }
	switch response.StatusCode {
	case http.StatusTooManyRequests:
		return true
	case http.StatusForbidden:
		_, named := namedWait(response)
		return named || says("rate limit")
	case http.StatusUnprocessableEntity:
		return says("submitted too quickly") // the limit on new PRs
	}
	return false
}

func namedWait(response *http.Response) (wait time.Duration, named bool) {
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	reset, err := strconv.ParseInt(response.Header.Get("X-RateLimit-Reset"), 10, 64)
	return time.Unix(reset, 0).Sub(serverTime(response)), err == nil && response.Header.Get("X-RateLimit-Remaining") == "0"
}

// guessWait is a minute, and as GitHub asks, twice as long each time that waiting has not helped.
func (a *account) guessWait() time.Duration {
	minute := 60 * a.pace
	switch since := time.Since(a.limited); {
	case a.guessed == 0 || since > a.guessed:
		a.guessed = minute
	case since >= 0: // otherwise the request was already on its way
		a.guessed = min(2*a.guessed, 60*minute)
	}
	return a.guessed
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
