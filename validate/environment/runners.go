package environment

import (
	"cmp"
	"path"
	"strings"

	"sentinel/internal/python/ini"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
)

// runners is what tox and Hatch are told to install for tests.
type runners struct {
	requirements []manifest.Requirement
	files        []string // requirements files
	sets         []string // extras and groups
}

func readRunners(snapshot *repo.Snapshot, root string) runners {
	read := func(name string) string {
		content, _ := snapshot.Read(path.Join(root, name))
		return repo.Text(content)
	}
	var r runners
	tox := ini.Parse(read("tox.ini"))["testenv"]
	for _, key := range []string{"deps", "extras", "dependency_groups"} {
		for line := range strings.Lines(tox[key]) {
			r.take(root, key, line)
		}
	}
	if document, err := manifest.ParseTOML(read("pyproject.toml")); err == nil {
		tables := []*manifest.Value{document.Get("tool", "tox", "env_run_base")}
		for _, name := range []string{"default", "test", "hatch-test"} {
			tables = append(tables, document.Get("tool", "hatch", "envs", name))
		}
		for _, table := range tables {
			for key, list := range table.Fields() {
				for _, item := range list.List() {
					r.take(root, key, item.Text())
				}
			}
		}
	}
	return r
}

// oldestPytest gives the first release of pytest that reads a project's settings, or "" if any does.
// Before 9, pytest passes over [tool.pytest] and pytest.toml without a word.
func oldestPytest(snapshot *repo.Snapshot, root string) string {
	read := func(name string) string {
		content, _ := snapshot.Read(path.Join(root, name))
		return repo.Text(content)
	}
	document, _ := manifest.ParseTOML(read("pyproject.toml"))
	native := read("pytest.toml")+read(".pytest.toml") != ""
	for key := range document.Get("tool", "pytest").Fields() {
		native = native || key != "ini_options"
	}
	stated := cmp.Or(document.Text("tool", "pytest", "ini_options", "minversion"), ini.Parse(read("pytest.ini"))["pytest"]["minversion"],
		ini.Parse(read("tox.ini"))["pytest"]["minversion"], ini.Parse(read("setup.cfg"))["tool:pytest"]["minversion"])
	if native {
		return "9"
	} else if manifest.ValidVersion(stated) && manifest.Compare(stated, toolchain.Pytest.Version()) > 0 {
		return stated
	}
	return ""
}

// take passes over a requirement with a condition, such as "py39: mock", but not an extra, which only enables more tests.
func (r *runners) take(root, key, line string) {
	line, _, _ = strings.Cut(line, "#")
	line = strings.TrimSpace(strings.NewReplacer("{toxinidir}/", "", "{tox_root}/", "").Replace(line))
	switch key {
	case "extras", "dependency_groups", "features":
		for name := range strings.SplitSeq(line[strings.Index(line, ":")+1:], ",") {
			r.sets = append(r.sets, manifest.Normalise(strings.TrimSpace(name)))
		}
	case "deps", "dependencies", "extra-dependencies":
		if file, ok := strings.CutPrefix(line, "-r"); ok {
			r.files = append(r.files, path.Join(root, strings.TrimSpace(file)))
		} else if requirement, ok := manifest.ParseRequirement(line); ok {
			r.requirements = append(r.requirements, requirement)
		}
	}
}
