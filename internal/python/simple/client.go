// Package simple reads package indexes through the simple repository API. It
// asks only the indexes that it is given, and never builds or runs a package.
package simple

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"sentinel/internal/fetch"
	"sentinel/internal/python/manifest"
)

// Client remembers each page that it reads, so it suits one job and not a
// process's life. It is safe for concurrent use.
type Client struct {
	http     *http.Client
	indexes  []string
	cacheDir string

	pages    sync.Map // name to func() ([]Release, error)
	metadata sync.Map // name==version to func() (Metadata, error)
}

// New returns a client of some indexes, most trusted first, that keeps metadata in cacheDir.
func New(client *http.Client, indexes []string, cacheDir string) *Client {
	return &Client{http: client, indexes: indexes, cacheDir: cacheDir}
}

// Release is one version of a package.
type Release struct {
	Version string
	Files   []File // by name
}

// Yanked reports whether every file of the release has been withdrawn.
func (r Release) Yanked() bool {
	return !slices.ContainsFunc(r.Files, func(f File) bool { return !f.Yanked })
}

// RequiresPython is the specifier that the index gives for the release, or "".
func (r Release) RequiresPython() string {
	for _, f := range r.Files {
		if f.RequiresPython != "" {
			return f.RequiresPython
		}
	}
	return ""
}

func once[T any](known *sync.Map, key string, compute func() (T, error)) (T, error) {
	shared, _ := known.LoadOrStore(key, sync.OnceValues(compute))
	return shared.(func() (T, error))()
}

// Releases lists a package's versions, oldest first, from the first index that
// has its name. The error is fetch.ErrNotFound when none has.
func (c *Client) Releases(ctx context.Context, name string) ([]Release, error) {
	return once(&c.pages, name, func() ([]Release, error) {
		accept := http.Header{"Accept": {"application/vnd.pypi.simple.v1+json, text/html;q=0.1"}}
		for _, index := range c.indexes {
			page, err := fetch.Do(ctx, fetch.Request{URL: index + "/" + name + "/", Header: accept, Client: c.http})
			if err == nil {
				return byVersion(ParsePage(name, page.Body, page.URL)), nil
			} else if !errors.Is(err, fetch.ErrNotFound) {
				return nil, fmt.Errorf("could not read the package index: %w", err)
			}
		}
		return nil, fmt.Errorf("%s was %w on the package index", name, fetch.ErrNotFound)
	})
}

// Release finds one version. The error is fetch.ErrNotFound when the index lacks it.
func (c *Client) Release(ctx context.Context, name, version string) (Release, error) {
	all, err := c.Releases(ctx, name)
	if err != nil {
		return Release{}, err
	}
	if i, ok := slices.BinarySearchFunc(all, version, func(r Release, v string) int { return manifest.Compare(r.Version, v) }); ok {
		return all[i], nil
	}
	return Release{}, fmt.Errorf("%s %s was %w on the package index", name, version, fetch.ErrNotFound)
}

// byVersion groups files, which are sorted by name.
func byVersion(files []File) []Release {
	spelled := map[string][]File{}
	for _, f := range files {
		spelled[f.Version] = append(spelled[f.Version], f)
	}
	var all []Release
	for version, group := range spelled {
		all = append(all, Release{version, group})
	}
	slices.SortFunc(all, func(a, b Release) int {
		if order := manifest.Compare(a.Version, b.Version); order != 0 {
			return order
		}
		return len(a.Version) - len(b.Version)
	})
	var merged []Release
	for _, r := range all {
		if last := len(merged) - 1; last >= 0 && manifest.Compare(merged[last].Version, r.Version) == 0 {
			merged[last].Files = append(merged[last].Files, r.Files...)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}
