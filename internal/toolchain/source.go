package toolchain

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"sentinel/audit"
	"sentinel/internal/fetch"
	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
)

// Source is a source distribution.
type Source struct {
	File, Version string
	Archive       []byte
}

// Source fetches the newest source distribution that meets a requirement on a
// Python. Neither pip nor uv can do so without running its code. The error is
// fetch.ErrNotFound when the operator's indexes have none.
func (t *Tools) Source(ctx context.Context, r manifest.Requirement, python Interpreter) (Source, error) {
	if t.offline {
		return Source{}, fmt.Errorf("the source of %s is %w", r.Name, ErrNotInstalled)
	}
	files, err := t.Files(ctx, r.Name)
	if err != nil {
		return Source{}, err
	}
	files = slices.DeleteFunc(files, func(f simple.File) bool {
		return f.IsWheel() || !manifest.Allows(r.Specifier, f.Version) || !(manifest.Python{Major: 3, Minor: python.Minor}).Meets(f.RequiresPython) ||
			r.Version == "" && (f.Yanked || manifest.IsPrerelease(f.Version))
	})
	if len(files) == 0 {
		return Source{}, fmt.Errorf("a source distribution of %s was %w", r, fetch.ErrNotFound)
	}
	file := slices.MaxFunc(files, func(a, b simple.File) int { return manifest.Compare(a.Version, b.Version) })
	client := t.Client()
	defer client.CloseIdleConnections()
	archive, err := fetch.Do(ctx, fetch.Request{URL: file.URL.String(), Client: client})
	if err != nil {
		return Source{}, err
	}
	if sum := audit.Hash(archive.Body); file.SHA256 != "" && file.SHA256 != sum || len(r.Hashes) > 0 && !slices.Contains(r.Hashes, "sha256:"+sum) {
		return Source{}, fmt.Errorf("%s does not match its hash", file.Name)
	}
	return Source{file.Name, file.Version, archive.Body}, nil
}

// Files lists a package's files among the operator's links and in the first index that has its name.
func (t *Tools) Files(ctx context.Context, name string) (files []simple.File, err error) {
	client := t.Client()
	defer client.CloseIdleConnections()
	for _, link := range t.indexes().links() {
		if path.IsAbs(link) {
			link = "file://" + link + "/"
		}
		page, err := fetch.Do(ctx, fetch.Request{URL: link, Client: client})
		if err != nil {
			return nil, err
		}
		files = append(files, simple.ParsePage(name, page.Body, page.URL)...)
	}
	releases, err := simple.New(client, t.Indexes(), "").Releases(ctx, name)
	for _, release := range releases {
		files = append(files, release.Files...)
	}
	if errors.Is(err, fetch.ErrNotFound) {
		err = nil
	}
	return files, err
}
