// Package dependencies reports pinned packages that have published advisories.
// Only parsed names and versions leave it: pip-audit never sees a repository's
// own files, so nothing is installed or built.
package dependencies

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/project"
	"sentinel/internal/python/manifest"
	"sentinel/internal/toolchain"
)

func rule() audit.Rule {
	return audit.Rule{
		ID: "vulnerable-dependency", Analyst: audit.Security, Title: "Vulnerable dependency", CWE: []int{1395}, Severity: audit.Medium,
		Doc:    "A requirements file, manifest or lock file pins a version of a package that has a published advisory.",
		Advice: "Raise the pin to a version that has the fix.",
	}
}

// Rules lists the rules that the detector reports.
func Rules() []audit.Rule { return []audit.Rule{rule()} }

// Detector is the dependencies check.
type Detector struct {
	tools    *toolchain.Tools
	settings config.Settings
}

// New returns the detector.
func New(tools *toolchain.Tools, settings config.Settings) *Detector {
	return &Detector{tools, settings}
}

// Name implements project.Detector.
func (*Detector) Name() audit.CheckName { return audit.CheckDependencies }

// Detect implements project.Detector. It lists the dependencies even when it cannot audit them.
func (d *Detector) Detect(ctx context.Context, p *project.Project) audit.Detection {
	set := manifest.Read(p.Snapshot, manifest.InUse(p.Files))
	detection := audit.Detection{Check: audit.Checked(d.Name(), set.Unread), Dependencies: set.Dependencies()}
	if d.settings.Offline {
		if detection.Check.Status == audit.OK {
			detection.Check.Status, detection.Check.Reason = audit.Skipped, "offline: pins were read, but advisories need the network"
		}
		detection.Check.Unread = nil // it vouches for no file
		return detection
	}
	pins := pinsOf(p, set)
	advisories, err := d.audit(ctx, releasesOf(pins), p.CacheDir)
	if err != nil {
		detection.Check = audit.Check{Name: d.Name(), Status: audit.Failed, Reason: err.Error()}
		return detection
	}
	if detection.Findings, err = report(p, set, pins, advisories); err != nil {
		detection.Check = audit.Check{Name: d.Name(), Status: audit.Failed, Reason: err.Error()}
	}
	if detection.Check.Status == audit.OK {
		detection.Check.Reason = unpinned(set)
	}
	return detection
}

// pinsOf lists the pins to audit, those that people write before those that tools derive.
func pinsOf(p *project.Project, set *manifest.Set) []manifest.Requirement {
	edited := p.Snapshot.Edited()
	if len(edited) > 0 && !slices.ContainsFunc(edited, func(file string) bool { return set.File(file) != nil }) {
		return nil
	}
	files := slices.Clone(set.Files)
	slices.SortStableFunc(files, func(a, b *manifest.File) int { return cmp.Compare(derivation(a), derivation(b)) })
	var pins []manifest.Requirement
	for _, f := range files {
		for _, r := range f.Requirements {
			if r.Version != "" && !r.IsFloor() {
				pins = append(pins, r)
			}
		}
	}
	return pins
}

func derivation(f *manifest.File) int {
	switch {
	case f.Kind.IsLock():
		return 3
	case f.Kind != manifest.Requirements || strings.HasSuffix(f.Path, ".in"):
		return 0
	case strings.HasSuffix("/"+f.Path, "/requirements.txt"):
		return 1
	}
	return 2
}

// unpinned says what was not audited, so that a repository of ranges does not read as clean.
func unpinned(set *manifest.Set) string {
	loose := map[string]bool{}
	dependencies := set.Dependencies()
	for _, d := range dependencies {
		loose[d.Name] = true
	}
	for _, d := range dependencies {
		if d.Version != "" {
			delete(loose, d.Name)
		}
	}
	names := slices.Sorted(maps.Keys(loose))
	if len(names) > 5 {
		return fmt.Sprintf("not pinned, so not audited: %s and %d more", strings.Join(names[:5], ", "), len(names)-5)
	} else if len(names) > 0 {
		return "not pinned, so not audited: " + strings.Join(names, ", ")
	}
	return ""
}
