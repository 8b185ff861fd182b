package bump

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
)

// supply sees that a changed pin has each of its dependencies.
func (s *solver) supply(ctx context.Context, in *scope, r manifest.Requirement) error {
	version := s.version(r)
	if m, err := s.metadata(ctx, r.Name, version); err != nil {
		return err
	} else if m.Opaque && in.closed {
		return conflictf("%s %s has no wheel, and says what it needs only when built", r.Name, version)
	}
	for _, n := range s.needsOf(ctx, in, r, version, nil) {
		if err := s.satisfy(ctx, in, r, n); err != nil {
			return err
		}
	}
	return nil
}

func (s *solver) satisfy(ctx context.Context, in *scope, parent manifest.Requirement, n need) error {
	cause := fmt.Sprintf("%s %s needs %s%s", parent.Name, s.version(parent), n.Name, n.Specifier)
	present := named(s.pins(in), n.Name)
	stated := filter(append(named(in.stated, n.Name), present...), func(r manifest.Requirement) bool { return in.meets(r, n.where) })
	if slices.ContainsFunc(stated, func(r manifest.Requirement) bool { return r.Direct }) {
		return nil
	}
	pinned := filter(stated, func(r manifest.Requirement) bool { return r.Version != "" })
	for _, r := range pinned {
		if !manifest.Allows(n.Specifier, s.version(r)) {
			if err := s.raise(ctx, r, cause, func(release simple.Release) bool { return manifest.Allows(n.Specifier, release.Version) }); err != nil {
				return err
			}
		}
	}
	switch {
	case in.closed && s.neededBefore(ctx, in, parent, n):
	case in.closed && len(present) == 0:
		return s.add(ctx, parent, n, stated, cause)
	case in.closed && parent.Marker == "" && !covers(in, present, n.where):
		return conflictf("%s on more platforms than %s has it for: regenerate that file", cause, parent.File)
	case len(pinned) == 0 && len(stated) > 0:
		_, err := s.newest(ctx, n, stated, cause)
		return err
	}
	return nil
}

// neededBefore reports whether the old version had the same need. If the file
// left it out then, as one compiled for Linux does a package for Windows, it can now.
func (s *solver) neededBefore(ctx context.Context, in *scope, parent manifest.Requirement, n need) bool {
	var before []manifest.Environment
	for _, old := range s.needsOf(ctx, in, parent, parent.Version, func(name string) bool { return name == n.Name }) {
		before = append(before, old.where...)
	}
	return parent.Line > 0 && !slices.ContainsFunc(n.where, func(e manifest.Environment) bool { return !among(before, e) })
}

func covers(in *scope, pins []manifest.Requirement, environments []manifest.Environment) bool {
	return !slices.ContainsFunc(environments, func(e manifest.Environment) bool {
		return e["implementation_name"] == "cpython" &&
			!slices.ContainsFunc(pins, func(r manifest.Requirement) bool { return in.meets(r, []manifest.Environment{e}) })
	})
}

// add gives a closed scope a new package: at a version that the project has elsewhere, else the newest.
func (s *solver) add(ctx context.Context, parent manifest.Requirement, n need, stated []manifest.Requirement, cause string) error {
	marker, plain := withoutExtra(n.Marker)
	if !plain || n.Direct {
		return conflictf("%s, in a way that only the project's own tool can lock", cause)
	}
	if parent.Marker != "" && marker != "" {
		marker = fmt.Sprintf("(%s) and (%s)", parent.Marker, marker)
	} else if marker == "" {
		marker = parent.Marker
	}
	version, err := s.newest(ctx, n, stated, cause)
	if err != nil {
		return err
	}
	for _, other := range s.scopes {
		for _, r := range named(s.pins(other), n.Name) {
			if manifest.Allows(n.Specifier, s.version(r)) {
				version = s.version(r)
			}
		}
	}
	r := manifest.Requirement{Name: n.Name, Version: version, Marker: marker, File: parent.File, Group: parent.Group}
	s.additions = append(s.additions, addition{r, parent})
	s.steps++
	_, err = s.metadata(ctx, n.Name, version)
	return err
}

// newest finds the latest release that suits a need, and what the repository states of that package.
func (s *solver) newest(ctx context.Context, n need, stated []manifest.Requirement, cause string) (string, error) {
	releases, err := s.index.Releases(ctx, n.Name)
	if err != nil {
		return "", err
	}
	specifiers := []string{n.Specifier}
	for _, r := range stated {
		if r.Version == "" {
			specifiers = append(specifiers, r.Specifier)
		}
	}
	for _, release := range slices.Backward(releases) {
		if s.usable(n.Name, release, "") && n.where[0].Runs(release.RequiresPython()) && manifest.Allows(strings.Join(specifiers, ","), release.Version) {
			return release.Version, nil
		}
	}
	return "", conflictf("%s, and no such release suits this project", cause)
}
