package bump

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"sentinel/internal/fetch"
	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
)

const (
	maxMoves      = 12 // a change that moves more pins is an upgrade project, not a bump
	parallelReads = 16
)

// pin is a package at the version that the repository has.
type pin struct{ name, version string }

func pinOf(r manifest.Requirement) pin { return pin{r.Name, manifest.Canonical(r.Version)} }

// move is what becomes of a pin.
type move struct {
	from, to string
	cause    string // why, for a pin that is not the one with the advisory
}

// addition is a package that a closed scope must gain.
type addition struct {
	manifest.Requirement // with the file and group of its parent
	parent               manifest.Requirement
}

// plan is the difference from what the repository has.
type plan struct {
	moves     map[pin]move
	additions []addition
}

func (p plan) clone() plan { return plan{maps.Clone(p.moves), slices.Clone(p.additions)} }

// conflict says why a choice of versions cannot work. Another choice still may.
type conflict string

func (c conflict) Error() string { return string(c) }

func conflictf(format string, args ...any) error { return conflict(fmt.Sprintf(format, args...)) }

// solver keeps every pin where it is, unless a requirement forces it up.
type solver struct {
	job
	scopes []*scope
	plan
	spare int // moves that are allowed beyond maxMoves
	steps int // grows with each change of plan
}

func (j job) newSolver(ctx context.Context, file string) (*solver, error) {
	s := &solver{job: j, scopes: j.scopesAround(file), plan: plan{moves: map[pin]move{}}}
	if len(s.scopes) == 0 {
		return nil, fmt.Errorf("%s is not a manifest in scope", file)
	}
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for _, f := range filesOf(s.scopes) {
		if cause := j.set.Unread[f.Path]; cause != "" {
			return nil, errors.Join(fmt.Errorf("mend %s first: %s", f.Path, cause), group.Wait())
		}
		for _, r := range f.Requirements {
			if r.Version != "" {
				group.Go(func() error { _, err := s.metadata(ctx, r.Name, r.Version); return err })
			}
		}
	}
	return s, group.Wait()
}

// metadata takes a release that the index lacks, such as a private one, to be opaque.
func (j job) metadata(ctx context.Context, name, version string) (simple.Metadata, error) {
	m, err := j.index.Metadata(ctx, name, version)
	if errors.Is(err, fetch.ErrNotFound) {
		return simple.Metadata{Opaque: true}, nil
	}
	return m, err
}

// current gives the metadata of a pin's planned version, which was read when it was chosen.
func (s *solver) current(ctx context.Context, r manifest.Requirement) simple.Metadata {
	m, _ := s.metadata(ctx, r.Name, s.version(r))
	return m
}

// version is the pin's version under the plan.
func (s *solver) version(r manifest.Requirement) string {
	if m, ok := s.moves[pinOf(r)]; ok {
		return m.to
	}
	return r.Version
}

// pins lists a scope's pins with the plan's additions.
func (s *solver) pins(in *scope) []manifest.Requirement {
	all := slices.Clone(in.installed)
	for _, a := range s.additions {
		if slices.ContainsFunc(in.installed, func(r manifest.Requirement) bool { return r.File == a.File && r.Group == a.Group }) {
			all = append(all, a.Requirement)
		}
	}
	return all
}

func (s *solver) changed(r manifest.Requirement) bool {
	_, moved := s.moves[pinOf(r)]
	return moved || r.Line == 0
}

// settle extends the plan until every changed pin has what it needs and suits what needs it.
func (s *solver) settle(ctx context.Context) error {
	for before := -1; before != s.steps; {
		before = s.steps
		for _, in := range s.scopes {
			s.findExtras(ctx, in)
			for _, r := range filter(s.pins(in), s.changed) {
				if err := s.supply(ctx, in, r); err != nil {
					return err
				}
				if err := s.admit(ctx, in, r); err != nil {
					return err
				}
			}
		}
		if most := maxMoves + s.spare; len(s.moves)+len(s.additions) > most*len(s.scopes) || len(s.moves) > most {
			return conflictf("more than %d pins would have to move", maxMoves)
		}
	}
	return ctx.Err()
}

// findExtras notes the extras that the repository, or one of its packages, asks for.
func (s *solver) findExtras(ctx context.Context, in *scope) {
	in.extras = map[string][]string{}
	grew := true
	ask := func(r manifest.Requirement) {
		for _, extra := range r.Extras {
			if !slices.Contains(in.extras[r.Name], extra) {
				in.extras[r.Name], grew = append(in.extras[r.Name], extra), true
			}
		}
	}
	for _, r := range in.stated {
		ask(r)
	}
	for grew {
		grew = false
		for _, r := range s.pins(in) {
			for _, d := range s.current(ctx, r).Requires {
				if len(d.Extras) > 0 && len(in.needs(r.Name, d.Requirement, in.environments)) > 0 {
					ask(d.Requirement)
				}
			}
		}
	}
}

// need is a dependency that applies, and where.
type need struct {
	simple.Dependency
	where []manifest.Environment
}

// needsOf lists the dependencies that a pin has at a version.
func (s *solver) needsOf(ctx context.Context, in *scope, r manifest.Requirement, version string, only func(name string) bool) []need {
	m, _ := s.metadata(ctx, r.Name, version) // read when the version was chosen
	var needs []need
	for _, d := range m.Requires {
		if d.Name == r.Name || only != nil && !only(d.Name) {
			continue
		}
		runs := filter(in.where(r), func(e manifest.Environment) bool { return e.Runs(m.RequiresPython) })
		if where := in.needs(r.Name, d.Requirement, runs); len(where) > 0 {
			needs = append(needs, need{d, where})
		}
	}
	return needs
}
