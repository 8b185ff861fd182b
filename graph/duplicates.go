package graph

import (
	"slices"

	"sentinel/audit"
)

// duplicates gives the IDs of findings that an earlier check also has: the same weakness
// on the same lines, or at one of the later sites that the earlier finding stands for.
func duplicates(findings []audit.Finding) map[string]bool {
	type line struct {
		file   string
		number int
	}
	repeated, onLine, withRepeats := map[string]bool{}, map[line][]*audit.Finding{}, map[string][]*audit.Finding{}
	for i := range findings {
		f := &findings[i]
		same := func(first *audit.Finding) bool { return sameWeakness(first, f) }
		last := max(f.Line, f.EndLine)
		found := slices.ContainsFunc(withRepeats[f.File], func(first *audit.Finding) bool { return same(first) && standsFor(first, f.Facts.Site) })
		for n := f.Line; n <= last && !found; n++ {
			found = slices.ContainsFunc(onLine[line{f.File, n}], same)
		}
		if repeated[f.ID] = found; found {
			continue
		}
		for n := f.Line; n <= last; n++ {
			onLine[line{f.File, n}] = append(onLine[line{f.File, n}], f)
		}
		if len(f.Facts.Repeats) > 0 {
			withRepeats[f.File] = append(withRepeats[f.File], f)
		}
	}
	return repeated
}

func sameWeakness(first, f *audit.Finding) bool {
	return first.Check != f.Check && (first.Rule == f.Rule || slices.ContainsFunc(f.CWE, func(cwe int) bool { return slices.Contains(first.CWE, cwe) }))
}

func standsFor(first *audit.Finding, site audit.Span) bool {
	return slices.ContainsFunc(first.Facts.Repeats, func(own audit.Span) bool { return own.Start < site.End && site.Start < own.End })
}
