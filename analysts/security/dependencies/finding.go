package dependencies

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/inert"
	"sentinel/internal/osv"
	"sentinel/internal/project"
	"sentinel/internal/python/manifest"
	"sentinel/internal/saved"
)

// maxDescription bounds what a finding quotes of an advisory.
const maxDescription = 400

// report makes one finding for each project, package and advisory, at the first pin that has it.
func report(p *project.Project, set *manifest.Set, pins []target, advisories map[release][]advisory) ([]audit.Finding, error) {
	var findings []audit.Finding
	imported := sync.OnceValue(func() modules { return importedBy(p) })
	seen := map[[2]string]bool{}
	for _, pin := range pins {
		for _, a := range advisories[releaseOf(pin.Name, pin.Version)] {
			f := a.finding(pin.Requirement, imported().include(pin.Name))
			owner, _ := set.ProjectOf(pin.File)
			if set.File(pin.File).Standalone {
				owner.Root = environment(set, pin.File)
				f.Facts.NoFix = cmp.Or(f.Facts.NoFix, "Sentinel does not raise the pins of scripts and conda environments")
			}
			if pin.Conda && !f.Facts.Advisory.Imported {
				f.Lower("Conda's package is taken for PyPI's of the same name, and no import shows that it is.")
			}
			if pin.isRange {
				ofRange(&f, pin.Requirement)
			}
			if key := [2]string{owner.Root, f.Subject}; !seen[key] && (!pin.isRange || !a.admitsFix(pin.Requirement)) {
				seen[key] = true
				findings = append(findings, f)
			}
		}
	}
	return findings, place(p, findings)
}

// place turns each finding's site from a span of text into a span of its file.
func place(p *project.Project, findings []audit.Finding) error {
	var source saved.File
	for i := range findings {
		f := &findings[i]
		if i == 0 || f.File != findings[i-1].File {
			content, err := p.Snapshot.Read(f.File)
			if err != nil {
				return err
			}
			source = saved.Open(content)
		}
		f.Facts.Site = source.Stored(f.Facts.Site)
	}
	return nil
}

func (a advisory) finding(pin manifest.Requirement, imported bool) audit.Finding {
	f := rule().Finding(audit.CheckDependencies)
	f.File, f.Line, f.Facts.Site, f.Evidence = pin.File, pin.Line, pin.Span, pin.Name+"=="+pin.Version
	// GitHub's name comes first and stays; a CVE number or a PYSEC entry is often added later.
	f.Subject = pin.Name + " " + osv.Preferred(a.Aliases, "GHSA-", "CVE-")
	f.Title = fmt.Sprintf("%s %s has %s", pin.Name, pin.Version, osv.Preferred(a.Aliases, "CVE-", "GHSA-"))
	f.Facts.Advisory = &audit.Advisory{
		ID: a.ID, Aliases: slices.DeleteFunc(slices.Clone(a.Aliases), func(name string) bool { return name == a.ID }),
		Package: pin.Name, Version: pin.Version, FixedIn: a.fixedAfter(pin), Imported: imported,
	}
	f.Explanation = a.description()
	if rated := a.severity(); rated != "" {
		f.Severity = rated
	} else {
		f.Explanation += " The advisory has no rating or CVSS score."
	}
	if imported {
		f.Explanation += " This repository imports " + pin.Name + "."
	} else {
		f.Explanation += " No import of " + pin.Name + " was found here; another package or a command may still use it."
	}
	if fixes := f.Facts.Advisory.FixedIn; len(fixes) > 0 {
		f.Advice = fmt.Sprintf("Raise %s to %s or later.", pin.Name, fixes[0])
	} else {
		f.Advice = "No release is known to fix this. Read the advisory for a workaround, or replace the package."
		f.Facts.NoFix = "no release is known to fix it"
	}
	if known := a.beyond(pin); known != "" {
		f.Lower("The advisory names no fix, and knows of the flaw only in versions " + inert.Clip(inert.Line(known), 40) + ".")
	}
	return f
}

// beyond gives the versions that are known to have the flaw, if by every record the pin is later.
func (a advisory) beyond(pin manifest.Requirement) (known string) {
	for _, r := range a.records {
		if known = r.Beyond(pin.Name, pin.Version); known == "" {
			break
		}
	}
	return known
}

// ofRange words a finding on a range's upper end as one on the range.
func ofRange(f *audit.Finding, r manifest.Requirement) {
	f.Title = strings.Replace(f.Title, r.Version, r.Specifier, 1)
	f.Evidence, f.Facts.Advisory.Version = r.Name+r.Specifier, r.Specifier
	f.Explanation += " The range admits no version with the fix."
	f.Facts.NoFix = cmp.Or(f.Facts.NoFix, "the range's upper end may be there on purpose, so widening it is yours to decide")
	if r.Marker != "" {
		f.Lower("The range applies only where its marker holds.")
	}
}

// description prefers a record's summary to the long text that pip-audit may have picked.
func (a advisory) description() string {
	text := a.Description
	if i := slices.IndexFunc(a.records, func(r osv.Record) bool { return r.Summary != "" }); i >= 0 {
		text = a.records[i].Summary
	}
	if text = inert.Clip(inert.Line(text), maxDescription); strings.HasSuffix(text, "…") {
		return text
	}
	return strings.TrimSuffix(text, ".") + "."
}

func (a advisory) severity() (worst audit.Severity) {
	for _, r := range a.records {
		if s := r.Severity(); s.Rank() > worst.Rank() {
			worst = s
		}
	}
	return worst
}

// fixedAfter lists the fixed versions on which every record agrees.
func (a advisory) fixedAfter(pin manifest.Requirement) []string {
	var fixes []string
	for _, r := range a.records {
		fixes = append(fixes, r.FixedAfter(pin.Name, pin.Version)...)
	}
	slices.SortFunc(fixes, manifest.Compare)
	return slices.DeleteFunc(slices.Compact(fixes), func(fixed string) bool {
		return slices.ContainsFunc(a.records, func(r osv.Record) bool { return r.Affects(pin.Name, fixed) })
	})
}
