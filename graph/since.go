package graph

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sentinel/analysts/security/secrets"
	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/repo"
	"sentinel/internal/track"
)

// known gives the IDs of the findings that the revision Job.Since already had.
func (r *run) known(ctx context.Context, analyst audit.Analyst, findings []audit.Finding) (map[string]bool, error) {
	if r.earlier == nil || len(findings) == 0 {
		return nil, nil
	}
	before := r.detect(ctx, analyst, r.earlier)
	for _, check := range before.Checks {
		if check.Status == audit.Failed {
			return nil, fmt.Errorf("could not tell which findings are new, since %s failed at %s: %s", check.Name, r.Since, check.Reason)
		}
	}
	known, leaked := match(before.Findings, findings), map[string]bool{}
	for _, f := range before.Findings {
		for _, secret := range literalsOf(f, r.earlier.Snapshot) {
			leaked[secret] = true
		}
	}
	for _, f := range findings { // another secret under an old name is a new leak
		if slices.ContainsFunc(literalsOf(f, r.snapshot), func(secret string) bool { return !leaked[secret] }) {
			known[f.ID] = false
		}
	}
	return known, nil
}

// literalsOf gives the secrets that a finding points at, without their quotation marks.
func literalsOf(f audit.Finding, snapshot *repo.Snapshot) (literals []string) {
	if f.Rule != secrets.Rule().ID {
		return nil
	}
	content, _ := snapshot.Read(f.File)
	for _, span := range f.Facts.Literals() {
		if span.End <= len(content) {
			literals = append(literals, strings.Trim(string(content[span.Start:span.End]), `"'`))
		}
	}
	return literals
}

// match pairs findings with earlier ones by ID, and then those left over with
// earlier ones that vanished from elsewhere: the same line of code, moved or renamed.
// A finding that stands for more sites than it did is new.
func match(before, now []audit.Finding) map[string]bool {
	earlier, present, known := map[string]audit.Finding{}, map[string]bool{}, map[string]bool{}
	for _, f := range before {
		earlier[f.ID] = f
	}
	var arrived []audit.Finding
	for _, f := range now {
		present[f.ID] = true
		if was, ok := earlier[f.ID]; ok {
			known[f.ID] = len(f.Facts.Repeats) <= len(was.Facts.Repeats)
		} else {
			arrived = append(arrived, f)
		}
	}
	for id := range track.Moves(slices.DeleteFunc(slices.Clone(before), func(f audit.Finding) bool { return present[f.ID] }), arrived) {
		known[id] = true
	}
	return known
}

// unchanged reports whether some lines, with the definition around them, were there at Job.Since.
// The whole definition counts, since what a model finds is often something missing from it.
func (r *run) unchanged(read audit.Read) bool {
	if r.earlier == nil {
		return false
	}
	was, existed := r.earlier.Snapshot.Stat(read.File)
	if is, _ := r.snapshot.Stat(read.File); !existed || is.Hash == was.Hash {
		return existed
	}
	now, before := r.project.Index.Module(read.File), r.earlier.Index.Module(read.File)
	if now == nil || before == nil || now.Err() != nil || before.Err() != nil {
		return false
	}
	lines := audit.Span{Start: now.Tree().LineSpan(read.First).Start, End: now.Tree().LineSpan(read.Last).End}
	text := now.Tree().Source()[lines.Start:max(lines.Start, lines.End)]
	symbol := now.SymbolAt(lines.Start + len(text) - len(strings.TrimLeft(text, " \t")))
	if symbol == nil {
		return strings.Contains(fold(before.Tree().Source()), fold(text))
	}
	return slices.ContainsFunc(before.Symbols(), func(old *index.Symbol) bool {
		return old.Name == symbol.Name && fold(old.Whole().Text()) == fold(symbol.Whole().Text()) && header(old) == header(symbol)
	})
}

// header is what a method's class says before its first definition, where its guards are.
func header(s *index.Symbol) string {
	if !s.IsMethod() {
		return ""
	}
	text, _, _ := strings.Cut(s.Parent.Whole().Text(), "def ")
	return fold(text)
}

func fold(text string) string { return strings.Join(strings.Fields(text), " ") }
