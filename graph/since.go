package graph

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sentinel/analysts/security/rules"
	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/repo"
	"sentinel/internal/track"
)

// known gives the IDs of the findings that the merge base already had. It notes in out
// what the change adds to the others, what it mends, and which unread files are its doing.
func (r *run) known(ctx context.Context, analyst audit.Analyst, out *Analysed) (map[string]bool, error) {
	if r.earlier == nil || len(r.detectors[analyst]) == 0 {
		return nil, nil
	}
	before := r.detect(ctx, analyst, r.earlier)
	for i, check := range before.Checks {
		if check.Status == audit.Failed && len(out.Findings) > 0 {
			return nil, fmt.Errorf("could not tell which findings are new, since %s failed at %s: %s", check.Name, r.base, check.Reason)
		}
		out.Checks[i] = r.narrow(out.Checks[i], check)
	}
	if analyst == audit.Security {
		if err := r.addLostGuards(ctx, out); err != nil {
			return nil, err
		}
	}
	difference := track.Compare(versionOf(r.earlier, before.Findings), versionOf(r.project, out.Findings))
	known, leaked := map[string]bool{}, map[string]bool{}
	for _, f := range before.Findings {
		for _, secret := range literalsOf(f, r.earlier.Snapshot) {
			leaked[secret] = true
		}
	}
	for i := range out.Findings {
		f := &out.Findings[i]
		_, known[f.ID] = difference.Known[f.ID]
		if known[f.ID] && slices.ContainsFunc(literalsOf(*f, r.snapshot), func(secret string) bool { return !leaked[secret] }) {
			known[f.ID], difference.Added[f.ID] = false, audit.Addition{Kind: audit.NewSecret, File: f.File, Line: f.Line}
		}
		if added, ok := difference.Added[f.ID]; ok {
			f.Addition, f.Explanation = &added, f.Explanation+whatIsNew(added)
		}
	}
	out.Mended = r.mended(difference.Gone, duplicates(before.Findings), *out)
	return known, nil
}

func versionOf(p *project.Project, findings []audit.Finding) track.Version {
	return track.Version{Findings: findings, Line: func(file string, line int) string {
		lines := strings.SplitN(repo.Text(p.Code(file)), "\n", line+1)
		return lines[min(max(line, 1), len(lines))-1]
	}}
}

func whatIsNew(added audit.Addition) string {
	return map[audit.AdditionKind]string{
		audit.NewEntry:  fmt.Sprintf(" The change adds a way in, at %s:%d.", added.File, added.Line),
		audit.NewSite:   " The change adds another such place.",
		audit.NewSecret: " The change gives it another value.",
		audit.Worsened:  " The change makes it worse, or removes the doubt about it.",
	}[added.Kind]
}

// mended keeps those of the base's findings that were reported, and are known to be fixed.
func (r *run) mended(gone []audit.Finding, repeated map[string]bool, out Analysed) (mended []audit.Finding) {
	look := track.Look{Snapshot: r.snapshot, Config: r.project.Config, Scope: r.project.Files, Checks: out.Checks}
	for _, f := range gone {
		f.Frame = &audit.Frame{FirstLine: 1, Lines: strings.Split(repo.Text(r.earlier.Code(f.File)), "\n")}
		if !repeated[f.ID] && f.Confidence.AtLeast(r.project.Config.MinConfidence) && look.Standing(f) == track.Fixed {
			mended = append(mended, audit.Finding{
				ID: f.ID, Analyst: f.Analyst, Check: f.Check, Rule: f.Rule, Title: r.masker.Mask(f.Title), CWE: append([]int{}, f.CWE...),
				File: f.File, Line: f.Line, Symbol: f.Symbol, Severity: f.Severity, Tier: f.Tier, Confidence: f.Confidence,
			})
		}
	}
	return mended
}

// literalsOf gives the secrets that a finding points at, without their quotation marks.
func literalsOf(f audit.Finding, snapshot *repo.Snapshot) (literals []string) {
	if !rules.Named(f.Rule).Literal {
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
