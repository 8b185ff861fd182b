package fixer

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/fixer/codemod"
	"sentinel/internal/python/index"
)

// The most that one PR of mechanical fixes asks a person to review.
const (
	maxGroupFiles    = 10
	maxGroupFindings = 40
)

// Each change is validated on its whole file. So that the cost stays linear, a file's fixes of one
// risky rule share a patch beyond the first few, and such a patch is halved only so often if it fails.
const (
	maxAloneInFile = 10
	maxHalvings    = 3
)

// grouped joins the patches of each mechanical rule, neighbouring files together, and a file's many risky ones.
func grouped(x *index.Index, jobs []job) (out []job) {
	var mechanical, risky []job
	for _, j := range jobs {
		if slices.ContainsFunc(j.findings, func(f audit.Finding) bool { return audit.TierOf(f.Analyst, f.Tier) == audit.Risky }) {
			risky = append(risky, j)
		} else {
			mechanical = append(mechanical, j)
		}
	}
	for _, members := range groupBy(risky, func(j job) string { return j.findings[0].File + " " + j.findings[0].Rule }) {
		alone := min(len(members), maxAloneInFile)
		if out = append(out, members[:alone]...); alone < len(members) {
			out = append(out, joined(members[alone:]))
		}
	}
	slices.SortStableFunc(mechanical, func(a, b job) int { return strings.Compare(a.findings[0].File, b.findings[0].File) })
	// A file that no test runs leaves its whole group unproven, so those that are sure to run go together.
	loaded := sync.OnceValue(x.LoadedByTests)
	for _, members := range groupBy(mechanical, func(j job) string { return fmt.Sprint(j.findings[0].Rule, loaded()[j.findings[0].File]) }) {
		for len(members) > 0 {
			n, findings := 1, len(members[0].findings)
			for ; n < min(len(members), maxGroupFiles) && findings+len(members[n].findings) <= maxGroupFindings; n++ {
				findings += len(members[n].findings)
			}
			out, members = append(out, joined(members[:n])), members[n:]
		}
	}
	return out
}

// joined makes one job of several patches of one rule.
func joined(members []job) job {
	if len(members) == 1 {
		return members[0]
	}
	all := job{author: audit.ByCodemod, members: members}
	var summaries []string
	for _, m := range members {
		all.findings = append(all.findings, m.findings...)
		all.change.Edits = append(all.change.Edits, m.change.Edits...)
		all.change.BeforeMerge = append(all.change.BeforeMerge, m.change.BeforeMerge...)
		if !slices.Contains(summaries, m.change.Summary) {
			summaries = append(summaries, m.change.Summary)
		}
	}
	all.change.Edits, all.change.BeforeMerge = audit.Ordered(all.change.Edits), slices.Compact(all.change.BeforeMerge)
	f, files := all.findings[0], len(audit.ByPath(all.change.Edits))
	all.change.Title = fmt.Sprintf(cmp.Or(codemod.For(f.Rule).GroupTitle, "Fix %d "+f.Rule+" findings in %d files"), len(all.findings), files)
	if files == 1 {
		all.change.Title = strings.TrimSuffix(all.change.Title, "1 files") + path.Base(f.File)
	}
	all.change.Summary = strings.Join(summaries, "\n\n")
	return all
}

// halve queues the two halves of a risky group that failed.
func (p *proposer) halve(group job) {
	for half := range slices.Chunk(group.members, (len(group.members)+1)/2) {
		j := joined(half)
		j.halvings = group.halvings + 1
		p.queue = append(p.queue, j)
	}
}

// sift saves the sound members of a mechanical group that failed, and queues them as one again.
func (p *proposer) sift(ctx context.Context, group job) {
	if members := p.codemods(ctx, p.sound(ctx, group.findings)); len(members) > 0 {
		rest := joined(members)
		rest.sifted = true
		p.queue = append(p.queue, rest)
	}
}

// sound tries findings file by file, and those of a failed file one by one.
func (p *proposer) sound(ctx context.Context, findings []audit.Finding) (sound []audit.Finding) {
	parts := groupBy(findings, func(f audit.Finding) string { return f.File })
	if len(parts) == 1 {
		parts = slices.Collect(slices.Chunk(findings, 1))
	}
	var jobs []job
	for _, part := range parts {
		jobs = append(jobs, p.codemods(ctx, part)...)
	}
	for _, j := range p.try(ctx, jobs) {
		switch {
		case j.change.Validation.Holds():
			sound = append(sound, j.findings...)
		case len(j.findings) > 1 && ctx.Err() == nil:
			sound = append(sound, p.sound(ctx, j.findings)...)
		default:
			p.settle(ctx, j)
		}
	}
	return sound
}
