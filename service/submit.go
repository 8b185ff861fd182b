package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sentinel/internal/repo"
	"sentinel/internal/store"
)

// BadRequest is input that cannot be acted on. Its text is for the person who gave it.
type BadRequest struct{ Reason string }

func (b BadRequest) Error() string { return b.Reason }

// maxQueued is how many audits may wait before a person's request is turned away.
const maxQueued = 10000

// ErrBusy reports a full queue.
var ErrBusy = fmt.Errorf("%d audits are waiting already: try again later, or add workers", maxQueued)

// Submission asks for an audit.
type Submission struct {
	Repo     string `json:"repo"`
	Branch   string `json:"branch"`
	ReadOnly bool   `json:"read_only"` // nothing is written to GitHub, also where the App is installed
}

// Submit queues an audit of a repository, given as people paste it, or of a folder
// below the local root. Only an admin may name one that the service does not know.
// The error is a BadRequest, brakes.ErrHalted, store.ErrNotFound or ErrBusy if it is the caller's to mend.
func (s *Service) Submit(ctx context.Context, by store.Viewer, asked Submission) (id string, err error) {
	request := store.Request{Trigger: store.Submitted, By: by.Login, ReadOnly: asked.ReadOnly}
	name, branch := strings.TrimSpace(asked.Repo), strings.TrimSpace(asked.Branch)
	if strings.HasPrefix(name, "/") && by.Admin {
		if name, err = s.folder(name); err == nil && branch != "" {
			err = errors.New("a folder is audited as it is: leave the branch out")
		}
	} else {
		var t repo.Target
		t, err = repo.ParseTarget(name, branch, s.Settings.GitHubURL)
		name, request.Branch, request.Pasted = t.FullName(), t.Branch, t.Pasted
	}
	if err != nil {
		return "", BadRequest{err.Error()}
	}
	if err := s.admit(ctx); err != nil {
		return "", err
	}
	r, err := s.Store.RepositoryNamed(ctx, by.Scope, name)
	if errors.Is(err, store.ErrNotFound) && by.Admin {
		r, err = s.Store.AddRepository(ctx, name)
	}
	if err != nil {
		return "", err
	}
	request.RepositoryID = r.ID
	return s.enqueue(ctx, request)
}

// folder resolves a path, which must lead to a folder below the local root.
func (s *Service) folder(path string) (string, error) {
	if s.Settings.LocalRoot == "" {
		return "", errors.New("this service audits no folders: give a repository's URL, or set SENTINEL_LOCAL_ROOT")
	}
	root, err := s.localRoot()
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	relative, _ := filepath.Rel(root, resolved)
	if info, _ := os.Stat(resolved); err != nil || info == nil || !info.IsDir() || !filepath.IsLocal(relative) {
		return "", errors.New("that is not a folder below SENTINEL_LOCAL_ROOT")
	}
	return resolved, nil
}

func (s *Service) localRoot() (string, error) {
	root, err := filepath.Abs(s.Settings.LocalRoot)
	if err == nil {
		root, err = filepath.EvalSymlinks(root + "/") // the slash refuses a file
	}
	if err != nil {
		return "", fmt.Errorf("SENTINEL_LOCAL_ROOT is %s, which is no folder that can be read (%w): make it, or unset it", s.Settings.LocalRoot, err)
	}
	return root, nil
}

func (s *Service) admit(ctx context.Context) error {
	if err := s.Check(ctx); err != nil {
		return err
	}
	load, err := s.Store.Load(ctx)
	if err == nil && load.Queued >= maxQueued {
		return ErrBusy
	}
	return err
}

func (s *Service) enqueue(ctx context.Context, request store.Request) (string, error) {
	id, err := s.Store.Enqueue(ctx, request)
	if err == nil {
		s.wake(ctx)
	}
	return id, err
}

// Rerun queues a fresh audit of what an earlier one read, at the branch's present head.
func (s *Service) Rerun(ctx context.Context, by store.Viewer, id string) (string, error) {
	a, err := s.Store.Audit(ctx, by.Scope, id)
	if err != nil {
		return "", err
	}
	if a.ReviewID != 0 {
		review, err := s.RepeatReview(ctx, by, a.ReviewID)
		return review.AuditID, err
	}
	if err := s.admit(ctx); err != nil {
		return "", err
	}
	return s.enqueue(ctx, store.Request{RepositoryID: a.RepositoryID, Branch: a.Branch, Pasted: a.Pasted, ReadOnly: a.ReadOnly, Trigger: store.Submitted, By: by.Login})
}

// Cancel halts an audit, which keeps its findings so far.
func (s *Service) Cancel(ctx context.Context, by store.Viewer, id string) error {
	if err := s.Store.Cancel(ctx, by, id); err != nil {
		return err
	}
	s.announce(ctx, cancelTopic(id))
	s.announce(ctx, AuditTopic(id))
	return nil
}

// Resume goes on with a halted or failed audit from its checkpoints.
func (s *Service) Resume(ctx context.Context, by store.Viewer, id string) error {
	if _, err := s.Store.Audit(ctx, by.Scope, id); err != nil {
		return err
	}
	if err := s.Check(ctx); err != nil {
		return err
	}
	if err := s.Store.Resume(ctx, by, id); err != nil {
		return err
	}
	s.wake(ctx)
	s.announce(ctx, AuditTopic(id))
	return nil
}
