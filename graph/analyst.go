package graph

import (
	"context"
	"slices"
	"time"

	"sentinel/analysts"
	"sentinel/analysts/security"
	"sentinel/audit"
)

func analyst(a audit.Analyst) node {
	return declare(audit.Node(a), 30*time.Minute, func(r *run, ctx context.Context, s State) (Analysed, error) {
		return r.analyse(ctx, s, a)
	})
}

func isAnalyst(name audit.Node) bool {
	return name == audit.NodeSecurity || name == audit.NodeQuality || name == audit.NodeTests
}

// analyse has the tools produce the candidates, and then the agent weigh them and look further.
func (r *run) analyse(ctx context.Context, s State, a audit.Analyst) (Analysed, error) {
	if err := r.prepare(ctx, s); err != nil {
		return Analysed{}, err
	}
	out := r.detect(ctx, a, r.project)
	known, err := r.known(ctx, a, &out)
	repeated := duplicates(out.Findings)
	out.hide(func(f audit.Finding) bool {
		return known[f.ID] || repeated[f.ID] || !r.project.Config.Reports(f) || f.Check != audit.CheckFlow && security.Suppressed(r.project, f)
	})
	audit.SortFindings(out.Findings)
	announce(ctx, out.Findings)
	if err != nil || r.client == nil || len(r.detectors[a]) == 0 || ctx.Err() != nil {
		return out, err
	}
	if a != audit.Security {
		r.securing.Wait()
	}
	return r.weigh(ctx, a, out)
}

func (r *run) weigh(ctx context.Context, a audit.Analyst, out Analysed) (Analysed, error) {
	decided, err := r.decided(ctx, out.Findings)
	if err != nil {
		return out, err
	}
	isDecided := func(f audit.Finding) bool { return decided[f.ID] != "" }
	var unchanged func(audit.Read) bool
	if r.earlier != nil {
		unchanged = r.unchanged
	}
	work := analysts.Run(ctx, analysts.Input{
		Analyst: a, Project: r.project, Candidates: slices.DeleteFunc(slices.Clone(out.Findings), isDecided),
		Client: r.client, Overseer: r.overseer, Mask: r.masker, Semgrep: r.pattern, Search: r.search,
		SkipReview: !r.wants(audit.CheckFlow), NoFix: r.NoFix, Gate: r.Gate || r.Since != "", Unchanged: unchanged,
	})
	audit.Emit(ctx, audit.Event{Kind: audit.CheckEnded, Name: string(work.Check.Name), Status: work.Check.Status, Text: work.Check.Reason})
	out.Checks, out.Traces = append(out.Checks, work.Check), work.Traces
	var own []audit.Finding
	places := map[string]int{}
	for i, f := range out.Findings {
		places[f.ID] = i
	}
	for _, f := range work.Findings {
		if f.ByModel {
			own = append(own, f)
		} else {
			out.Findings[places[f.ID]] = f
		}
	}
	audit.Identify(own)
	given := len(out.Findings)
	out.Findings = append(out.Findings, own...)
	out.hide(func(f audit.Finding) bool {
		return f.ByModel && (!r.project.Config.Reports(f) || security.Suppressed(r.project, f) || r.unchanged(audit.Read{File: f.File, First: f.Line, Last: f.Line}))
	})
	announce(ctx, out.Findings[given:])
	return out, nil
}

func (r *run) decided(ctx context.Context, findings []audit.Finding) (map[string]string, error) {
	if r.History == nil || len(findings) == 0 {
		return nil, nil
	}
	return r.History.Decided(ctx, r.pin, r.masked(findings))
}

// hide moves findings out of the report, keeping only what identifies them.
func (o *Analysed) hide(hidden func(audit.Finding) bool) {
	o.Findings = slices.DeleteFunc(o.Findings, func(f audit.Finding) bool {
		if !hidden(f) {
			return false
		}
		o.Unreported = append(o.Unreported, audit.Finding{
			ID: f.ID, Analyst: f.Analyst, Rule: f.Rule, File: f.File, Symbol: f.Symbol, Subject: f.Subject, ByModel: f.ByModel,
		})
		return true
	})
}

func announce(ctx context.Context, findings []audit.Finding) {
	for _, f := range findings {
		audit.Emit(ctx, audit.Event{Kind: audit.Found, Name: f.Rule, Text: f.Title, Severity: f.Severity, File: f.File, Line: f.Line})
	}
}
