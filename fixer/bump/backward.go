package bump

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
)

// admit sees that the repository's ranges, and the packages that need a changed pin, accept its version.
func (s *solver) admit(ctx context.Context, in *scope, r manifest.Requirement) error {
	version, where := s.version(r), in.where(r)
	for _, stated := range named(in.stated, r.Name) {
		if stated.Version == "" && in.meets(stated, where) && !manifest.Allows(widen(stated.Specifier, r.Version, version), version) {
			return conflictf("%s rules out %s %s", stated.File, r.Name, version)
		}
	}
	for _, dependent := range s.pins(in) {
		limit := s.limit(ctx, in, dependent, s.version(dependent), r)
		if manifest.Allows(limit, version) || !s.changed(dependent) && r.Line > 0 && !manifest.Allows(limit, r.Version) {
			continue // it is content, or was not content before either
		}
		if caps(limit, version) {
			if err := s.loosen(ctx, in, dependent, r, limit); err != nil {
				return err
			}
		} else if !s.changed(dependent) {
			return conflictf("%s %s needs %s%s", dependent.Name, dependent.Version, r.Name, limit)
		}
	}
	return nil
}

// limit gives what a dependent, at some version, asks of a pin.
func (s *solver) limit(ctx context.Context, in *scope, dependent manifest.Requirement, version string, r manifest.Requirement) string {
	var specifiers []string
	for _, n := range s.needsOf(ctx, in, dependent, version, func(name string) bool { return name == r.Name }) {
		if in.meets(r, n.where) {
			specifiers = append(specifiers, n.Specifier)
		}
	}
	return strings.Join(specifiers, ",")
}

// caps reports whether a specifier refuses a version for being too new.
func caps(specifier, version string) bool {
	return slices.ContainsFunc(strings.Split(specifier, ","), func(clause string) bool {
		operator, bound := manifest.SplitClause(clause)
		return operator != "!=" && !manifest.Allows(clause, version) && !strings.HasPrefix(operator, ">") &&
			manifest.Compare(version, strings.TrimSuffix(bound, ".*")) >= 0
	})
}

// loosen raises a dependent to its first release that no longer caps a pin.
// Caps only rise with time, so a few reads of metadata find it among thousands of releases.
func (s *solver) loosen(ctx context.Context, in *scope, dependent, r manifest.Requirement, limit string) error {
	cause := fmt.Sprintf("%s %s needs %s%s", dependent.Name, s.version(dependent), r.Name, limit)
	releases, _, err := s.candidates(ctx, dependent)
	if err != nil {
		return err
	}
	first := sort.Search(len(releases), func(i int) bool {
		return !caps(s.limit(ctx, in, dependent, releases[i].Version, r), s.version(r))
	})
	return s.raise(ctx, dependent, cause, func(release simple.Release) bool {
		return first < len(releases) && manifest.Compare(release.Version, releases[first].Version) >= 0
	})
}
