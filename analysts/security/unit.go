package security

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// unit is what one module's code leads to, in whichever file.
type unit struct {
	Rests      flow.Rests
	Digest     flow.Digest
	Unread     string
	Candidates []candidate
	Passed     map[flow.Position]bool
}

// candidate is a finding before those of all modules are merged.
type candidate struct {
	Finding  audit.Finding
	Start    flow.Position // of its path
	Item     flow.Position // as in flow.Flow
	Uncalled bool          // as in rule
	Unseen   bool          // the path starts at a parameter
	Minor    bool
	Once     bool
}

// analysis is the engine and the rules at work on one project.
type analysis struct {
	project *project.Project
	engine  *flow.Engine
	rules   map[string]*rule
	checks  map[syntax.Kind][]*rule
}

func newAnalysis(p *project.Project) (*analysis, error) {
	all := rules()
	model, err := modelFor(p.Config.Libraries)
	if err != nil {
		return nil, err
	}
	a := &analysis{p, flow.New(p.Index, model, operations(p.Snapshot)...), map[string]*rule{}, map[syntax.Kind][]*rule{}}
	for i, r := range all {
		a.rules[r.ID] = &all[i]
		for _, kind := range r.On {
			a.checks[kind] = append(a.checks[kind], &all[i])
		}
	}
	return a, nil
}

// fill analyses the stale modules. It parses them first, since a worker that needs a tree which another is parsing must wait.
func (a *analysis) fill(ctx context.Context, units []unit, stale []bool) error {
	_ = a.project.Index.Each(ctx, func(i int, m *index.Module) {
		if stale[i] && !a.project.Index.IsTest(m.Path) {
			m.Scope()
		}
	})
	return a.project.Index.Each(ctx, func(i int, m *index.Module) {
		if !stale[i] || a.project.Index.IsTest(m.Path) {
			return
		}
		defer func() {
			if cause := recover(); cause != nil {
				units[i] = unit{Unread: fmt.Sprintf("internal error, please report it: %v", cause), Rests: flow.Rests{{Module: flow.AnyModule, Names: flow.Everything}}}
			}
		}()
		units[i] = a.unit(ctx, m)
	})
}

func (a *analysis) unit(ctx context.Context, m *index.Module) unit {
	if err := m.Err(); err != nil {
		return unit{Unread: err.Error()}
	}
	result := a.engine.Analyse(ctx, m)
	u := unit{Rests: result.Rests, Digest: a.engine.Digest(m), Passed: result.Passed}
	for _, found := range result.Flows {
		u.Candidates = append(u.Candidates, a.candidate(found))
	}
	checks := &pass{Module: m, project: a.project, values: a.engine.Evaluator(m), habits: map[habit]int{}}
	if line := cmp.Or(result.Unfinished, checks.run(a.checks)); line > 0 {
		u.Unread = fmt.Sprintf("the code at line %d is too involved to follow to its end", line)
	}
	for _, f := range checks.findings {
		u.Candidates = append(u.Candidates, candidate{Finding: f})
	}
	u.Candidates = slices.DeleteFunc(u.Candidates, func(c candidate) bool {
		return a.project.Index.IsTest(c.Finding.File) || Suppressed(a.project, c.Finding)
	})
	u.Rests.Add(checks.values.Rests()...)
	return u
}

func (a *analysis) candidate(found flow.Flow) candidate {
	r := a.rules[found.Rule]
	m := a.project.Index.Module(found.File)
	site := m.Tree().At(found.Facts.Site)
	f := r.findingAt(m, site)
	f.Facts, f.Path = found.Facts, found.Path
	for i := range f.Path {
		f.Path[i].Note = repo.Text([]byte(f.Path[i].Note))
	}
	f.Explanation = fmt.Sprintf("%s reaches %s.", describe(found), r.Reaches)
	if found.Kind == flow.Unseen || found.Kind == typed {
		f.Severity = audit.Medium
	}
	if found.Kind == flow.Unseen {
		f.Explanation += " No path from a request was found, but nothing here makes the value safe."
	}
	if r.Amend != nil {
		r.Amend(&f, site)
	}
	return candidate{f, found.Start, found.Item, r.Uncalled, found.Kind == flow.Unseen, found.Minor, r.Once}
}

// describe names the data at the start of a flow.
func describe(found flow.Flow) string {
	source := "`" + strings.Join(strings.Fields(repo.Text([]byte(found.Source))), " ") + "`"
	if start := found.Path[0]; start.File != found.File {
		source += " in " + start.File
	}
	switch found.Kind {
	case flow.Untrusted:
		return "Request data from " + source
	case typed:
		return "Typed input from " + source
	case stored:
		return "Stored data from " + source
	}
	return "The value of " + source
}
