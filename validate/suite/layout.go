package suite

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/ini"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
)

// maxGenerated bounds the files that a project's build may add to a scratch copy.
const maxGenerated = 500 << 20

// A project is never installed. Its folders go on the import path, ahead of any
// installed copy, and what an installation adds is written beside the scratch
// copy: metadata under "site", and scripts under "bin".

// importPath lists the folders of the repository from which a project is imported.
func importPath(snapshot *repo.Snapshot, project manifest.Project) []string {
	folders := []string{project.Root}
	module := strings.ReplaceAll(project.Name, "-", "_")
	for _, file := range snapshot.Files() {
		inner, ok := strings.CutPrefix(file.Path, strings.TrimPrefix(project.Root+"/", "./"))
		top, rest, _ := strings.Cut(inner, "/")
		named := strings.EqualFold(rest, module+"/__init__.py") && !repo.IsTest(inner)
		if dir := path.Join(project.Root, top); ok && (named || top == "src" && repo.IsPython(rest)) && !slices.Contains(folders, dir) {
			if _, isPackage := snapshot.Stat(dir + "/__init__.py"); top == "src" || !isPackage {
				folders = append(folders, dir)
			}
		}
	}
	return folders
}

func read(snapshot *repo.Snapshot, project manifest.Project, name string) string {
	content, _ := snapshot.Read(path.Join(project.Root, name))
	return repo.Text(content)
}

// needsBuild reports whether only its build back end knows what installing a project makes.
func needsBuild(snapshot *repo.Snapshot, project manifest.Project) bool {
	const signs = `entry_points\b|ext_modules|ext-modules|write_to|version[-_]file|use_scm_version|` +
		`\.hooks\.|\[tool\.(poetry|pdm)\.build\]|"(maturin|mesonpy|scikit_build_core\.build)"`
	return regexp.MustCompile(signs).MatchString(read(snapshot, project, "setup.py") + read(snapshot, project, "pyproject.toml"))
}

// declaredMetadata writes a project's metadata from what its manifests state.
func declaredMetadata(snapshot *repo.Snapshot, project manifest.Project) map[string]string {
	document, _ := manifest.ParseTOML(read(snapshot, project, "pyproject.toml"))
	setup := ini.Parse(read(snapshot, project, "setup.cfg"))
	version := "0.0.0"
	for _, stated := range []string{ini.Parse(read(snapshot, project, "PKG-INFO"))[""]["Version"],
		setup["metadata"]["version"], document.Text("tool", "poetry", "version"), document.Text("project", "version")} {
		if stated, _, _ = strings.Cut(stated, "\n"); manifest.ValidVersion(stated) {
			version = stated
		}
	}
	groups := maps.Clone(setup["options.entry_points"])
	if groups == nil {
		groups = map[string]string{}
	}
	add := func(group string, table *manifest.Value) {
		for name, target := range table.Fields() {
			groups[group] += fmt.Sprintf("\n%s = %s", name, target.Text())
		}
	}
	for _, owner := range []*manifest.Value{document.Get("project"), document.Get("tool", "poetry")} {
		add("console_scripts", owner.Get("scripts"))
		for group, table := range cmp.Or(owner.Get("entry-points"), owner.Get("plugins")).Fields() {
			add(group, table)
		}
	}
	var points strings.Builder
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		fmt.Fprintf(&points, "[%s]\n%s\n", group, strings.TrimSpace(groups[group]))
	}
	dir := fmt.Sprintf("site/%s-%s.dist-info/", strings.ReplaceAll(project.Name, "-", "_"), version)
	return map[string]string{
		dir + "METADATA":         fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", project.Name, version),
		dir + "entry_points.txt": points.String(),
	}
}

// builtFiles reads what a build generated. It replaces no file of the repository.
func builtFiles(snapshot *repo.Snapshot, archive []byte) (map[string]string, error) {
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	files, room := map[string]string{}, int64(maxGenerated)
	for _, member := range reader.File {
		top, inner, _ := strings.Cut(member.Name, "/")
		if _, ours := snapshot.Stat(inner); !fs.ValidPath(member.Name) || inner == "" || top != "site" && (top != "repo" || ours) {
			continue
		}
		file, err := member.Open()
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(io.LimitReader(file, room))
		if room -= int64(len(content)); err != nil || room == 0 {
			return nil, cmp.Or(err, fmt.Errorf("the build made more than %d MB", maxGenerated>>20))
		}
		files[member.Name] = string(content)
	}
	return files, nil
}

// addScripts writes the programs that the metadata among files declares.
func addScripts(files map[string]string) {
	target := regexp.MustCompile(`^([\w.]+)\s*:\s*([\w.]+)`)
	for name, content := range maps.Clone(files) {
		if !strings.HasSuffix(name, ".dist-info/entry_points.txt") {
			continue
		}
		for script, value := range ini.Parse(content)["console_scripts"] {
			if match := target.FindStringSubmatch(value); match != nil && fs.ValidPath(script) && script != "." && path.Base(script) == script {
				files["bin/"+script] = fmt.Sprintf("#!/usr/bin/env python\nimport importlib, sys\nsys.exit(importlib.import_module(%q).%s())\n", match[1], match[2])
			}
		}
	}
}
