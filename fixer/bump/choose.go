package bump

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"sentinel/audit"
	"sentinel/internal/osv"
	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
)

// maxTries is how many equally safe releases are tried before a less safe one is.
const maxTries = 4

// outcome is what became of a package's vulnerable pins.
type outcome struct {
	target    manifest.Requirement // the first that moved
	remaining []osv.Record         // the advisories that it still has
	obstacle  string               // what kept it from a version with fewer
}

func (o outcome) reason() string {
	return cmp.Or(o.obstacle, "no release on the package index has a fix")
}

// clear plans to raise each pin of the findings' package that has one of their advisories.
func (s *solver) clear(ctx context.Context, findings []audit.Finding) (o outcome, err error) {
	var targets []manifest.Requirement
	for _, f := range filesOf(s.scopes) {
		for _, r := range named(f.Requirements, findings[0].Facts.Advisory.Package) {
			if r.Version != "" && !slices.ContainsFunc(targets, func(t manifest.Requirement) bool { return pinOf(t) == pinOf(r) }) {
				targets = append(targets, r)
			}
		}
	}
	for _, r := range targets {
		records, err := s.flaws(ctx, r.Name, r.Version)
		if err != nil {
			return o, err
		}
		if slices.ContainsFunc(findings, func(f audit.Finding) bool { return mentions(records, f) }) {
			obstacle, err := s.improve(ctx, r, records)
			if o.obstacle = cmp.Or(o.obstacle, obstacle); err != nil {
				return o, err
			}
		}
	}
	for _, r := range targets {
		records, err := s.flaws(ctx, r.Name, s.version(r))
		if o.remaining = append(o.remaining, records...); err != nil {
			return o, err
		}
		if o.target.Name == "" && s.changed(r) {
			o.target = r
		}
	}
	if o.target.Name == "" {
		return o, errors.New(o.reason())
	}
	return o, nil
}

func (s *solver) flaws(ctx context.Context, name, version string) ([]osv.Record, error) {
	records, err := s.advisories.Query(ctx, name, version)
	return filter(records, func(r osv.Record) bool { return r.Withdrawn == "" }), err
}

// improve moves a pin to the smallest release, among those with the fewest advisories, that resolves.
func (s *solver) improve(ctx context.Context, r manifest.Requirement, own []osv.Record) (obstacle string, err error) {
	if err := s.checkOrigin(ctx, r); err != nil {
		return "", err
	}
	releases, obstacle, err := s.candidates(ctx, r)
	if err != nil {
		return "", err
	}
	ranking := ranking{name: r.Name}
	ranking.add(releases, own)
	var firstConflict error
	for tries := map[int]int{}; ; {
		release, count, err := ranking.pop(ctx, s)
		if err != nil || count >= len(own) || release.Version == "" {
			return explain(firstConflict, obstacle), err
		}
		if tries[count]++; tries[count] > maxTries {
			continue
		}
		before := s.clone()
		if err = s.move(ctx, r, release.Version, ""); err == nil {
			err = s.settle(ctx)
		}
		if _, ok := errors.AsType[conflict](err); !ok {
			return explain(firstConflict, obstacle), err
		}
		s.plan, firstConflict = before, cmp.Or(firstConflict, fmt.Errorf("%s %s does not resolve: %w", r.Name, release.Version, err))
	}
}

func explain(conflict error, obstacle string) string {
	if conflict != nil {
		return conflict.Error()
	}
	return obstacle
}

// ranking orders releases by how many advisories they have. It learns of those that came after the pinned version as it goes.
type ranking struct {
	name     string
	releases []simple.Release // oldest first
	counts   []int            // a lower bound for each
	known    []string
}

func (k *ranking) add(releases []simple.Release, records []osv.Record) {
	k.releases, k.counts = append(k.releases, releases...), append(k.counts, make([]int, len(releases))...)
	for _, record := range records {
		if slices.Contains(k.known, record.ID) {
			continue
		}
		k.known = append(k.known, record.ID)
		for i, release := range k.releases {
			if record.Affects(k.name, release.Version) {
				k.counts[i]++
			}
		}
	}
}

// pop removes the best release, once the advisory service has confirmed its count.
func (k *ranking) pop(ctx context.Context, s *solver) (simple.Release, int, error) {
	for len(k.releases) > 0 {
		count := slices.Min(k.counts)
		i := slices.Index(k.counts, count)
		release := k.releases[i]
		records, err := s.flaws(ctx, k.name, release.Version)
		if err != nil || len(records) <= count {
			k.releases, k.counts = slices.Delete(k.releases, i, i+1), slices.Delete(k.counts, i, i+1)
			return release, len(records), err
		}
		k.add(nil, records)
		k.counts[i] = len(records)
	}
	return simple.Release{}, 0, nil
}
