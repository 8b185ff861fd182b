package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/graph"
)

var errModesChanged = errors.New("the repository's settings changed while it was audited")

// writes reports whether this run may write anything to GitHub.
func (r *run) writes() bool {
	return r.app != nil && !r.lease.Audit.ReadOnly && !r.repository.Paused && !r.repository.Archived
}

// gitHub is nil for a repository that gets a report and patches, and no PRs.
func (r *run) gitHub(ctx context.Context) (*graph.GitHub, error) {
	if !r.writes() || r.repository.ReportOnly {
		return nil, nil
	}
	released, err := r.lease.Released(ctx)
	r.released = released
	return &graph.GitHub{
		Repo: r.app.repo(r.repository), Limits: ghpr.LimitsOf(r.Settings), Disclose: r.repository.Disclose, Released: released,
		Lock:    func(ctx context.Context) (func(), error) { return r.lockRepository(ctx, r.repository.ID) },
		Observe: r.observe,
		Hooks: ghpr.Hooks{
			Gate: r.gate,
			Reserve: func(ctx context.Context, branch string) (bool, error) {
				return r.lease.ClaimPR(ctx, branch, r.Settings.MaxDailyPRs)
			},
			Record: func(ctx context.Context, pr audit.PullRequest) error {
				ctx, cancel := afterwards(ctx)
				defer cancel()
				return r.lease.SavePullRequests(ctx, []audit.PullRequest{pr})
			},
		},
	}, err
}

// gate is passed before each write: the lease is ours, the maintainer still wants it, and the switch is off.
func (r *run) gate(ctx context.Context) error {
	if err := r.pace(ctx); err != nil {
		return err
	}
	now, err := r.lease.Repository(ctx)
	if err != nil {
		return err
	}
	if now.Modes != r.repository.Modes || !now.Served {
		r.lease.stop(errModesChanged)
		return errModesChanged
	}
	if err := r.lease.renew(ctx); err != nil {
		return err
	}
	return r.Check(ctx)
}

// pace keeps all workers' writes to one installation apart, as each process's client does its own.
func (r *run) pace(ctx context.Context) error {
	key, gap := fmt.Sprint("sentinel:pace:", r.repository.InstallationID), max(r.Settings.GitHubPace, time.Millisecond)
	for {
		if ours, err := r.redis.SetNX(ctx, key, 1, gap).Result(); ours || err != nil {
			return context.Cause(ctx) // without Redis, the switch refuses the write
		}
		time.Sleep(min(gap, time.Second) / 10)
	}
}

func (r *run) observe(ctx context.Context, state *ghpr.State) error {
	elsewhere, err := r.Store.ClaimedElsewhere(ctx, r.repository.ID)
	state.OpenedToday += elsewhere
	for _, pr := range state.PullRequests() {
		if pr.State == audit.PRMerged && state.Head == r.pin.Commit {
			r.merged = append(r.merged, pr.Number)
		}
	}
	return errors.Join(err, r.lease.SavePullRequests(ctx, state.PullRequests()))
}

// postCheck puts the findings on the commit. An App that may not is no reason to fail the audit.
func (r *run) postCheck(ctx context.Context, report audit.Report) error {
	if !r.writes() {
		return nil
	}
	details := ""
	if base := r.Settings.PublicURL; base != "" {
		details = strings.TrimRight(base, "/") + "/audits/" + r.lease.Audit.ID
	}
	err := r.app.repo(r.repository).PostCheck(ctx, report, details, r.gate)
	if errors.Is(err, ghpr.ErrNoAccess) {
		warn(ctx, "post a check run", err)
		return nil
	}
	return err
}
