package dependencies

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/osv"
	"sentinel/internal/python/manifest"
)

// environment names what a file's requirements are installed into: its project, or itself with its lock.
func environment(set *manifest.Set, file string) string {
	if set.File(file).Standalone {
		return strings.TrimSuffix(file, ".lock")
	}
	owner, _ := set.ProjectOf(file)
	if owner.Lock != nil {
		owner, _ = set.ProjectOf(owner.Lock.Path)
	}
	return owner.Root
}

// loose lists the requirements on packages that nothing pins in their environment.
func loose(set *manifest.Set) []manifest.Requirement {
	pinned := map[[2]string]bool{}
	var all []manifest.Requirement
	for _, f := range set.Files {
		in := environment(set, f.Path)
		for _, r := range f.Requirements {
			if r.Version == "" {
				all = append(all, r)
			} else if !r.IsFloor() {
				pinned[[2]string{in, r.Name}] = true
			}
		}
	}
	return slices.DeleteFunc(all, func(r manifest.Requirement) bool { return pinned[[2]string{environment(set, r.File), r.Name}] })
}

// ceilings gives each range that has an upper end the version at that end, which is what an installer aims for.
func ceilings(set *manifest.Set) (all []target) {
	for _, r := range loose(set) {
		if r.Version = manifest.Ceiling(r.Specifier); r.Version != "" {
			all = append(all, target{Requirement: r, isRange: true})
		}
	}
	return all
}

// admitsFix reports whether a range allows a version in which the flaw was fixed.
func (a advisory) admitsFix(r manifest.Requirement) bool {
	return slices.ContainsFunc(a.records, func(record osv.Record) bool {
		return slices.ContainsFunc(record.FixedAfter(r.Name, "0"), func(fixed string) bool { return manifest.Allows(r.Specifier, fixed) })
	})
}

// noteUnaudited says how many packages have no known version, so that a repository of ranges does not read as clean.
func noteUnaudited(check *audit.Check, set *manifest.Set) {
	unpinned, all := map[string]bool{}, map[string]bool{}
	for _, r := range loose(set) {
		unpinned[r.Name] = true
	}
	for _, d := range set.Dependencies() {
		all[d.Name] = true
	}
	if len(unpinned) == 0 {
		return
	}
	names := slices.Sorted(maps.Keys(unpinned))
	listed := strings.Join(names[:min(len(names), 5)], ", ")
	if len(names) > 5 {
		listed += fmt.Sprintf(" and %d more", len(names)-5)
	}
	check.Unaudited = len(names)
	check.Reason = fmt.Sprintf("%d of %d packages not pinned, so not audited: %s", len(names), len(all), listed)
}
