package security

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sentinel/analysts/security/models"
	"sentinel/analysts/security/rule"
	"sentinel/analysts/security/rules"
	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/index"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// unit is what one module's code leads to, in whichever file.
type unit struct {
	Dependencies flow.Dependencies
	Digest       flow.Digest
	Unread       string
	Crashed      bool // so its dependencies are not known
	Candidates   []candidate
	Contexts     []pageContext
	Passed       map[flow.Position]bool
	Stores       []flow.StoredField
	Consulted    []int // as in rule.Checked
	Routes       bool  // the module may add to the route table
}

// candidate is a finding before those of all modules are merged.
type candidate struct {
	Statement int // where the statement of its site starts
	Finding   audit.Finding
	Start     flow.Position // of its path
	Item      flow.Position // as in flow.Flow
	Unseen    bool          // the path starts at a parameter
	Minor     bool
	Once      bool
	Relayed   bool              // as in flow.Flow
	Field     *flow.StoredField // as in flow.Flow
	Calls     []flow.Call       // as in flow.Flow
}

// analysis is the engine and the rules at work on one project.
type analysis struct {
	project *project.Project
	engine  *flow.Engine
	checks  *rule.Checks
}

func newAnalysis(p *project.Project) (*analysis, error) {
	model, err := models.For(p.Config.Libraries)
	if err != nil {
		return nil, err
	}
	return &analysis{p, flow.New(p.Index, model, flow.Project{Operations: operations(p.Snapshot), IsLibrary: isLibrary(p.Snapshot)}), rule.NewChecks(rules.All())}, nil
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
				units[i] = unit{Unread: fmt.Sprintf("internal error, please report it: %v", cause), Crashed: true}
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
	u := unit{Dependencies: result.Dependencies, Stores: result.Stores, Digest: a.engine.Digest(m), Passed: result.Passed}
	for _, found := range result.Flows {
		if meant := rules.Named(found.Rule).Meant; meant != nil && meant(found, a.site(found)) {
			continue
		}
		if found.Rendered.Template == "" {
			u.Candidates = append(u.Candidates, a.candidate(found))
		} else if !a.project.Index.IsTest(found.File) {
			u.Contexts = append(u.Contexts, a.contextOf(found))
		}
	}
	checked := a.checks.Run(a.project, m)
	u.Consulted, u.Routes = checked.Consulted, routes.Declares(m)
	if line := cmp.Or(result.Unfinished, checked.Unfinished); line > 0 {
		u.Unread = fmt.Sprintf("the code at line %d is too involved to follow to its end", line)
	}
	for _, f := range checked.Findings {
		u.Candidates = append(u.Candidates, candidate{Finding: f})
	}
	u.Candidates = slices.DeleteFunc(u.Candidates, func(c candidate) bool {
		return a.project.Index.IsTest(c.Finding.File) || Suppressed(a.project, c.Finding)
	})
	return u
}

func (a *analysis) candidate(found flow.Flow) candidate {
	r := rules.Named(found.Rule)
	site := a.site(found)
	f := r.At(a.project.Index.Module(found.File), site)
	f.Facts, f.Path = found.Facts, found.Path
	f.Facts.Sources = []audit.Source{found.Entry}
	for i := range f.Path {
		f.Path[i].Note = repo.Text([]byte(f.Path[i].Note))
	}
	f.Explanation = fmt.Sprintf("%s reaches %s.", describe(found), r.Reaches)
	if r.Evident == nil || !r.Evident(found, site) {
		rule.Lower(&f, found.Doubt, fieldDoubt(found.Field))
	} else {
		found.Doubts = slices.DeleteFunc(slices.Clone(found.Doubts), func(d flow.Doubt) bool { return d.Reason == flow.UnseenCaller })
	}
	rule.Lower(&f, found.SinkDoubt, engineDoubt(found.Doubts))
	if found.Kind == flow.Unseen || found.Kind == rule.Typed || found.Kind == flow.Untraced {
		f.Severity = audit.Medium
	}
	if found.Kind == flow.Unseen {
		f.Explanation += " No path from a request was found, but nothing here makes the value safe."
	}
	if r.Amend != nil {
		r.Amend(&f, site)
	}
	return candidate{site.Statement().Span().Start, f, found.Start, found.Item, found.Kind == flow.Unseen, found.Minor, r.Once || found.Entry.Kind == flow.Public, found.Relayed, found.Field, found.Calls}
}

func (a *analysis) site(found flow.Flow) syntax.Node {
	return a.project.Index.Module(found.File).Tree().At(found.Facts.Site)
}

// describe names the data at the start of a flow.
func describe(found flow.Flow) string {
	source := "`" + strings.Join(strings.Fields(repo.Text([]byte(found.Source))), " ") + "`"
	if start := found.Path[0]; start.File != found.File {
		source += " in " + start.File
	}
	if found.Kind == flow.Unseen || found.Kind == flow.Untraced {
		return "The value of " + source
	}
	return found.Data + " from " + source
}
