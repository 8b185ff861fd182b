package simple

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/mail"
	"path"
	"slices"
	"strings"

	"deps.dev/util/pypi"

	"sentinel/internal/fetch"
	"sentinel/internal/memo"
	"sentinel/internal/python/manifest"
)

// maxMetadata bounds a METADATA file once it is unpacked.
const maxMetadata = 10 << 20

// Metadata is what a release says of itself.
type Metadata struct {
	Summary        string
	RequiresPython string
	Requires       []Dependency
	Links          []string // its home page and the other addresses that it gives as its own, some after a label
	// Opaque is set for a release whose requirements cannot be known without building it.
	Opaque bool
}

// Dependency is one Requires-Dist.
type Dependency struct {
	manifest.Requirement
	Spelling string // of its name
}

// Metadata reads a release's core metadata: from the file beside a wheel (PEP
// 658), else from the wheel, else from a source distribution's PKG-INFO.
func (c *Client) Metadata(ctx context.Context, name, version string) (Metadata, error) {
	return once(&c.metadata, name+"=="+version, func() (m Metadata, err error) {
		entry := memo.In(c.cacheDir, "metadata", memo.Build(), strings.Join(c.indexes, " "), name, version)
		if entry.Load(&m, memo.Forever) {
			return m, nil
		}
		release, err := c.Release(ctx, name, version)
		if err != nil {
			return m, err
		}
		if m, err = c.read(ctx, slices.MinFunc(release.Files, byPreference)); err != nil {
			return m, fmt.Errorf("could not read the metadata of %s %s: %w", name, version, err)
		}
		entry.Save(m)
		return m, nil
	})
}

// byPreference puts wheels for Python 3 first, and small files before large.
func byPreference(a, b File) int {
	rank := func(f File) int {
		switch {
		case !f.IsWheel():
			return 2
		case strings.Contains(f.Name, "-cp2") || strings.Contains(f.Name, "-py2-"):
			return 1
		}
		return 0
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Size, b.Size))
}

func (c *Client) read(ctx context.Context, f File) (Metadata, error) {
	if f.IsWheel() {
		beside := *f.URL
		beside.Path, beside.RawPath = beside.Path+".metadata", ""
		if answer, err := fetch.Do(ctx, fetch.Request{URL: beside.String(), Client: c.http}); err == nil {
			if m, err := parseMetadata(bytes.NewReader(answer.Body)); err == nil {
				return m, nil
			}
		}
	}
	if f.Size > fetch.MaxSize {
		return Metadata{Opaque: true}, nil
	}
	archive, err := fetch.Do(ctx, fetch.Request{URL: f.URL.String(), Client: c.http})
	if err != nil {
		return Metadata{}, err
	} else if f.IsWheel() {
		return readWheel(archive.Body)
	}
	return readSource(ctx, f, archive.Body), nil
}

func readWheel(archive []byte) (Metadata, error) {
	wheel, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return Metadata{}, err
	}
	for _, member := range wheel.File {
		if ok, _ := path.Match("*.dist-info/METADATA", member.Name); ok {
			content, err := member.Open()
			if err != nil {
				return Metadata{}, err
			}
			defer content.Close()
			return parseMetadata(content)
		}
	}
	return Metadata{}, errors.New("the wheel has no METADATA")
}

func readSource(ctx context.Context, f File, archive []byte) Metadata {
	stated, err := pypi.SdistMetadata(ctx, f.Name, bytes.NewReader(archive))
	if stated == nil {
		return Metadata{Opaque: true}
	}
	links := append(stated.ProjectURLs, stated.Homepage)
	if err != nil {
		return Metadata{Opaque: true, Links: links}
	}
	m := Metadata{Summary: stated.Summary, RequiresPython: f.RequiresPython, Links: links}
	for _, d := range stated.Dependencies {
		m.require(fmt.Sprintf("%s[%s]%s;%s", d.Name, d.Extras, d.Constraint, d.Environment))
	}
	return m
}

func parseMetadata(content io.Reader) (Metadata, error) {
	message, err := mail.ReadMessage(io.MultiReader(io.LimitReader(content, maxMetadata), strings.NewReader("\n\n")))
	if err != nil || message.Header.Get("Name") == "" {
		return Metadata{}, errors.New("it is not core metadata")
	}
	m := Metadata{Summary: message.Header.Get("Summary"), RequiresPython: specifier(message.Header.Get("Requires-Python"))}
	m.Links = slices.Concat(message.Header["Project-Url"], message.Header["Home-Page"], message.Header["Download-Url"])
	for _, text := range message.Header["Requires-Dist"] {
		m.require(text)
	}
	return m, nil
}

func (m *Metadata) require(text string) {
	if r, ok := manifest.ParseRequirement(text); ok {
		m.Requires = append(m.Requires, Dependency{r, text[r.Span.Start : r.Span.Start+strings.IndexAny(text[r.Span.Start:]+" ", " \t[(;<=>!~@")]})
	} else if !strings.Contains(text, "extra") {
		m.Opaque = true
	}
}
