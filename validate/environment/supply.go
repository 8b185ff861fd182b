package environment

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/fetch"
	"sentinel/internal/inert"
	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
	"sentinel/internal/toolchain"
)

// supply finds a way to a package that has no wheel for this Python.
func (n *installation) supply(ctx context.Context, name, complaint string) error {
	if slices.Contains(n.built, name) {
		return n.giveUp(name, "has no wheel that fits", toolchain.Complaint(complaint))
	}
	n.built = append(n.built, name)
	wanted := n.wanted(name, complaint)
	files, err := n.Tools.Files(ctx, name)
	if err != nil {
		return err
	}
	// A release with wheels for other Pythons holds native code, whose build takes minutes and seldom works on a later one.
	if wheels := wheelsOf(files, wanted.Version); len(wheels) > 0 {
		for _, other := range n.others {
			if slices.ContainsFunc(wheels, func(wheel simple.File) bool { return fits(wheel, other) }) {
				return betterPython{other}
			}
		}
		if n.advance(wanted, files) {
			return nil
		}
	}
	err = n.buildWheel(ctx, n.python, wanted, "")
	if _, failed := errors.AsType[buildError](err); failed {
		if library := n.library(ctx, name); library != "" {
			err = n.buildWheel(ctx, n.python, wanted, library)
		}
	}
	if _, failed := errors.AsType[buildError](err); !failed && !errors.Is(err, fetch.ErrNotFound) {
		return err // nil, or a fault that may pass and so must not be cached
	}
	if name == "psycopg2" { // its makers publish the same code, built, under this name
		wanted.Name, wanted.Hashes = "psycopg2-binary", nil
		n.Needed, n.without = append(slices.Clone(n.Needed), wanted), append(n.without, name)
		return nil
	}
	if n.advance(wanted, files) {
		return nil
	}
	return n.giveUp(name, "could not be built: "+inert.Clip(err.Error(), 160), err)
}

func wheelsOf(files []simple.File, version string) []simple.File {
	return slices.DeleteFunc(slices.Clone(files), func(f simple.File) bool {
		return version == "" || !f.IsWheel() || manifest.Compare(f.Version, version) != 0
	})
}

// advance moves a pin to the first later release that has a wheel, and reports whether there is one.
func (n *installation) advance(pin manifest.Requirement, files []simple.File) bool {
	later := slices.DeleteFunc(slices.Clone(files), func(f simple.File) bool {
		return pin.Version == "" || f.Yanked || !fits(f, n.python) || manifest.IsPrerelease(f.Version) || manifest.Compare(f.Version, pin.Version) <= 0
	})
	if len(later) == 0 {
		return false
	}
	first := slices.MinFunc(later, func(a, b simple.File) int { return manifest.Compare(a.Version, b.Version) })
	return n.repin(pin.Name, "=="+first.Version, "has no wheel for Python "+n.python.Version()+", but at "+first.Version)
}

// wanted joins all that the repository, or else the complaint, says of a package's version.
func (n *installation) wanted(name, complaint string) manifest.Requirement {
	wanted := manifest.Requirement{Name: name}
	var clauses []string
	for _, r := range slices.Concat(n.Needed, n.ForTests, n.Pins) {
		if r.Name == name && r.Version != "" {
			return manifest.Requirement{Name: name, Specifier: r.Specifier, Version: r.Version, Hashes: r.Hashes}
		} else if r.Name == name && r.Specifier != "" {
			clauses = append(clauses, r.Specifier)
		}
	}
	if match := regexp.MustCompile(`depends on (` + regexp.QuoteMeta(name) + `[<>=!~]\S*\w)`).FindStringSubmatch(complaint); match != nil {
		if r, ok := manifest.ParseRequirement(match[1]); ok {
			clauses = append(clauses, r.Specifier)
		}
	}
	wanted.Specifier = strings.Join(clauses, ",")
	return wanted
}
