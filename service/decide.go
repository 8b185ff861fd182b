package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"sentinel/internal/store"
)

// The limits of one decision.
const (
	maxFindings = 1000
	maxReason   = 500
)

func checkSelection(findings []int64) error {
	if len(findings) == 0 || len(findings) > maxFindings {
		return BadRequest{fmt.Sprintf("choose from 1 to %d findings", maxFindings)}
	}
	return nil
}

// Dismiss sets findings aside, by their numbers. Later audits report them, but neither weigh nor fix them.
func (s *Service) Dismiss(ctx context.Context, by store.Viewer, findings []int64, reason string) error {
	if err := checkSelection(findings); err != nil {
		return err
	}
	if reason = strings.TrimSpace(reason); reason == "" || utf8.RuneCountInString(reason) > maxReason {
		return BadRequest{fmt.Sprintf("give a reason of at most %d characters", maxReason)}
	}
	return s.Store.Dismiss(ctx, by, findings, reason)
}

// Reopen takes dismissals back.
func (s *Service) Reopen(ctx context.Context, by store.Viewer, findings []int64) error {
	if err := checkSelection(findings); err != nil {
		return err
	}
	return s.Store.Reopen(ctx, by, findings)
}

// Release publishes held security fixes: it queues the audit that opens their PRs, unless the repository's modes forbid any.
func (s *Service) Release(ctx context.Context, by store.Viewer, findings []int64) error {
	if err := checkSelection(findings); err != nil {
		return err
	}
	repositories, err := s.Store.Release(ctx, by, findings)
	if err != nil {
		return err
	}
	for _, id := range repositories {
		r, failure := s.Store.Repository(ctx, by.Scope, id)
		if failure == nil && !r.ReportOnly {
			failure = s.trigger(ctx, r, store.Released, by.Login)
		}
		err = errors.Join(err, failure)
	}
	return err
}

// SetModes changes a repository's modes. If they now allow more, it queues the audit that catches up,
// and after a pause asks GitHub for the pull requests that went unread.
func (s *Service) SetModes(ctx context.Context, by store.Viewer, repository int64, change store.ModeChange) (store.Repository, error) {
	was, now, err := s.Store.SetModes(ctx, by, repository, change)
	morePRs := !now.ReportOnly && (was.ReportOnly || now.Disclose && !was.Disclose)
	if err == nil && now.Served && (was.Paused || morePRs) {
		err = s.trigger(ctx, now, store.Allowed, by.Login)
	}
	if err == nil && now.Served && was.Paused && s.reviews(now) {
		err = s.PollSoon(ctx)
	}
	return now, err
}

// Delete forgets a submitted repository, and has every worker delete its copies.
func (s *Service) Delete(ctx context.Context, by store.Viewer, repository int64) error {
	if !by.Admin {
		return ErrForbidden
	}
	err := s.Store.DeleteRepository(ctx, by, repository)
	s.announce(ctx, deletionTopic)
	return err
}
