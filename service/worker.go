package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"sentinel/internal/store"
	"sentinel/internal/telemetry"
)

// longestAudit bounds one run of an audit.
const longestAudit = 4 * time.Hour

// wake has some worker look for an audit. If the task is lost, the sweeper sends another.
func (s *Service) wake(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), redisPatience)
	defer cancel()
	warn(ctx, "wake a worker", s.queue.Wake(ctx))
}

// Worker runs audits, and takes its share of the service's chores.
type Worker struct {
	*Service
	Build     string // the program's version, which checkpoints are stamped with
	Telemetry *telemetry.Telemetry

	id           string
	embedder     *embedder
	verdictSlots chan struct{}
	claiming     sync.Mutex
	busy         int // guarded by claiming
	running      sync.WaitGroup
}

var errShutdown = errors.New("its worker was stopped")

// Run works until the context ends. It then puts its audits back for other workers.
func (w *Worker) Run(ctx context.Context) error {
	host, _ := os.Hostname()
	w.id, w.embedder = fmt.Sprintf("%s-%d-%.4s", host, os.Getpid(), rand.Text()), &embedder{Worker: w, more: make(chan struct{}, 1)}
	w.verdictSlots = make(chan struct{}, w.Settings.Concurrency)
	work, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	tasks, err := w.queue.Work(w.Settings.Concurrency, func() { w.drain(work) })
	if err != nil {
		return err
	}
	w.startChores(work)
	<-ctx.Done()
	w.claiming.Lock()
	stop(errShutdown)
	w.claiming.Unlock()
	tasks.Stop(w.running.Wait)
	ctx, cancel := afterwards(ctx)
	defer cancel()
	warn(ctx, "sign the worker off", w.Store.WorkerLeft(ctx, w.id))
	return nil
}

// drain runs audits, one after another, while there is one whose turn it is.
func (w *Worker) drain(ctx context.Context) {
	for {
		asked := time.Now()
		lease, err := w.claim(ctx)
		if err != nil {
			if !errors.Is(err, store.ErrNotFound) {
				warn(ctx, "take an audit", err)
			}
			return
		}
		w.audit(ctx, lease, asked)
		w.claiming.Lock()
		w.busy--
		w.claiming.Unlock()
		w.running.Done()
	}
}

func (w *Worker) claim(ctx context.Context) (*store.Lease, error) {
	w.claiming.Lock()
	defer w.claiming.Unlock()
	free := w.Settings.Concurrency - w.busy
	if ctx.Err() != nil || free < 1 {
		return nil, store.ErrNotFound
	}
	ctx, cancel := context.WithTimeout(ctx, w.Settings.Lease/3)
	defer cancel()
	lease, err := w.Store.Claim(ctx, w.id, free == 1 && w.busy > 0, w.Settings.Lease)
	if err == nil {
		w.busy++
		w.running.Add(1)
	}
	return lease, err
}

func (w *Worker) auditing() bool {
	w.claiming.Lock()
	defer w.claiming.Unlock()
	return w.busy > 0
}

// afterwards gives a moment to record what has happened, even if ctx has ended.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
}
