package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/graph"
	"sentinel/internal/config"
	"sentinel/internal/repo"
)

// target is what the command line names: a folder, or else a repository on GitHub.
type target struct {
	folder repo.Folder
	staged bool
	remote repo.Target
	cache  string // the folder of what is derived from it
}

func resolveTarget(text string, f *auditFlags, s config.Settings) (target, error) {
	info, err := os.Stat(text)
	switch {
	case err == nil && info.IsDir():
		return folderTarget(text, f, s)
	case err == nil:
		return target{}, fmt.Errorf("%s is a file: audit the folder that holds it", text)
	case text == "" || strings.ContainsAny(text[:1], "./~") || !strings.ContainsAny(text, "/:"):
		return target{}, fmt.Errorf("cannot open the folder %q: %w", text, errors.Unwrap(err))
	}
	remote, err := repo.ParseTarget(text, f.branch, s.GitHubURL)
	if err != nil {
		return target{}, fmt.Errorf("there is no such folder, and %w", err)
	}
	if f.staged {
		return target{}, fmt.Errorf("--staged needs a folder, and %s is none", text)
	}
	if s.Offline {
		return target{}, fmt.Errorf("%s is not a folder here, and Sentinel is offline: audit a clone of it", remote.FullName())
	}
	return target{remote: remote, cache: cacheFor(s, strings.ToLower(remote.URL()))}, nil
}

func folderTarget(dir string, f *auditFlags, s config.Settings) (target, error) {
	if f.branch != "" && !f.openPRs {
		return target{}, errors.New("a folder is audited as it is: check the branch out, or give the repository's URL with --branch")
	}
	if f.branch != "" {
		if err := repo.CheckBranch(f.branch); err != nil {
			return target{}, err
		}
	}
	absolute, err := filepath.Abs(dir)
	return target{folder: repo.Folder(filepath.Clean(dir)), staged: f.staged, cache: cacheFor(s, absolute)}, err
}

func cacheFor(s config.Settings, key string) string {
	return filepath.Join(s.Cache, "repositories", audit.Hash([]byte(key))[:16])
}

func (t target) source(s config.Settings) graph.Source {
	if t.staged {
		return repo.Staged{Folder: t.folder, Index: os.Getenv("GIT_INDEX_FILE")}
	}
	if t.folder != "" {
		return t.folder
	}
	token := func(context.Context) (string, error) { return s.GitHubToken, nil }
	return repo.Remote{Target: t.remote, Dir: filepath.Join(t.cache, "clone"), Token: token}
}

// gitHub is where the target's PRs go. Running the command is a person's release of its security fixes.
func (t target) gitHub(ctx context.Context, f *auditFlags, s config.Settings) (*graph.GitHub, error) {
	client, err := ghpr.NewClient(s.GitHubToken, ghpr.Options{URL: s.GitHubURL})
	if err != nil {
		return nil, err
	}
	destination := &graph.GitHub{Repo: client.Repo(t.remote.FullName()), Limits: ghpr.LimitsOf(s), Disclose: true}
	if t.folder == "" {
		return destination, nil
	}
	origin, prefix, err := t.folder.Origin(ctx, s.GitHubURL)
	if err != nil {
		return nil, fmt.Errorf("--open-prs: %w", err)
	}
	destination.Repo, destination.Folder, destination.Base = client.Repo(origin.FullName()).Within(prefix), true, f.branch
	return destination, nil
}
