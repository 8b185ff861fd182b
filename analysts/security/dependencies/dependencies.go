// Package dependencies reports pinned packages that have published advisories.
// Only parsed names and versions leave it: pip-audit never sees a repository's
// own files, so nothing is installed or built.
package dependencies

import (
	"cmp"
	"context"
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
		Doc: "A requirements file, manifest or lock file pins a version of a package that has a published advisory, " +
			"or gives a range that admits no version with the fix.",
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
	set.ReadStandalone(p.Snapshot, manifest.InUse(p.Files))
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
		noteUnaudited(&detection.Check, set)
	}
	return detection
}

// target is a pin to audit, or a range with the version at its upper end.
type target struct {
	manifest.Requirement
	isRange bool
}

// pinsOf lists what to audit: pins that people write, then those that tools derive, then ranges.
func pinsOf(p *project.Project, set *manifest.Set) []target {
	if !slices.ContainsFunc(p.Focus(), func(file string) bool { return set.File(file) != nil }) {
		return nil
	}
	files := slices.Clone(set.Files)
	slices.SortStableFunc(files, func(a, b *manifest.File) int { return cmp.Compare(derivation(a), derivation(b)) })
	var pins []target
	for _, f := range files {
		for _, r := range f.Requirements {
			if r.Version != "" && !r.IsFloor() {
				pins = append(pins, target{Requirement: r})
			}
		}
	}
	return append(pins, ceilings(set)...)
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
