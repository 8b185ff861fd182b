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
	wanted := n.wanted(name, complaint)
	if slices.Contains(n.built, wanted.String()) {
		return n.giveUp(name, "has no wheel that fits", toolchain.Complaint(complaint))
	}
	n.built = append(n.built, wanted.String())
	files, err := n.Tools.Files(ctx, name)
	if err != nil {
		return err
	}
	if wanted.Version == "" && n.Before != "" {
		wanted = n.ofItsTime(wanted, files)
	}
	// A release with wheels for other Pythons holds native code, whose build takes minutes and seldom works on a later one.
	wheels := wheelsOf(files, wanted.Version)
	serves := func(python toolchain.Interpreter) bool {
		return slices.ContainsFunc(wheels, func(wheel simple.File) bool { return fits(wheel, python) })
	}
	named := n.named() // for want of a wheel it moves only to a Python that the repository names too, if it names any
	others := slices.DeleteFunc(slices.Clone(n.others), func(i toolchain.Interpreter) bool { return len(named) > 0 && !slices.Contains(named, i.Minor) })
	why := name + " has no wheel for " + n.python.Version()
	if i := slices.IndexFunc(others, serves); i >= 0 {
		return betterPython{others[i], why}
	}
	tooOld := serves(toolchain.Interpreter{Minor: oldestMinor - 1}) || serves(toolchain.Interpreter{Minor: oldestMinor - 2})
	if last := len(others) - 1; tooOld && last >= 0 && others[last].Minor < n.python.Minor {
		return betterPython{others[last], why} // on which the pins move least
	}
	isNative := slices.ContainsFunc(wheels, func(wheel simple.File) bool { return strings.Contains(wheel.Name, "manylinux") })
	if isNative && !isNextMajor(wanted.Version, n.nearest(wanted.Version, files)) && n.advance(wanted, files) {
		return nil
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

// isNextMajor reports whether a move between two releases may break their users. A build is then worth trying first.
func isNextMajor(from, to string) bool {
	const firstYear = 20 // of versions that count years
	major := func(version string) int { return append(manifest.Release(version), 0)[0] }
	return major(to) > major(from) && major(from) > 0 && major(from) < firstYear
}

func wheelsOf(files []simple.File, version string) []simple.File {
	return slices.DeleteFunc(slices.Clone(files), func(f simple.File) bool {
		return version == "" || !f.IsWheel() || manifest.Compare(f.Version, version) != 0
	})
}

// advance moves a pin to the first later release that has a wheel, and reports whether there is one.
func (n *installation) advance(pin manifest.Requirement, files []simple.File) bool {
	version := n.nearest(pin.Version, files)
	return pin.Version != "" && version != "" && manifest.Compare(version, pin.Version) > 0 &&
		n.repin(pin.Name, version, "has no wheel for Python "+n.python.Version()+", but at "+version)
}

// ofItsTime pins a requirement at the newest release that meets it and is no later than the plan's day.
func (n *installation) ofItsTime(r manifest.Requirement, files []simple.File) manifest.Requirement {
	files = slices.DeleteFunc(slices.Clone(files), func(f simple.File) bool {
		return f.Yanked || f.Uploaded > n.Before || manifest.IsPrerelease(f.Version) || !manifest.Allows(r.Specifier, f.Version)
	})
	if len(files) > 0 {
		r.Version = slices.MaxFunc(files, func(a, b simple.File) int { return manifest.Compare(a.Version, b.Version) }).Version
		r.Specifier = "==" + r.Version
		n.Pins = append(slices.Clip(n.Pins), r)
	}
	return r
}

// wanted joins all that the repository, or else the complaint, says of a package's version.
func (n *installation) wanted(name, complaint string) manifest.Requirement {
	wanted := manifest.Requirement{Name: name}
	var clauses []string
	for _, r := range n.requirements() {
		if r.Name == name && r.Version != "" {
			return manifest.Requirement{Name: name, Specifier: r.Specifier, Version: r.Version, Hashes: r.Hashes}
		} else if r.Name == name && r.Specifier != "" {
			clauses = append(clauses, r.Specifier)
		}
	}
	if match := regexp.MustCompile(`(?:depends on|depends on one of:(?: \S+[<>=]\S+)*) (` + regexp.QuoteMeta(name) + `[<>=!~]\S*\w)`).FindStringSubmatch(complaint); match != nil {
		if r, ok := manifest.ParseRequirement(match[1]); ok {
			clauses = append(clauses, r.Specifier)
		}
	}
	wanted.Specifier = strings.Join(clauses, ",")
	return wanted
}
