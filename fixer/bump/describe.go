package bump

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/osv"
	"sentinel/internal/python/manifest"
)

// maxNamed is how many advisories a summary names.
const maxNamed = 8

func (w *writer) describe(ctx context.Context, change *audit.Change, o outcome, fixed []audit.Finding) {
	change.Summary = strings.Join(slices.Concat(w.describeTarget(ctx, change, o, fixed), w.companions(o), w.widened), " ")
}

// describeTarget adds one package's findings and steps to a change, and gives the sentences on it.
func (w *writer) describeTarget(ctx context.Context, change *audit.Change, o outcome, fixed []audit.Finding) []string {
	name, from, to := o.target.Name, o.target.Version, w.version(o.target)
	var advisories []string
	for _, f := range fixed {
		change.Findings = append(change.Findings, f.ID)
		advisories = append(advisories, osv.Preferred(append([]string{f.Facts.Advisory.ID}, f.Facts.Advisory.Aliases...), "CVE-", "GHSA-"))
	}
	change.ID, change.Tier, change.Author = audit.ChangeID(change.Findings), audit.Risky, audit.ByBump
	change.Bump = &audit.Bump{Package: name, From: from, To: to, Major: isMajor(from, to), Imported: fixed[0].Facts.Advisory.Imported}
	change.Title = fmt.Sprintf("Bump %s from %s to %s", name, from, to)
	sentences := []string{fmt.Sprintf("%s %s is the smallest version that resolves and clears %s.", name, to, list(advisories))}
	if len(o.remaining) > 0 {
		var left []string
		for _, r := range o.remaining {
			left = append(left, osv.Preferred(r.Names(), "CVE-", "GHSA-"))
		}
		sentences = append(sentences, fmt.Sprintf("It still has %s: %s.", list(left), o.reason()))
	}
	if change.Bump.Major {
		change.BeforeMerge = append(change.BeforeMerge, fmt.Sprintf("Read %s's release notes from %s to %s for changes that break callers.", name, from, to))
	}
	if python := w.current(ctx, o.target).RequiresPython; !manifest.Pythons(assumedPythons)[0].Meets(python) && w.oldestPython(ctx, o.target) == nil {
		change.BeforeMerge = append(change.BeforeMerge, fmt.Sprintf("Check that you run Python `%s`, which %s %s needs: the repository names no version.", python, name, to))
	}
	return append(sentences, impact(change.Bump)...)
}

func impact(b *audit.Bump) []string {
	jump, use := "This is not a major jump.", "No import of "+b.Package+" was found in this repository."
	if b.Major {
		jump = "This is a major jump."
	}
	if b.Imported {
		use = "This repository imports " + b.Package + "."
	}
	return []string{jump, use}
}

// companions explains every other difference in the pins.
func (w *writer) companions(outcomes ...outcome) []string {
	var sentences []string
	for _, p := range w.movedPins() {
		switch m := w.moves[p]; {
		case slices.ContainsFunc(outcomes, func(o outcome) bool { return p == pinOf(o.target) }):
		case m.cause == "":
			sentences = append(sentences, fmt.Sprintf("The pin of %s at %s moves to %s.", p.name, m.from, m.to))
		default:
			sentences = append(sentences, fmt.Sprintf("%s moves from %s to %s, because %s.", p.name, m.from, m.to, m.cause))
		}
	}
	for _, a := range w.additions {
		if sentence := fmt.Sprintf("%s %s is new, because %s needs it.", a.Name, w.version(a.Requirement), a.parent.Name); !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
	}
	if len(w.removed) > 0 {
		sentences = append(sentences, "Nothing needs "+list(w.removed)+" any more.")
	}
	return sentences
}

func list(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > maxNamed {
		names = append(names[:maxNamed], fmt.Sprintf("%d more", len(names)-maxNamed))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
