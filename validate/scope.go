package validate

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
)

// checkScope holds a change to its findings' files, and a model's to what a model may add.
func (v *Validator) checkScope(ctx context.Context, t *trial) {
	t.record(proofScope, v.scope(ctx, t))
}

func (v *Validator) scope(ctx context.Context, t *trial) verdict {
	if len(t.findings) == 0 || len(t.findings) < len(t.change.Findings) {
		return refused("the change does not belong to findings of this audit")
	}
	for _, file := range t.files() {
		if kind := v.forbidden(t, file); kind != "" {
			return refused("the change edits %s, which is %s", file, kind)
		}
	}
	var err error
	if t.patched, err = v.Project.With(ctx, t.change.Edits); err != nil {
		return refused("the change does not apply: %v", err)
	}
	t.reaches = sync.OnceValue(func() map[string]reach { return v.reachesOf(t) })
	if !slices.ContainsFunc(t.files(), func(file string) bool { return text(v.Project, file) != text(t.patched, file) }) {
		return refused("the change changes nothing")
	}
	if !t.trusted() {
		for _, file := range t.files() {
			if addition := v.addition(t.patched, file); addition != "" {
				return refused("the patch adds %s to %s", addition, file)
			}
		}
	}
	return passed("edits only %s", listed(t.files()))
}

// trusted reports whether our own code wrote the change.
func (t *trial) trusted() bool {
	return t.change.Author == audit.ByCodemod || t.change.Author == audit.ByBump
}

// forbidden says what a file is, if the change may not edit it.
func (v *Validator) forbidden(t *trial, file string) string {
	if t.change.Author == audit.ByBump {
		if v.manifests().File(file) == nil || isCI(file) {
			return "not a manifest or lock file"
		}
		return ""
	}
	owns := func(f audit.Finding) bool { return f.File == file || slices.Contains(v.Project.FilesOf(f), file) }
	switch {
	case repo.IsTest(file) || path.Base(file) == "test.py" && strings.Contains(text(v.Project, file), "def test"):
		return "a test"
	case Protected(file) != "":
		return Protected(file)
	case !slices.ContainsFunc(t.findings, owns):
		return "not one of its finding's files"
	}
	return ""
}

// Protected says what a file is, if its name alone shows that only a bump could be allowed to edit it.
func Protected(file string) string {
	switch {
	case isCI(file):
		return "part of CI"
	case isToolSettings(file) || manifest.KindOf(file) != "":
		return "a tool's configuration"
	}
	return ""
}

func isCI(file string) bool {
	folders := strings.Fields(".github .gitlab .gitea .forgejo .circleci .buildkite .ci .woodpecker .teamcity .tekton .husky .githooks")
	names := strings.Fields("jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml appveyor.yml cloudbuild.yaml buildspec.yml action.yml action.yaml")
	parts := strings.Split(strings.ToLower(file), "/")
	return slices.Contains(names, parts[len(parts)-1]) || slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(folders, part) })
}

// isToolSettings counts every dot file and dot folder, which is where tools keep theirs.
func isToolSettings(file string) bool {
	names := strings.Fields(`tox.ini tox.toml noxfile.py pytest.ini pytest.toml ruff.toml mypy.ini pylintrc pyrightconfig.json uv.toml
		hatch.toml hatch_build.py makefile codeowners semgrep.yml semgrep.yaml gitleaks.toml sitecustomize.py usercustomize.py`)
	return strings.Contains("/"+file, "/.") || slices.Contains(names, strings.ToLower(path.Base(file)))
}
