package fixer

import (
	"context"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/fixer/codemod"
	"sentinel/internal/repo"
	"sentinel/validate"
)

// job is the work towards one change.
type job struct {
	author   audit.Author
	findings []audit.Finding // worst first
	// change is the patch to try. For a model's job it is the codemod's failed patch, if there was one.
	change audit.Change
	why    string // for a model's job, why the rules gave no patch
	// members are the patches that a file's many fixes of one rule were joined from, and halvings how often they were split since.
	members  []job
	halvings int
	sifted   bool // what remains of a group, which is not taken apart again
}

// barred says why a finding may get no patch from anyone, or is empty.
func (p *proposer) barred(f audit.Finding) string {
	switch {
	case f.Analyst == audit.Tests:
		return "missing tests are reported, never written"
	case !f.Confidence.AtLeast(p.Project.Config.MinConfidence):
		return "its confidence is " + string(f.Confidence) + ", which is below the minimum"
	case f.Dispute != "":
		return "the model disputes this finding, so it is left for you to judge"
	case f.Facts.NoFix != "":
		return f.Facts.NoFix
	case f.ByModel && slices.Contains([]string{"cleartext-password-storage", "cleartext-personal-data", "weak-cipher"}, f.Rule):
		return "what is already stored needs a migration"
	case f.ByModel && strings.Contains("/"+f.File, "/migrations/"):
		return "a migration that has run is not run again, so what it stored needs a new one"
	case repo.IsNotebook(f.File):
		return "Sentinel does not edit notebooks"
	case p.Project.IsGenerated(f.File):
		return "the file says that a program wrote it, so the fix belongs in that program"
	case repo.IsTest(f.File):
		return "Sentinel never changes tests"
	case f.Facts.Advisory == nil && validate.Protected(f.File) != "":
		return "Sentinel never changes a file that is " + validate.Protected(f.File)
	}
	return ""
}

// plan queues a job for every finding that may get a patch.
func (p *proposer) plan(ctx context.Context) {
	var vulnerable, code []audit.Finding
	for _, f := range p.Findings {
		switch why := p.barred(f); {
		case why != "" && p.suggest(f):
		case why != "":
			p.decline([]audit.Finding{f}, why)
		case f.Facts.Advisory != nil:
			vulnerable = append(vulnerable, f)
		case f.ByModel:
			p.handToModel(job{findings: []audit.Finding{f}, why: "no codemod fixes what only a model can see"})
		default:
			code = append(code, f)
		}
	}
	for _, group := range groupBy(vulnerable, func(f audit.Finding) string { return f.Facts.Advisory.Package }) {
		p.queue = append(p.queue, job{author: audit.ByBump, findings: group})
	}
	p.queue = append(p.queue, grouped(p.Project.Index, p.codemods(ctx, code))...)
}

// suggest shows a diff on a finding in a file that gets no patch, and reports whether its rule has one.
func (p *proposer) suggest(f audit.Finding) bool {
	write := codemod.For(f.Rule).Suggest
	if write == nil || validate.Protected(f.File) == "" || f.ByModel || f.Dispute != "" {
		return false
	}
	content, err := p.Project.Snapshot.Read(f.File)
	if err != nil {
		return false
	}
	title, edits, err := write(f, content)
	if err != nil {
		return false
	}
	diff, err := p.shown(edits)
	if err != nil {
		return false
	}
	p.suggestions[f.ID] = audit.Fix{Title: p.Mask.Mask(title), Diff: diff, Result: audit.Unproven, Suggested: true}
	p.outcomes[f.ID] = "Suggested diff: Sentinel never changes a file that is " + validate.Protected(f.File) + ", so make this change yourself."
	return true
}

// codemods returns a job for each patch, and passes on the findings that got none.
func (p *proposer) codemods(ctx context.Context, findings []audit.Finding) (jobs []job) {
	for _, r := range codemod.FixAll(ctx, p.Project, findings) {
		j := job{author: audit.ByCodemod, findings: p.worstFirst(r.Findings)}
		switch {
		case r.Declined == nil:
			j.change = audit.Change{Title: r.Patch.Title, Summary: r.Patch.Summary, BeforeMerge: r.Patch.BeforeMerge, Edits: r.Patch.Edits}
			jobs = append(jobs, j)
		case r.Declined.Final:
			p.decline(j.findings, r.Declined.Reason)
		default:
			j.why = r.Declined.Reason
			p.handToModel(j)
		}
	}
	return jobs
}

// handToModel queues a model's job. Findings in one function share a job,
// since their fixes would overlap. One on access stays apart: the others' witnesses may be callers whom it turns away.
func (p *proposer) handToModel(j job) {
	f := j.findings[0]
	switch {
	case !editable(f.File):
		p.giveUp(j, "a model may change only application code and templates")
		return
	case p.model == nil:
		p.giveUp(j, "a model could try, but none is in use")
		return
	}
	j.author = audit.ByModel
	i := slices.IndexFunc(p.queue, func(q job) bool {
		g := q.findings[0]
		return q.author == audit.ByModel && len(q.change.Edits)+len(j.change.Edits) == 0 && len(q.findings) < maxFindingsInCall &&
			f.Symbol != "" && g.Symbol == f.Symbol && g.File == f.File && g.Tier == f.Tier && isOnAccess(g) == isOnAccess(f)
	})
	if i < 0 {
		p.queue = append(p.queue, j)
		return
	}
	p.queue[i].findings = p.worstFirst(slices.Concat(p.queue[i].findings, j.findings))
}

// giveUp ends a job that a model did not mend. A risky patch that only regressed is still worth a draft.
func (p *proposer) giveUp(j job, why string) {
	if keepable(j.change) {
		p.accept(j)
		return
	}
	p.decline(j.findings, strings.TrimSuffix(j.why, ".")+"; "+why)
}

func (p *proposer) decline(findings []audit.Finding, why string) {
	for _, f := range findings {
		p.outcomes[f.ID] = sentence("No patch: " + why)
	}
}

func sentence(text string) string { return strings.TrimRight(text, ". \n") + "." }

func (p *proposer) worstFirst(findings []audit.Finding) []audit.Finding {
	return slices.SortedFunc(slices.Values(findings), func(a, b audit.Finding) int { return p.rank[a.ID] - p.rank[b.ID] })
}

// groupBy keeps the order of the items, and of each group's first.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	index := map[string]int{}
	for _, item := range items {
		i, ok := index[key(item)]
		if !ok {
			i, index[key(item)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}
