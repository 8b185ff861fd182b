package ghpr

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-github/v60/github"
)

// Missed is a delivery that never got a good answer.
type Missed struct {
	Attempt int64  // the latest one, for Redeliver
	ID      string // as in Delivery
	Event   string
	At      time.Time
	Tries   int
}

// MissedDeliveries lists, oldest first, the deliveries tried since a time that
// all failed. GitHub keeps them for three days and never sends one again unasked.
func (a *App) MissedDeliveries(ctx context.Context, since time.Time) ([]Missed, error) {
	attempts, err := a.deliveryAttempts(ctx, since)
	if err != nil {
		return nil, explain("list the App's deliveries", err)
	}
	tries, received := map[string]int{}, map[string]bool{}
	var missed []Missed
	for _, attempt := range attempts {
		id := attempt.GetGUID()
		if tries[id]++; tries[id] == 1 {
			missed = append(missed, Missed{Attempt: attempt.GetID(), ID: id, Event: attempt.GetEvent(), At: attempt.GetDeliveredAt().Time})
		}
		received[id] = received[id] || attempt.GetStatusCode()/100 == 2
	}
	missed = slices.DeleteFunc(missed, func(m Missed) bool { return received[m.ID] })
	for i := range missed {
		missed[i].Tries = tries[missed[i].ID]
	}
	slices.Reverse(missed)
	return missed, nil
}

// deliveryAttempts lists the newest first.
func (a *App) deliveryAttempts(ctx context.Context, since time.Time) ([]*github.HookDelivery, error) {
	var attempts []*github.HookDelivery
	for page := (github.ListCursorOptions{PerPage: pageSize}); ; {
		found, response, err := a.api.Apps.ListHookDeliveries(ctx, &page)
		if status(err) == http.StatusNotFound {
			return attempts, nil // an App without a webhook
		} else if err != nil {
			return nil, err
		}
		for _, attempt := range found {
			if attempt.GetDeliveredAt().Before(since.Truncate(time.Second)) {
				return attempts, nil
			}
			attempts = append(attempts, attempt)
		}
		if page.Cursor = response.Cursor; page.Cursor == "" {
			return attempts, nil
		}
	}
}

// Redeliver asks GitHub to send a delivery again.
func (a *App) Redeliver(ctx context.Context, m Missed) error {
	_, _, err := a.api.Apps.RedeliverHookDelivery(ctx, m.Attempt)
	if _, accepted := errors.AsType[*github.AcceptedError](err); accepted {
		return nil
	}
	return explain("redeliver "+m.ID, err)
}
