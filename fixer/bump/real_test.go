package bump_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sentinel/analysts/security/dependencies"
	"sentinel/audit"
	"sentinel/fixer/bump"
	"sentinel/internal/config"
	"sentinel/internal/osvtest"
	"sentinel/internal/project"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
)

// BenchmarkRealProjects bumps outside projects against the PyPA's advisories, and has uv judge each result.
func BenchmarkRealProjects(b *testing.B) {
	material := os.Getenv("SENTINEL_BENCH_MATERIAL")
	server := osvtest.New()
	defer server.Close()
	if err := server.Load(filepath.Join(material, "advisories", "vulns")); err != nil {
		b.Fatal(err)
	}
	settings := config.Default()
	settings.OSVURL = server.URL
	tools, cache, counts := toolchain.New(settings.Tools, false), b.TempDir(), map[string]float64{}
	dirs, _ := filepath.Glob(filepath.Join(material, "projects", "*"))
	for _, name := range []string{"flask", "itsdangerous", "pygoat", "dvpwa", "vulnpy", "vulpy"} {
		dirs = append(dirs, filepath.Join(material, name))
	}
	for _, dir := range dirs {
		snapshot, err := repo.Open(b.Context(), dir)
		if err != nil {
			b.Fatal(err)
		}
		p, _ := project.New(b.Context(), snapshot, config.Repo{}, cache)
		found := dependencies.New(tools, settings).Detect(b.Context(), p)
		audit.Identify(found.Findings)
		changes, declined := bump.New(tools, settings).Changes(b.Context(), p, found.Findings)
		counts["findings"] += float64(len(found.Findings))
		counts["fixed"] += float64(len(found.Findings) - len(declined))
		for _, change := range changes {
			counts["bumps"]++
			if complaint := judge(b, tools, snapshot, change.Edits); complaint != "" && judge(b, tools, snapshot, unchanged(change.Edits)) == "" {
				counts["broken"]++
				b.Errorf("%s: %s: %s", filepath.Base(dir), change.Title, complaint)
			} else if complaint == "" {
				counts["accepted-by-uv"]++
			}
		}
		_ = snapshot.Close()
	}
	for unit, count := range counts {
		b.ReportMetric(count, unit)
	}
}

// unchanged names the same files as the edits, and changes nothing.
func unchanged(edits []audit.Edit) []audit.Edit {
	var none []audit.Edit
	for _, e := range edits {
		none = append(none, audit.Edit{Path: e.Path, Hash: e.Hash})
	}
	return none
}

// judge has uv check each edited lock and resolve each edited requirements file, building nothing.
func judge(b *testing.B, tools *toolchain.Tools, snapshot *repo.Snapshot, edits []audit.Edit) string {
	patched, err := snapshot.With(edits)
	if err != nil {
		return err.Error()
	}
	dir, set := b.TempDir(), manifest.Read(patched, nil)
	if err := patched.CopyTo(b.Context(), dir, func(file string) bool { return set.File(file) != nil }); err != nil {
		return err.Error()
	}
	for _, file := range patched.Edited() {
		switch set.File(file).Kind {
		case manifest.UVLock:
			_, err = tools.RunUV(b.Context(), "", "lock", "--check", "--no-build", "--directory", filepath.Dir(filepath.Join(dir, file)))
		case manifest.Requirements:
			python := "3.8"
			if oldest, ok := set.OldestPython(file); ok && oldest.Major == 3 {
				python = oldest.String()
			}
			var pins strings.Builder
			for _, r := range set.Expand(file) {
				pins.WriteString(r.String() + "\n")
			}
			_, err = tools.RunUV(b.Context(), pins.String(), "pip", "compile", "--no-build", "--python-platform=windows", "--python-version="+python, "-")
		}
		if err != nil {
			return err.Error()
		}
	}
	return ""
}
