package environment

import (
	"maps"
	"slices"
	"strings"

	"sentinel/internal/python/manifest"
)

// optional lists the nearest declarations first.
func optional(set *manifest.Set, root string) (all []manifest.Requirement) {
	for _, project := range slices.Backward(set.Projects) {
		if project.Root != "." && !strings.HasPrefix(root+"/", project.Root+"/") {
			all = append(all, manifest.Requirement{Name: project.Name, Direct: true})
			continue
		}
		for _, sets := range []map[string][]manifest.Requirement{project.Groups, project.Extras} {
			for _, name := range slices.Sorted(maps.Keys(sets)) {
				all = append(all, sets[name]...)
			}
		}
		for _, file := range project.RequirementFiles {
			all = append(all, file.Requirements...)
		}
	}
	return slices.DeleteFunc(all, func(r manifest.Requirement) bool { return r.Name == "" || r.Constraint })
}

func stray(set *manifest.Set, root string) map[string][]string {
	files := map[string][]string{}
	for _, file := range set.Files {
		if file.Kind != manifest.Requirements || root != "." && !strings.HasPrefix(file.Path, root+"/") || unrelated.MatchString(strings.ReplaceAll(file.Path, "docker", "")) {
			continue
		}
		for _, r := range file.Requirements {
			if !r.Direct {
				files[file.Path] = append(files[file.Path], r.Name)
			}
		}
	}
	return files
}

// missingPlugins names pytest and its plug-ins if they are declared only elsewhere:
// a monorepo keeps them at its top, and many a project in a group of its own naming.
func (p *planner) missingPlugins() (names []string) {
	isPytest := func(r manifest.Requirement) bool { return strings.HasPrefix(r.Name, "pytest") }
	if slices.ContainsFunc(slices.Concat(p.Needed, p.ForTests), isPytest) {
		return nil
	}
	for _, r := range p.Optional {
		if isPytest(r) && !r.Direct {
			names = append(names, r.Name)
		}
	}
	return names
}

func (p *planner) declares(name string) bool {
	return slices.ContainsFunc(slices.Concat(p.Needed, p.ForTests, p.Pins), func(r manifest.Requirement) bool { return r.Name == name && r.Specifier != "" })
}

func (p *planner) addByName(text string) {
	r, ok := manifest.ParseRequirement(text)
	if !ok {
		return
	}
	if p.FromURL(r.Name) {
		return
	}
	if i := slices.IndexFunc(p.Optional, func(o manifest.Requirement) bool { return o.Name == r.Name }); r.Name == "setuptools" {
		r.Specifier = "<67.5" // it is wanted for pkg_resources, which later releases warn of or lack
	} else if len(r.Extras) == 0 && p.declares(r.Name) {
		if slices.ContainsFunc(slices.Concat(p.Needed, p.ForTests), func(o manifest.Requirement) bool { return o.Name == r.Name }) {
			return
		}
	} else if i >= 0 && len(r.Extras) == 0 {
		r = p.Optional[i]
	}
	p.add(&p.ForTests, []manifest.Requirement{r})
}
