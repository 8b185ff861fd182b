package osv

import (
	"slices"
	"strings"

	"sentinel/internal/python/manifest"
)

// Record is one advisory, in the parts of the OSV schema that we read.
type Record struct {
	ID        string     `json:"id"`
	Aliases   []string   `json:"aliases,omitempty"`
	Summary   string     `json:"summary,omitempty"`
	Details   string     `json:"details,omitempty"`
	Withdrawn string     `json:"withdrawn,omitempty"`
	Affected  []Affected `json:"affected"`
	Scores    []Score    `json:"severity,omitempty" yaml:"severity"`
	Database  Database   `json:"database_specific,omitzero" yaml:"database_specific"`
}

// Database holds what GitHub's advisories add to the schema.
type Database struct {
	Severity any `json:"severity,omitempty"` // a word there, but anything in another database
	// LastKnown is a bound such as "< 2.1" that the range's events do not have, for want of a patched version there.
	LastKnown any `json:"last_known_affected_version_range,omitempty" yaml:"last_known_affected_version_range"`
}

// Score is a CVSS vector.
type Score struct {
	Type  string `json:"type"`
	Score string `json:"score"`
}

// Affected lists the vulnerable versions of one package.
type Affected struct {
	Package  Package  `json:"package"`
	Ranges   []Range  `json:"ranges,omitempty"`
	Versions []string `json:"versions,omitempty"`
	Scores   []Score  `json:"severity,omitempty" yaml:"severity"` // in place of the record's own
	Database Database `json:"database_specific,omitzero" yaml:"database_specific"`
}

// Package names a package.
type Package struct {
	Name      string `json:"name"`
	Ecosystem string `json:"ecosystem"`
}

// Range is a history of a flaw's coming and going.
type Range struct {
	Type   string              `json:"type"`
	Events []map[string]string `json:"events"` // each has one of introduced, fixed, last_affected and limit
}

// Names lists the record's ID and its aliases.
func (r Record) Names() []string { return append([]string{r.ID}, r.Aliases...) }

// Is reports whether the record goes by any of the names.
func (r Record) Is(names []string) bool {
	return slices.ContainsFunc(r.Names(), func(name string) bool { return slices.Contains(names, name) })
}

func (r Record) of(name string) []Affected {
	return slices.DeleteFunc(slices.Clone(r.Affected), func(a Affected) bool {
		return a.Package.Ecosystem != "PyPI" || manifest.Normalise(a.Package.Name) != name
	})
}

// Affects reports whether a version of a package has the flaw.
func (r Record) Affects(name, version string) bool {
	return slices.ContainsFunc(r.of(name), func(a Affected) bool { return a.holds(version) })
}

func (a Affected) holds(version string) bool {
	return slices.Contains(a.Versions, version) || slices.ContainsFunc(a.Ranges, func(span Range) bool { return span.holds(version) })
}

// Beyond gives the versions that are known to have the flaw, such as "< 2.1", if a
// later one is affected only because the record names no fix. Otherwise it gives "".
func (r Record) Beyond(name, version string) (known string) {
	for _, a := range r.of(name) {
		if !a.holds(version) {
			continue
		}
		known, _ = a.Database.LastKnown.(string)
		if !strings.HasPrefix(known, "<") || manifest.Allows(strings.ReplaceAll(known, " ", ""), version) || len(r.FixedAfter(name, version)) > 0 {
			return ""
		}
	}
	return known
}

// isOfVersions tells a range of releases from one of commits.
func (span Range) isOfVersions() bool { return span.Type == "ECOSYSTEM" || span.Type == "SEMVER" }

// holds lets the latest event at or before the version decide. Events may come in any order.
func (span Range) holds(version string) bool {
	rank := map[string]int{"introduced": 1, "last_affected": 2} // among events at one version
	latest, decided := "", ""
	for _, event := range span.Events {
		for kind, at := range event {
			if !span.isOfVersions() || !manifest.ValidVersion(at) {
				continue
			}
			order := manifest.Compare(at, version)
			reached := order < 0 || order == 0 && kind != "last_affected" || at == "0"
			if later := manifest.Compare(at, latest); reached && (latest == "" || later > 0 || later == 0 && rank[kind] > rank[decided]) {
				latest, decided = at, kind
			}
		}
	}
	return decided == "introduced"
}

// FixedAfter lists the later versions of a package in which the flaw was fixed, oldest first.
func (r Record) FixedAfter(name, version string) []string {
	var fixes []string
	for _, a := range r.of(name) {
		for _, span := range a.Ranges {
			for _, event := range span.Events {
				if fixed := event["fixed"]; span.isOfVersions() && manifest.ValidVersion(fixed) && manifest.Compare(fixed, version) > 0 {
					fixes = append(fixes, fixed)
				}
			}
		}
	}
	slices.SortFunc(fixes, manifest.Compare)
	return slices.Compact(fixes)
}

// Preferred picks the name that starts with the earliest of the prefixes, else the first in order.
func Preferred(names []string, prefixes ...string) string {
	names = slices.Sorted(slices.Values(names))
	for _, prefix := range prefixes {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, prefix) }); i >= 0 {
			return names[i]
		}
	}
	return names[0]
}
