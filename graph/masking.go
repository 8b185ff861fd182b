package graph

import (
	"slices"
	"strings"

	"sentinel/analysts"
	"sentinel/analysts/security/secrets"
	"sentinel/audit"
	"sentinel/internal/inert"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// How much of a file a finding shows.
const (
	frameContext  = 2
	evidenceLines = 12
	lineLength    = 400
	proseLength   = 4000
)

// learnSecrets masks what a finding calls secret, in case the masker's own search passed it over.
func (r *run) learnSecrets(findings []audit.Finding) {
	for _, f := range findings {
		if f.Rule != secrets.Rule().ID {
			continue
		}
		if f.ByModel {
			analysts.HideSecret(r.masker, r.project.Code(f.File), f)
			continue
		}
		module := r.project.Index.Module(f.File)
		if module == nil || module.Tree() == nil {
			continue
		}
		for _, literal := range f.Facts.Literals() {
			if node := module.Tree().At(literal); literal.End > 0 {
				r.learnLiteral(f.File, node.Unparen())
			}
		}
	}
}

// learnLiteral masks each piece of a string as it is written.
func (r *run) learnLiteral(file string, node syntax.Node) {
	if _, ok := node.StringValue(); !ok {
		return
	}
	for _, piece := range node.Literals() {
		for _, part := range piece.Parts {
			source := node.Tree().Source()
			r.masker.AddLiteral(file, source[max(0, part.Span.Start-lineLength):part.Span.Start], source[part.Span.Start:part.Span.End], piece.Quote)
		}
	}
}

func (r *run) maskSubjects(findings []audit.Finding) {
	for i := range findings {
		findings[i].Subject = r.masker.Mask(findings[i].Subject)
	}
}

// masked returns findings fit to show. Their code is cut from the masked file,
// since a secret that has been cut is no longer recognised.
func (r *run) masked(findings []audit.Finding) []audit.Finding {
	files := map[string][]string{}
	lines := func(file string, first, last int) []string {
		if _, ok := files[file]; !ok {
			files[file] = strings.Split(strings.TrimSuffix(r.masker.Mask(repo.Text(r.project.Code(file))), "\n"), "\n")
		}
		var cut []string
		for n := max(first, 1); n <= min(last, len(files[file])); n++ {
			cut = append(cut, inert.Clip(strings.TrimSuffix(files[file][n-1], "\r"), lineLength))
		}
		return cut
	}
	findings = slices.Clone(findings)
	for i := range findings {
		f := &findings[i]
		r.maskAll(&f.Title, &f.Explanation, &f.Advice, &f.Dispute, &f.Doubt, &f.Support, &f.Facts.NoFix, &f.Evidence)
		if f.Line > 0 {
			last := min(max(f.Line, f.EndLine), f.Line+evidenceLines-1)
			f.Frame = &audit.Frame{FirstLine: max(1, f.Line-frameContext), Lines: lines(f.File, f.Line-frameContext, last+frameContext)}
			if !f.ByModel {
				f.Evidence = strings.TrimSpace(strings.Join(lines(f.File, f.Line, last), "\n"))
			}
		}
		f.Path = slices.Clone(f.Path)
		for j := range f.Path {
			hop := &f.Path[j]
			hop.Code = strings.TrimSpace(strings.Join(lines(hop.File, hop.Line, hop.Line), ""))
			r.maskAll(&hop.Note)
		}
	}
	return findings
}

func (r *run) maskAll(texts ...*string) {
	for _, text := range texts {
		*text = inert.Clip(r.masker.Mask(*text), proseLength)
	}
}

// maskOutput is the last thing that happens to a node's output. Diffs are masked as they are made, and
// so are traces, but an agent may have found a secret since.
func (r *run) maskOutput(output Output) {
	switch o := output.(type) {
	case *Analysed:
		o.Findings = r.masked(o.Findings)
	case *Diagnosed:
		o.Findings = r.masked(o.Findings)
	case *Fixed:
		r.maskChanges(o.Changes)
	}
	o := output.notes()
	for i := range o.Checks {
		r.maskAll(&o.Checks[i].Reason)
	}
	for i, trace := range o.Traces {
		o.Traces[i] = trace.Masked(r.masker.Mask)
	}
	for id, outcome := range o.Outcomes {
		o.Outcomes[id] = r.masker.Mask(outcome)
	}
}

func (r *run) maskChanges(changes []audit.Change) {
	for i := range changes {
		c := &changes[i]
		r.maskAll(&c.Title, &c.Summary, &c.Validation.Reason)
		for j := range c.BeforeMerge {
			r.maskAll(&c.BeforeMerge[j])
		}
		for j := range c.Validation.Proofs {
			r.maskAll(&c.Validation.Proofs[j].Detail)
		}
	}
}

// maskedError has a masked text and its cause's identity.
type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }
