package service

import (
	"context"
	"errors"
	"time"

	"sentinel/internal/store"
)

// giveVerdicts starts the reviews that await their verdict. They have slots of their own, as many
// as audits do, and are found through a notice instead of the queue, whose tasks may all be taken.
func (w *Worker) giveVerdicts(ctx context.Context) error {
	for {
		select {
		case w.verdictSlots <- struct{}{}:
		default:
			return nil
		}
		asked := time.Now()
		claiming, cancel := context.WithTimeout(ctx, w.Settings.Lease/3)
		lease, err := w.Store.ClaimVerdict(claiming, w.id, w.Settings.Lease)
		if cancel(); err != nil {
			<-w.verdictSlots
			if errors.Is(err, store.ErrNotFound) {
				return nil
			}
			return err
		}
		w.running.Go(func() {
			w.audit(ctx, lease, asked)
			<-w.verdictSlots
			w.announce(ctx, verdictTopic)
		})
	}
}
