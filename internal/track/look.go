// Package track follows findings from one audit to the next: which have moved, which are
// fixed, and which are only silenced. It reads the snapshot that it is given, and nothing else.
package track

import (
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/mask"
	"sentinel/internal/repo"
)

// Look is what one audit saw, and where it looked.
type Look struct {
	Snapshot *repo.Snapshot
	Config   config.Repo
	// Scope lists the files that the checks were given. No finding in another file counts as fixed.
	Scope  []string
	Checks []audit.Check
	// Findings are the reported ones. Unreported ones were raised by a check and dropped by a filter.
	Findings, Unreported []audit.Finding
	// Mask, if set, is the one that the findings' text went through.
	Mask func(string) string
}

// Record is what it takes to tell later whether a finding has been fixed. It quotes no code.
type Record struct {
	ID       string          `json:"id"`
	Check    audit.CheckName `json:"check"`
	Rule     string          `json:"rule"`
	Severity audit.Severity  `json:"severity"`
	Files    []string        `json:"files"`             // its own, then those on its path
	Passage  *Passage        `json:"passage,omitempty"` // set for a model's finding
	Spot     *Spot           `json:"spot,omitempty"`    // set for a tool's
}

// Record describes one of this audit's findings.
func (l Look) Record(f audit.Finding) Record {
	r := Record{ID: f.ID, Check: f.Check, Rule: f.Rule, Severity: f.Severity, Files: []string{f.File}}
	for _, hop := range f.Path {
		if !slices.Contains(r.Files, hop.File) {
			r.Files = append(r.Files, hop.File)
		}
	}
	if f.ByModel {
		r.Passage = passageOf(l.Snapshot, f)
	} else {
		r.Spot = spotOf(f)
	}
	return r
}

// SameCode reports whether two findings of a rule show the same code, wherever it is.
func (r Record) SameCode(other Record) bool {
	return r.Rule == other.Rule && (r.Spot != nil && other.Spot != nil && r.Spot.Code == other.Spot.Code ||
		r.Passage != nil && other.Passage != nil && *r.Passage == *other.Passage)
}

// Standing is what became of an earlier finding.
type Standing int

// The standings.
const (
	Unknown  Standing = iota // this audit could not have seen it
	Remains                  // it was raised again
	Silenced                 // its code is there, under a new ignore comment
	Fixed
)

// Gone reports whether the finding is known to be fixed or silenced.
func (s Standing) Gone() bool { return s == Fixed || s == Silenced }

// Standing says what became of a finding of an earlier audit.
func (l Look) Standing(earlier audit.Finding) Standing {
	return l.standing(l.Record(earlier), func(source string) bool {
		// What a mask hides cannot be looked for.
		return strings.Contains(earlier.Evidence, mask.Mark) || strings.Contains(unformatted(source), unformatted(earlier.Evidence))
	})
}

// StandingOf says so for one of which only a record is left.
func (l Look) StandingOf(r Record) Standing { return l.standing(r, r.Passage.in) }

func (l Look) standing(r Record, hasEvidence func(source string) bool) Standing {
	raised := func(f audit.Finding) bool { return Key(f.ID) == Key(r.ID) }
	if slices.ContainsFunc(l.Findings, raised) {
		return Remains
	}
	switch silenced := l.silenced(r); {
	case !silenced && slices.ContainsFunc(l.Unreported, raised):
		return Remains
	case !l.wouldSee(r, hasEvidence):
		return Unknown
	case silenced:
		return Silenced
	}
	return Fixed
}

// Key is an ID without the number that tells identical sites in one symbol
// apart. That number shifts when an earlier site is fixed.
func Key(id string) string {
	key, _, _ := strings.Cut(id, "-")
	return key
}

// wouldSee reports whether this audit's silence about a finding means that it is
// gone. A model's silence proves nothing, so for its finding hasEvidence reads the file.
func (l Look) wouldSee(r Record, hasEvidence func(source string) bool) bool {
	if l.Snapshot == nil || len(r.Files) == 0 || !l.Config.Reports(audit.Finding{Rule: r.Rule, Severity: r.Severity}) {
		return false
	}
	if r.Passage != nil {
		content, err := l.Snapshot.Read(r.Files[0])
		return l.deleted(r.Files[0]) || err == nil && !hasEvidence(repo.Text(content))
	}
	i := slices.IndexFunc(l.Checks, func(c audit.Check) bool { return c.Name == r.Check })
	return i >= 0 && !slices.ContainsFunc(r.Files, func(file string) bool {
		return !l.Checks[i].Covers(file) || !l.deleted(file) && !slices.Contains(l.Scope, file)
	})
}

func (l Look) deleted(file string) bool {
	for unreadable := range l.Snapshot.Unreadable() {
		if unreadable == "." || strings.HasPrefix(file+"/", unreadable+"/") {
			return false
		}
	}
	_, there := l.Snapshot.Stat(file)
	return !there
}

func (l Look) silenced(r Record) bool {
	if r.Spot == nil || l.Snapshot == nil || len(r.Files) == 0 {
		return false
	}
	content, err := l.Snapshot.Read(r.Files[0])
	source := repo.Text(content)
	if l.Mask != nil {
		source = l.Mask(source)
	}
	return err == nil && r.Spot.silencedIn(source)
}
