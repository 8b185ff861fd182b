// Package projecttest makes projects for tests, from files held in memory.
package projecttest

import (
	"testing"

	"sentinel/internal/config"
	"sentinel/internal/project"
	"sentinel/internal/repo"
)

// Open returns a project of the files, by path, with no settings and no cache.
func Open(t testing.TB, files map[string]string) *project.Project {
	t.Helper()
	return With(t, files, config.Repo{}, "")
}

// Cached is Open with an empty cache of its own.
func Cached(t testing.TB, files map[string]string) *project.Project {
	t.Helper()
	return With(t, files, config.Repo{}, t.TempDir())
}

// With is Open with settings and a cache folder.
func With(t testing.TB, files map[string]string, settings config.Repo, cache string) *project.Project {
	t.Helper()
	p, err := project.New(t.Context(), repo.FromFiles(files), settings, cache)
	if err != nil {
		t.Fatal(err)
	}
	return p
}
