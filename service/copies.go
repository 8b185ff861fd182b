package service

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"sentinel/graph"
	"sentinel/internal/repo"
	"sentinel/internal/store"
)

// copiesDir has a folder for each repository, with all that this machine keeps of it.
// Services that share a cache folder have different databases, and so different IDs.
func (s *Service) copiesDir() string { return filepath.Join(s.Settings.Cache, "service", s.Store.ID()) }

// copyOf gives the repository's folder, and marks it as in use.
func (s *Service) copyOf(repository int64) (string, error) {
	dir := filepath.Join(s.copiesDir(), strconv.FormatInt(repository, 10))
	return dir, errors.Join(os.MkdirAll(dir, 0o700), os.Chtimes(dir, time.Time{}, time.Now()))
}

// source reads a repository with a token that reaches it alone, and without the App only if it is public.
func (s *Service) source(ctx context.Context, r store.Repository, a store.Audit) (graph.Source, error) {
	if r.Local {
		folder, err := s.folder(r.Name)
		if err != nil {
			return nil, BadRequest{err.Error()}
		}
		return repo.Folder(folder), nil
	}
	target, err := repo.ParseTarget(r.Name, a.Branch, s.Settings.GitHubURL)
	if err != nil {
		return nil, BadRequest{err.Error()}
	}
	target.Pasted = a.Pasted
	dir, err := s.copyOf(r.ID)
	remote := repo.Remote{Target: target, Dir: filepath.Join(dir, "clone")}
	if err != nil || !r.Served {
		return remote, err
	}
	app, err := s.App(ctx)
	remote.Token = func(ctx context.Context) (string, error) {
		return briefly(ctx, func(ctx context.Context) (string, error) { return app.CloneToken(ctx, r.InstallationID, r.GitHubID) })
	}
	return remote, err
}

// pruneCopies deletes the folders of repositories that were deleted, and those that have expired.
func (s *Service) pruneCopies(ctx context.Context) error {
	entries, err := os.ReadDir(s.copiesDir()) // before the IDs, so that a new repository's folder is not taken for a stray
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	ids, err := s.Store.RepositoryIDs(ctx)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		id, _ := strconv.ParseInt(entry.Name(), 10, 64)
		if dir := filepath.Join(s.copiesDir(), entry.Name()); !slices.Contains(ids, id) || s.expired(dir) {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	return err
}

// expired reports an idle folder that is older than the retention, used or not, since each audit adds a commit to it.
func (s *Service) expired(dir string) bool {
	idle, made := age(dir), age(filepath.Join(dir, "clone", "lock"))
	return s.Settings.Retention > 0 && idle > longestAudit && max(idle, made) > s.Settings.Retention
}

func age(path string) time.Duration {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return time.Since(info.ModTime())
}
