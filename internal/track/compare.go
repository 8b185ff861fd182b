package track

import (
	"fmt"
	"slices"

	"sentinel/audit"
)

// Version is the findings of one version of a repository.
type Version struct {
	Findings []audit.Finding
	// Line gives a line of a file. Without it, an entry point that was renamed counts as new.
	Line func(file string, line int) string
}

// Difference is how a later version's findings stand to an earlier one's.
type Difference struct {
	// Known gives, by later ID, the earlier finding that it is, with nothing added.
	Known map[string]Move
	// Added says, by later ID, what is new about one whose weakness or code was there.
	Added map[string]audit.Addition
	Gone  []audit.Finding
}

// Compare pairs findings by key, and then those left over as Moves does. A later finding
// that is in neither Known nor Added is wholly new.
func Compare(before, now Version) Difference {
	pairs, gone := pair(before.Findings, now.Findings)
	d := Difference{Known: map[string]Move{}, Added: map[string]audit.Addition{}, Gone: gone}
	copies, vanished := Copies(before.Findings, now.Findings), map[string]bool{}
	for _, f := range gone {
		vanished[f.Rule] = true
	}
	for _, f := range now.Findings {
		move, paired := pairs[f.ID]
		was := move.From
		added := audit.Addition{File: f.File, Line: f.Line}
		switch entry, entered := newEntry(was, f, before, now); {
		case !paired && copies[f.ID]:
			added.Kind = audit.Copied
		case !paired && vanished[f.Rule]:
			added.Kind = audit.Replaced
		case !paired:
			continue
		case entered:
			added = audit.Addition{Kind: audit.NewEntry, File: entry.File, Line: entry.Line}
		case sites(f) > sites(was):
			added.Kind = audit.NewSite
		case f.Severity.Rank() > was.Severity.Rank() || was.Confidence == audit.LowConfidence && f.Confidence != audit.LowConfidence:
			added.Kind = audit.Worsened
		default:
			d.Known[f.ID] = move
			continue
		}
		d.Added[f.ID] = added
	}
	return d
}

// Copies gives the IDs of the findings that have the key or the statement of one of the originals.
func Copies(originals, findings []audit.Finding) map[string]bool {
	known, copies := map[string]bool{}, map[string]bool{}
	for _, f := range originals {
		known[Key(f.ID)], known[statement(f)] = true, true
	}
	for _, f := range findings {
		copies[f.ID] = known[Key(f.ID)] || known[statement(f)]
	}
	return copies
}

// Decided gives, by ID, the decided finding that each one surely is, with nothing added since.
func Decided(decided, findings []audit.Finding) map[string]audit.Finding {
	same := map[string]audit.Finding{}
	for id, move := range Compare(Version{Findings: decided}, Version{Findings: findings}).Known {
		if move.Sure || Key(id) == Key(move.From.ID) {
			same[id] = move.From
		}
	}
	return same
}

func sites(f audit.Finding) int { return 1 + len(f.Facts.Repeats) + len(f.Facts.Others) }

// pair gives each later finding's earlier self. Identical sites in one symbol share a key,
// and their numbers shift, so among them the code decides before the order does.
func pair(before, now []audit.Finding) (pairs map[string]Move, gone []audit.Finding) {
	pairs, gone, now = map[string]Move{}, slices.Clone(before), slices.Clone(now)
	settle := func(moves map[string]Move) {
		taken := map[string]bool{}
		for id, move := range moves {
			pairs[id], taken[move.From.ID] = move, true
		}
		gone = slices.DeleteFunc(gone, func(f audit.Finding) bool { return taken[f.ID] })
		now = slices.DeleteFunc(now, func(f audit.Finding) bool { _, paired := moves[f.ID]; return paired })
	}
	settle(match(gone, now, func(f audit.Finding) string { return Key(f.ID) + Site(f) }, func(f audit.Finding) string { return Key(f.ID) }))
	settle(Moves(gone, now))
	return pairs, gone
}

// newEntry finds an entry point that reaches the sink now, and is none that did before, under any name.
func newEntry(was, f audit.Finding, before, now Version) (audit.Source, bool) {
	if len(was.Facts.Sources) == 0 {
		return audit.Source{}, false
	}
	in := func(sources []audit.Source) func(audit.Source) bool {
		return func(s audit.Source) bool {
			return slices.ContainsFunc(sources, func(other audit.Source) bool { return other.File == s.File && other.Symbol == s.Symbol })
		}
	}
	departed := map[string]int{}
	for _, s := range slices.DeleteFunc(slices.Clone(was.Facts.Sources), in(f.Facts.Sources)) {
		departed[before.reading(s)]++
	}
	for _, s := range slices.DeleteFunc(slices.Clone(f.Facts.Sources), in(was.Facts.Sources)) {
		if departed[now.reading(s)]--; departed[now.reading(s)] < 0 {
			return s, true
		}
	}
	return audit.Source{}, false
}

// reading describes a source by what it reads, wherever it is.
func (v Version) reading(s audit.Source) string {
	code := s.File + s.Symbol
	if s.Name != "" {
		code = ""
	} else if v.Line != nil {
		code = v.Line(s.File, s.Line)
		if kind, rest, ok := definition(code); ok {
			code = kind + rest
		}
	}
	return fmt.Sprint(s.Kind, s.In, s.Name, unformatted(code))
}
