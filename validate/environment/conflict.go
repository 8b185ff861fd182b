package environment

import (
	"context"
	"regexp"
	"slices"

	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
	"sentinel/internal/toolchain"
)

// resolve gives up the least that may end a conflict: the test tools' versions, then the version
// of one package that another needs otherwise, then the lock, the day, and every version.
func (n *installation) resolve(ctx context.Context, complaint toolchain.Complaint) error {
	words := regexp.MustCompile(`[\w.-]*\w`).FindAllString(string(complaint), -1)
	blamed := func(r manifest.Requirement) bool { return r.Specifier != "" && slices.Contains(words, r.Name) }
	onlyForTests := func(r manifest.Requirement) bool {
		return blamed(r) && !slices.ContainsFunc(n.Needed, func(needed manifest.Requirement) bool { return needed.String() == r.String() })
	}
	var note string
	switch {
	case slices.ContainsFunc(n.ForTests, onlyForTests):
		n.ForTests, note = freed(n.ForTests, onlyForTests), "some test tools' versions were chosen freely, since the declared ones conflict"
	case n.yield(ctx, string(complaint)):
		return nil
	case slices.ContainsFunc(n.Pins, blamed):
		n.Pins, note = nil, "the locked versions could not be installed and were not used"
	case n.Before != "":
		n.Before, note = "", "the releases of its time could not be installed together, so later ones were"
	case slices.ContainsFunc(slices.Concat(n.Needed, n.ForTests), blamed):
		for _, r := range slices.Concat(n.Needed, n.ForTests) {
			if blamed(r) {
				n.note(r.Name + " is not held to " + r.Specifier + ", which conflicts")
			}
		}
		n.Needed, n.ForTests = freed(n.Needed, blamed), freed(n.ForTests, blamed)
		return nil
	default:
		return complaint
	}
	n.note(note)
	return nil
}

func freed(all []manifest.Requirement, which func(manifest.Requirement) bool) []manifest.Requirement {
	all = slices.Clone(all)
	for i, r := range all {
		if which(r) {
			all[i] = manifest.Requirement{Name: r.Name, Extras: r.Extras, Marker: r.Marker}
		}
	}
	return all
}

// yield moves a pin that another package rules out to the nearest release that this one allows.
func (n *installation) yield(ctx context.Context, complaint string) bool {
	for _, match := range regexp.MustCompile(`depends? on ([\w.-]+)(?:\[[^\]]*\]|\{[^}]*\})?([<>=!~]\S*[\w*])`).FindAllStringSubmatch(complaint, -1) {
		needed, ok := manifest.ParseRequirement(match[1] + match[2])
		pin := n.wanted(needed.Name, "")
		if !ok || pin.Version == "" || manifest.Allows(needed.Specifier, pin.Version) {
			continue
		}
		files, _ := n.Tools.Files(ctx, pin.Name) // without them a later step frees the pin
		files = slices.DeleteFunc(files, func(f simple.File) bool { return !manifest.Allows(needed.Specifier, f.Version) })
		if version := n.nearest(pin.Version, files); version != "" {
			return n.repin(pin.Name, version, "conflicts, but at "+version)
		}
	}
	return false
}

// nearest gives, of the releases with a wheel that fits, the first after a version or else the last before it.
func (n *installation) nearest(version string, files []simple.File) (found string) {
	var versions []string
	for _, f := range files {
		if !f.Yanked && fits(f, n.python) && !manifest.IsPrerelease(f.Version) {
			versions = append(versions, f.Version)
		}
	}
	slices.SortFunc(versions, manifest.Compare)
	for _, found = range versions {
		if manifest.Compare(found, version) > 0 {
			break
		}
	}
	return found
}
