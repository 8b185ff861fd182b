package bump

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"sentinel/internal/osv"
	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
)

// raise moves a pin that is in the way to the smallest release that suits and brings no advisory of its own, if there is one.
func (s *solver) raise(ctx context.Context, r manifest.Requirement, cause string, suits func(simple.Release) bool) error {
	if err := s.checkOrigin(ctx, r); err != nil {
		return conflictf("%s, and %v", cause, err)
	}
	releases, _, err := s.candidates(ctx, r)
	if err != nil {
		return err
	}
	if releases = filter(releases, suits); len(releases) == 0 {
		return conflictf("%s, and no later release of %s mends that on this project's Python", cause, r.Name)
	}
	own, err := s.flaws(ctx, r.Name, r.Version)
	for left := releases; err == nil && len(left) > 0; {
		var brought []osv.Record
		brought, err = s.flaws(ctx, r.Name, left[0].Version)
		brought = filter(brought, func(b osv.Record) bool {
			return !slices.ContainsFunc(own, func(o osv.Record) bool { return o.Is(b.Names()) })
		})
		if err == nil && len(brought) == 0 {
			return s.move(ctx, r, left[0].Version, cause)
		}
		left = filter(left[1:], func(release simple.Release) bool {
			return !slices.ContainsFunc(brought, func(b osv.Record) bool { return b.Affects(r.Name, release.Version) })
		})
	}
	if err != nil {
		return err
	}
	return conflictf("%s, and each release of %s that mends that brings an advisory", cause, r.Name)
}

func (s *solver) move(ctx context.Context, r manifest.Requirement, to, cause string) error {
	s.moves[pinOf(r)] = move{r.Version, to, cause}
	s.steps++
	_, err := s.metadata(ctx, r.Name, to)
	return err
}

// candidates lists the releases above a pin's planned version that it could move to.
// The note says why the project's Python rules out later ones.
func (s *solver) candidates(ctx context.Context, r manifest.Requirement) (releases []simple.Release, note string, err error) {
	all, err := s.index.Releases(ctx, r.Name)
	if err != nil {
		return nil, "", err
	}
	oldest := s.oldestPython(ctx, r)
	for _, release := range all {
		switch {
		case manifest.Compare(release.Version, s.version(r)) <= 0 || !s.usable(r.Name, release, r.Version):
		case oldest == nil || oldest.Runs(release.RequiresPython()):
			releases, note = append(releases, release), ""
		case note == "":
			note = fmt.Sprintf("%s %s and later need Python %s, but this project runs on %s",
				r.Name, release.Version, release.RequiresPython(), oldest["python_version"])
		}
	}
	return s.prebuilt(releases), note, nil
}

// prebuilt passes over the releases that came out before the one Python that a
// project names, when the latest has wheels for it: old C code seldom builds on a new Python.
func (s *solver) prebuilt(releases []simple.Release) []simple.Release {
	pythons := s.scopes[0].pythons
	if len(pythons) != 1 {
		return releases
	}
	ready := filter(releases, func(r simple.Release) bool {
		wheels := filter(r.Files, simple.File.IsWheel)
		return len(wheels) == 0 || slices.ContainsFunc(wheels, func(f simple.File) bool { return suits(f.Name, pythons[0]) })
	})
	if len(ready) == 0 || ready[len(ready)-1].Version != releases[len(releases)-1].Version {
		return releases
	}
	return ready
}

// oldestPython gives the oldest environment that a pin works in today, or nil when the repository does not say.
func (s *solver) oldestPython(ctx context.Context, r manifest.Requirement) (oldest manifest.Environment) {
	m, _ := s.metadata(ctx, r.Name, r.Version) // read at the start
	for _, in := range s.scopes {
		for _, same := range named(s.pins(in), r.Name) {
			runs := filter(in.where(same), func(e manifest.Environment) bool { return e.Runs(m.RequiresPython) })
			if in.pythonKnown && pinOf(same) == pinOf(r) && len(runs) > 0 &&
				(oldest == nil || manifest.Compare(runs[0]["python_version"], oldest["python_version"]) < 0) {
				oldest = runs[0]
			}
		}
	}
	return oldest
}

// usable leaves out what an installer would not choose, and what is newer than the project's exclude-newer.
func (s *solver) usable(name string, release simple.Release, from string) bool {
	uploaded, _ := time.Parse(time.RFC3339, release.Files[0].Uploaded) // the zero time where the index gives none
	for _, in := range s.scopes {
		for _, f := range in.files {
			if cutoff, ok := f.Cutoff(name, time.Now()); ok && uploaded.After(cutoff) {
				return false
			}
		}
	}
	return !release.Yanked() && !strings.Contains(release.Version, "+") && (!manifest.IsPrerelease(release.Version) || manifest.IsPrerelease(from))
}

// checkOrigin makes sure that the package on the operator's index is the one
// that the repository uses, and not a stranger's of the same name.
func (s *solver) checkOrigin(ctx context.Context, r manifest.Requirement) error {
	if strings.Contains(r.Version, "+") {
		return fmt.Errorf("%s %s is a special build: choose its successor by hand", r.Name, r.Version)
	}
	release, err := s.index.Release(ctx, r.Name, r.Version)
	for _, f := range filesOf(s.scopes) {
		for _, same := range filter(f.Requirements, func(other manifest.Requirement) bool { return pinOf(other) == pinOf(r) }) {
			known := slices.ContainsFunc(release.Files, func(file simple.File) bool { return slices.Contains(same.Hashes, "sha256:"+file.SHA256) })
			if f.OwnIndex && (err != nil || len(same.Hashes) > 0 && !known) {
				return fmt.Errorf("%s %s seems to come from an index that %s names, and Sentinel uses only the operator's", r.Name, r.Version, f.Path)
			}
		}
	}
	return nil
}
